//! Small stack objects that could be registers, long copies, and virtual calls.

use super::writer::{Pointer, Writer, when};
use crate::job::Data;

impl Writer {
    pub fn scratch(&mut self) {
        let pointer = self.source();
        self.pick::<fn(&mut Self, &Pointer)>(&[
            (4, Self::indexed_scratch),
            (3, Self::scratch_in_a_loop),
            (3, Self::chosen_scratch),
            (3, Self::fields_in_branches),
            (5, Self::long_transfers),
            (2, Self::space_by_argument),
            (when(self.simulated, 2), Self::virtual_call),
            (when(self.nvptx(), 2), Self::access_in_assembly),
        ])(self, &pointer);
    }

    /// A stack object of so many words, the first four of which are a copy.
    fn scratch_from(&mut self, pointer: &Pointer, words: u32) -> String {
        let align = self.any(&[4, 16]);
        let object = self.alloca(&format!("[{words} x i32]"), align);
        line!(
            self,
            "call void @llvm.memset.p0.i64(ptr align 4 {object}, i8 {}, i64 {}, i1 false)",
            self.rng.u32(..3),
            4 * words
        );
        self.copy_bytes(&object, &pointer.name, 16);
        object
    }

    pub fn absorb_at(&mut self, ty: &str, object: &str, index: &str) {
        let address = self.element(ty, object, index);
        let word = value!(self, "load {ty}, ptr {address}, align 1");
        let word = if ty == "i32" { word } else { value!(self, "zext {ty} {word} to i32") };
        self.absorb(&word);
    }

    fn indexed_scratch(&mut self, pointer: &Pointer) {
        let words = self.any(&[4, 8, 24, 80]);
        let object = self.scratch_from(pointer, words);
        for _ in 0..self.rng.u32(1..5) {
            let (skipped, limit) = (self.rng.u32(..=words - 4).to_string(), self.any(&[2, 4]));
            let (start, index) = (self.element("i32", &object, &skipped), self.some_index(limit));
            let ty = self.any(&["i32", "i32", "i16", "i8"]);
            if self.chance(50) {
                let address = self.element("i32", &start, &index);
                line!(self, "store i32 {}, ptr {address}, align 4", self.body.sum);
            }
            self.absorb_at(ty, &start, &index);
        }
        if pointer.writable && self.chance(40) {
            self.copy_bytes(&pointer.name, &object, 16);
        }
    }

    fn scratch_in_a_loop(&mut self, pointer: &Pointer) {
        let object = self.scratch_from(pointer, 12);
        let rounds = self.rng.u32(1..=12).to_string();
        self.repeat(&rounds, &object, |writer, round, cursor| {
            writer.absorb_at("i32", &object, round);
            line!(writer, "store i32 {}, ptr {cursor}, align 4", writer.body.sum);
            writer.element("i32", cursor, "1")
        });
        self.absorb_at("i32", &object, "2");
    }

    fn fields_in_branches(&mut self, pointer: &Pointer) {
        let (cells, object, condition) = (self.name("cells"), self.alloca("[4 x i32]", 16), self.condition());
        let words = [0; 8].map(|_| format!("i32 {}", self.rng.u16(..))).join(", ");
        self.define(&format!("@{cells} = addrspace(1) global [8 x i32] [{words}], align 16"));
        let index = self.some_index(2);
        let cell = self.element("[4 x i32]", &format!("addrspacecast (ptr addrspace(1) @{cells} to ptr)"), &index);
        line!(self, "call void @llvm.memcpy.p0.p0.i64(ptr align 16 {object}, ptr align 16 {cell}, i64 16, i1 false)");
        let [tag, field] = [0; 2].map(|_| self.rng.u32(..4).to_string());
        self.absorb_at("i32", &object, &tag);
        self.only_if(&condition, |writer| {
            if pointer.writable && writer.chance(30) {
                line!(writer, "store i32 %x, ptr {pointer}, align 4");
            }
            let ty = writer.any(&["i32", "i16", "i8"]);
            writer.absorb_at(ty, &object, &field);
            writer.absorb_at("i32", &object, "0");
        });
    }

    fn chosen_scratch(&mut self, pointer: &Pointer) {
        let (object, condition) = (self.scratch_from(pointer, 4), self.condition());
        line!(self, "store i32 %x, ptr {object}, align 4");
        let chosen = if self.chance(50) {
            value!(self, "select i1 {condition}, ptr {object}, ptr {pointer}")
        } else {
            let (_, [with, without]) = self.only_if(&condition, |_| ());
            value!(self, "phi ptr [ {object}, %{with} ], [ {pointer}, %{without} ]")
        };
        if pointer.writable && self.chance(50) {
            line!(self, "store i32 {}, ptr {chosen}, align 4", self.body.sum);
        }
        let index = self.some_index(4);
        self.absorb_at("i32", &chosen, &index);
        self.absorb_at("i32", &object, "0");
    }

