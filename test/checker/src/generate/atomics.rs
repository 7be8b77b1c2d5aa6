//! Atomics, with every scope, and NVVM's generic-only intrinsics.

use super::writer::{GLOBAL, Pointer, SHARED, Writer};
use crate::job::Data;

impl Writer {
    pub fn scope(&mut self) -> &'static str {
        let (block, device) = if self.nvptx() {
            (" syncscope(\"block\")", " syncscope(\"device\")")
        } else {
            (" syncscope(\"workgroup\")", " syncscope(\"agent\")")
        };
        self.any(&["", block, device])
    }

    /// An atomic on a word that no other thread touches, so that its result can be used.
    pub fn own_atomic(&mut self, pointer: &Pointer) {
        if pointer.private && !self.simulated {
            return self.write(pointer);
        }
        let (place, scope) = (self.word(pointer), self.scope());
        let old = match self.rng.u32(..8) {
            0..4 if self.nvptx() && !pointer.private => self.scoped_intrinsic(&place),
            4 => {
                let expected = value!(self, "load i32, ptr {place}, align 4");
                let expected = self.any(&[expected.as_str(), "%x"]);
                let pair =
                    value!(self, "cmpxchg ptr {place}, i32 {expected}, i32 77{scope} monotonic monotonic, align 4");
                value!(self, "extractvalue {{ i32, i1 }} {pair}, 0")
            }
            _ => {
                let op = self.any(&["add", "xchg", "xor", "umax", "min"]);
                value!(self, "atomicrmw {op} ptr {place}, i32 %x{scope} monotonic, align 4")
            }
        };
        self.absorb(&old);
        let new = value!(self, "load i32, ptr {place}, align 4");
        self.absorb(&new);
    }

    fn scoped_intrinsic(&mut self, place: &str) -> String {
        let scope = self.any(&["cta", "sys"]);
        match self.any(&["add", "exch", "and", "or", "xor", "min", "max", "inc", "dec", "cas", "real"]) {
            "cas" => {
                let expected = value!(self, "load i32, ptr {place}, align 4");
                let expected = self.any(&[expected.as_str(), "5"]);
                value!(self, "call i32 @llvm.nvvm.atomic.cas.gen.i.{scope}.i32.p0(ptr {place}, i32 {expected}, i32 %x)")
            }
            "real" => {
                line!(self, "store float 1.5, ptr {place}, align 4");
                let old = value!(self, "call float @llvm.nvvm.atomic.add.gen.f.{scope}.f32.p0(ptr {place}, float 2.0)");
                value!(self, "bitcast float {old} to i32")
            }
            op => value!(self, "call i32 @llvm.nvvm.atomic.{op}.gen.i.{scope}.i32.p0(ptr {place}, i32 %x)"),
        }
    }

    /// All threads add to one counter, in shared or global memory.
    pub fn contended_atomics(&mut self) {
        let (space, ty) = (self.any(&[SHARED, GLOBAL]), self.any(&["i32", "i64"]));
        let counter = if space == SHARED {
            let variable = self.shared_variable("i64", 8);
            let counter = self.generic(SHARED, &variable);
            self.in_thread(0, |writer| line!(writer, "store i64 5, ptr {counter}, align 8"));
            self.barrier();
            counter
        } else {
            let buffer = self.buffer(Data::plain([1; 8]), true);
            self.pass_buffer(&buffer)
        };
        let add = |writer: &mut Self, counter: &str| {
            let amount = if ty == "i32" { "%x".into() } else { value!(writer, "zext i32 %x to i64") };
            if writer.nvptx() && writer.chance(60) {
                let scope = if space == SHARED { writer.any(&["cta", "sys"]) } else { "sys" };
                value!(writer, "call {ty} @llvm.nvvm.atomic.add.gen.i.{scope}.{ty}.p0(ptr {counter}, {ty} {amount})");
            } else {
                let scope = if space == SHARED { writer.scope() } else { "" };
                value!(writer, "atomicrmw add ptr {counter}, {ty} {amount}{scope} monotonic, align 8");
            }
            String::new()
        };
        if self.chance(50) {
            let helper = self.function("void", "ptr %counter", |writer| add(writer, "%counter"));
            line!(self, "call void {helper}(ptr {counter}, i32 %x)");
        } else {
            add(self, &counter);
        }
        if space == SHARED {
            self.barrier();
            let total = value!(self, "load i64, ptr {counter}, align 8");
            self.absorb_wide(&total);
        }
    }
}
