//! Records that are reached through a union of a pointer and numbers on the stack.

use super::sources::SLICE;
use super::writer::{GLOBAL, Pointer, STACK, Writer};

impl Writer {
    /// The record is on the stack for some threads, and in shared or global memory for others.
    pub fn record_in_a_union(&mut self) {
        let on_stack = self.alloca(SLICE, 4);
        let (shared, global) = (self.own_shared(SLICE, 4), self.global_variable());
        let (global, id) = (self.generic(GLOBAL, &global), self.grid_id());
        let records = [on_stack, shared, self.element(SLICE, &global, id)];
        records.iter().for_each(|record| self.fill(record));
        let mut chosen = records[0].clone();
        for (other, percent) in records[1..].iter().zip([70, 95]) {
            if self.chance(percent) {
                let condition = self.condition();
                chosen = value!(self, "select i1 {condition}, ptr {other}, ptr {chosen}");
            }
        }
        let record = self.through_a_union(&chosen);
        for _ in 0..self.rng.u32(1..=2) {
            let stores = self.chance(50);
            self.access_fields(&record, &chosen, stores);
        }
        for record in &records {
            let index = self.index(8);
            self.absorb_at("i32", record, &index);
        }
    }

    /// One union gets the pointer, whole or in halves, and its neighbour a float.
    fn through_a_union(&mut self, pointer: &str) -> String {
        let (unions, index) = (self.alloca("[2 x i64]", 8), self.index(2));
        let next = value!(self, "xor i32 {index}, 1");
        let [own, neighbour] = [&index, &next].map(|index| self.element("i64", &unions, index));
        if self.chance(35) {
            let address = value!(self, "ptrtoint ptr {pointer} to i64");
            for half in 0..2 {
                let shifted = value!(self, "lshr i64 {address}, {}", 32 * half);
                let word = value!(self, "trunc i64 {shifted} to i32");
                let place = self.element("i32", &own, &half.to_string());
                line!(self, "store i32 {word}, ptr {place}, align 4");
            }
        } else {
            line!(self, "store ptr {pointer}, ptr {own}, align 8");
        }
        let number = value!(self, "uitofp i32 %x to float");
        line!(self, "store float {number}, ptr {neighbour}, align 8");
        value!(self, "load ptr, ptr {own}, align 8")
    }

    /// Loads or stores adjacent fields in any order. What comes between them may reach the record as `alias`.
    fn access_fields(&mut self, record: &str, alias: &str, stores: bool) {
        let mut fields = self
            .any::<&[(u32, u32)]>(&[
                &[(0, 4), (4, 1)],
                &[(0, 4), (4, 4)],
                &[(1, 1), (2, 2), (4, 1), (5, 2)],
                &[(2, 1), (3, 1), (4, 1), (5, 1), (6, 1)],
                &[(0, 4), (3, 2), (5, 1)],
            ])
            .to_vec();
        self.rng.shuffle(&mut fields);
        for (start, words) in fields {
            let (place, ty) = (self.element("i32", record, &start.to_string()), format!("<{words} x i32>"));
            if stores {
                let literal = self.literal_words(words);
                let field = value!(self, "insertelement {ty} <{literal}>, i32 {}, i32 0", self.body.sum);
                line!(self, "store {ty} {field}, ptr {place}, align 4");
            } else {
                let field = value!(self, "load {ty}, ptr {place}, align 4");
                let word = value!(self, "call i32 @llvm.vector.reduce.add.v{words}i32({ty} {field})");
                self.absorb(&word);
            }
            if self.chance(12) {
                let index = self.rng.u32(..=4).to_string();
                let part = self.element("i32", alias, &index);
                let part = Pointer { space: None, ..Pointer::in_space(STACK, part) };
                match self.rng.u32(..5) {
                    0 => line!(self, "fence seq_cst"),
                    1 | 2 => self.read_word(&part),
                    _ => line!(self, "store i32 %x, ptr {part}, align 4"),
                }
            }
        }
    }
}