    /// Moves and fills within one object, whose ranges may overlap.
    fn long_transfers(&mut self, pointer: &Pointer) {
        let object = self.alloca("[96 x i32]", 16);
        self.repeat("96", "null", |writer, round, _| {
            let address = writer.element("i32", &object, round);
            writer.absorb(round);
            line!(writer, "store i32 {}, ptr {address}, align 4", writer.body.sum);
            "null".to_owned()
        });
        self.copy_bytes(&object, &pointer.name, 16);
        let align = self.any(&[2, 4, 8, 16]);
        let [to, from] = [0, 1].map(|_| {
            let index = self.some_index(4);
            self.element(&format!("[{align} x i8]"), &object, &index)
        });
        let length = if self.chance(50) { self.index(256) } else { self.rng.u32(16..320).to_string() };
        match self.rng.u32(..4) {
            0 => line!(
                self,
                "call void @llvm.memset.p0.i32(ptr align {align} {to}, i8 {}, i32 {length}, i1 false)",
                self.rng.u32(..3)
            ),
            1 => {
                let ty = self.any(&["<32 x i32>", "[33 x i32]", "[70 x i32]"]);
                let whole = value!(self, "load {ty}, ptr {from}, align {align}");
                self.sometimes(|writer| line!(writer, "store i8 7, ptr {from}"));
                line!(self, "store {ty} {whole}, ptr {to}, align {align}");
            }
            _ => line!(
                self,
                "call void @llvm.memmove.p0.p0.i32(ptr align {align} {to}, ptr align {align} {from}, i32 {length}, i1 false)"
            ),
        }
        self.repeat("96", "null", |writer, round, _| {
            writer.absorb_at("i32", &object, round);
            "null".to_owned()
        });
    }

    fn space_by_argument(&mut self, pointer: &Pointer) {
        let pointer = if self.chance(70) { self.buffer_argument() } else { pointer.clone() };
        let (other, flag) = (self.static_shared(), Data::plain(self.rng.u32(..2).to_le_bytes()));
        let flag = self.argument("i32", flag);
        let condition = value!(self, "icmp ne i32 {flag}, 0");
        let chosen = if self.chance(50) {
            value!(self, "select i1 {condition}, ptr {other}, ptr {pointer}")
        } else {
            let (_, [with, without]) = self.only_if(&condition, |_| ());
            value!(self, "phi ptr [ {other}, %{with} ], [ {pointer}, %{without} ]")
        };
        self.repeat("4", "null", |writer, round, _| {
            writer.absorb_at("i32", &chosen, round);
            "null".to_owned()
        });
    }

    /// Each thread makes one of two objects in a buffer, and calls one of its two methods, or a plain function.
    fn virtual_call(&mut self, pointer: &Pointer) {
        let mut methods = Vec::new();
        for index in 0..5 {
            methods.push(self.function("i32", "ptr %p", |writer| {
                writer.absorb(&index.to_string());
                writer.absorb_at("i32", "%p", &(index % 4).to_string());
                writer.body.sum.clone()
            }));
        }
        let tables = [(0, 1, "@_ZTV"), (2, 3, "@_ZTV"), (4, 4, "@plain")].map(|(first, second, stem)| {
            let table = self.name(stem);
            let members = format!("[ptr null, ptr null, ptr {}, ptr {}]", methods[first], methods[second]);
            self.define(&format!("{table} = internal addrspace(1) constant [4 x ptr] {members}"));
            format!("getelementptr (i8, ptr addrspacecast (ptr addrspace(1) {table} to ptr), i64 16)")
        });
        let pool = self.buffer(Data::plain(vec![0; 8 * self.all_threads()]), false);
        let (pool, thread, condition) =
            (self.argument("ptr", Data::address_of(&pool)), self.grid_id(), self.condition());
        let (object, other) = (self.element("ptr", &pool, thread), self.rng.usize(1..3));
        let table = value!(self, "select i1 {condition}, ptr {}, ptr {}", tables[0], tables[other]);
        line!(self, "store ptr {table}, ptr {object}");
        line!(self, "fence seq_cst");
        let (table, slot) = (value!(self, "load ptr, ptr {object}"), self.any(&["0", "1"]));
        let slot = self.element("ptr", &table, slot);
        let method = value!(self, "load ptr, ptr {slot}");
        let result = value!(self, "call i32 {method}(ptr {pointer}, i32 %x)");
        self.absorb(&result);
    }

    fn access_in_assembly(&mut self, pointer: &Pointer) {
        let word = value!(self, "call i32 asm sideeffect \"ld.u32 $0, [$1];\", \"=r,l,~{{memory}}\"(ptr {pointer})");
        self.absorb(&word);
    }
}
