//! Reads of AMDGPU's hidden arguments, by offsets that are more and more difficult to know.

use super::writer::{CONSTANT, Pointer, Writer};
use crate::job::Data;

const POINTER: &str = "ptr addrspace(4)";

impl Writer {
    /// The offset of a word, often in or next to an optional argument.
    fn hidden_offset(&mut self) -> u32 {
        if self.code_version == 4 {
            return 4 * self.rng.u32(..14);
        }
        self.any(&[0, 4, 12, 16, 40, 64, 76, 80, 84, 88, 96, 100, 104, 112, 116, 120, 196, 200, 204])
    }

    fn hidden_step(&mut self, base: &str, offset: &str) -> String {
        value!(self, "getelementptr {}i8, {POINTER} {base}, i32 {offset}", self.any(&["", "inbounds "]))
    }

    fn read_hidden(&mut self, place: &str) {
        let word = value!(self, "load i32, {POINTER} {place}, align 4");
        self.absorb(&word);
    }

    pub fn hidden_arguments(&mut self) {
        if self.depth < 2 && self.chance(20) {
            let helper = self.function("i32", "", |writer| {
                writer.hidden_arguments();
                writer.body.sum.clone()
            });
            let callee = self.maybe_indirect(&helper);
            let word = value!(self, "call i32 {callee}(i32 %x)");
            return self.absorb(&word);
        }
        if self.simulated && self.chance(5) {
            let (name, offset) = (self.name("@hidden"), self.hidden_offset());
            let body = format!(
                "%h = call {POINTER} @llvm.amdgcn.implicitarg.ptr(); %p = getelementptr i8, {POINTER} %h, i32 {offset}; %r = load i32, {POINTER} %p; ret i32 %r"
            );
            self.import(&format!("i32 {name}()"), &body);
            let word = value!(self, "call i32 {name}()");
            return self.absorb(&word);
        }
        let base = value!(self, "call {POINTER} @llvm.amdgcn.implicitarg.ptr()");
        if self.chance(35) {
            return self.hidden_words(&base);
        }
        let offset = self.varying_offset();
        let mut place = self.hidden_step(&base, &offset);
        if self.chance(25) {
            let condition = self.condition();
            let (other, [after, before]) = self.only_if(&condition, |writer| {
                let offset = writer.varying_offset();
                writer.hidden_step(&base, &offset)
            });
            place = value!(self, "phi {POINTER} [ {other}, %{after} ], [ {place}, %{before} ]");
        }
        self.read_hidden(&place);
    }

    fn varying_offset(&mut self) -> String {
        let (first, second) = (self.hidden_offset(), self.hidden_offset());
        match self.rng.u32(..6) {
            0 => {
                let condition = self.condition();
                value!(self, "select i1 {condition}, i32 {first}, i32 {second}")
            }
            1 => {
                let lane = self.some_index(2);
                value!(self, "extractelement <2 x i32> <i32 {first}, i32 {second}>, i32 {lane}")
            }
            // A range that ends at the chosen word.
            2 | 3 => {
                let index = self.index(4);
                let index = value!(self, "call i32 @llvm.umin.i32(i32 {index}, i32 2)");
                let bytes = value!(self, "shl i32 {index}, 2");
                value!(self, "add i32 {bytes}, {}", first.saturating_sub(8))
            }
            4 if self.body.is_kernel => self.argument("i32", Data::plain(first.to_le_bytes())),
            _ => first.to_string(),
        }
    }

    /// Four hidden words, as a pointer like any other.
    fn hidden_words(&mut self, base: &str) {
        let start = self.hidden_offset().saturating_sub(12).to_string();
        let words = self.hidden_step(base, &start);
        let pointer = Pointer::in_space(CONSTANT, self.generic(CONSTANT, &words));
        self.exercise(&pointer);
    }
}
