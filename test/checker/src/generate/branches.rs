//! Stores that end several paths, and loads of one of two places.

use super::writer::{Pointer, SHARED, Writer};

impl Writer {
    /// A chain of `else if`, most of whose arms end in the same stores.
    pub fn stores_in_arms(&mut self, pointer: &Pointer) {
        let (join, before, index) = (self.name("join"), self.body.sum.clone(), self.some_index(2));
        let (offsets, mut sums) = (self.any::<&[&str]>(&[&["0"], &["2"], &["0", "1"], &["1", "1"]]), Vec::new());
        for arms_left in (0..self.rng.u32(2..=4)).rev() {
            let (then, next) = (self.name("then"), self.name("else"));
            if arms_left > 0 {
                let condition = self.condition();
                line!(self, "br i1 {condition}, label %{then}, label %{next}");
                self.label(&then);
            }
            self.body.sum = before.clone();
            self.arm(pointer, &index, offsets);
            sums.push(format!("[ {}, %{} ]", self.body.sum, self.body.block));
            line!(self, "br label %{join}");
            self.label(if arms_left > 0 { &next } else { &join });
        }
        self.body.sum = value!(self, "phi i32 {}", sums.join(", "));
        let start = self.element("i32", &pointer.name, &index);
        self.absorb_at("i32", &start, offsets[0]);
    }

    fn arm(&mut self, pointer: &Pointer, index: &str, offsets: &[&str]) {
        let index = if self.chance(12) { self.some_index(2) } else { index.to_owned() };
        let start = self.element("i32", &pointer.name, &index);
        for offset in offsets {
            let (place, literal) = (self.element("i32", &start, offset), self.rng.u8(..).to_string());
            let word = self.any(&[literal.as_str(), "%x"]);
            match self.rng.u32(..24) {
                0 => line!(self, "store volatile i32 {word}, ptr {place}, align 4"),
                1 => line!(self, "store i16 {literal}, ptr {place}, align 4"),
                _ => line!(self, "store i32 {word}, ptr {place}, align {}", self.any(&[1, 4, 4])),
            }
            match self.rng.u32(..16) {
                0 => self.absorb_at("i32", &start, offset),
                1 => self.access(pointer),
                _ => {}
            }
        }
    }

    /// The arm that is not chosen may point at nothing.
    pub fn load_of_a_choice(&mut self, pointer: &Pointer) {
        let (other, condition) = (self.another(), self.condition());
        let (mut first, second) = (self.word(pointer), self.word(&other));
        if self.chance(30) {
            let distance = value!(self, "select i1 {condition}, i32 0, i32 4096");
            first = value!(self, "getelementptr i8, ptr {first}, i32 {distance}");
        }
        let chosen = value!(self, "select i1 {condition}, ptr {first}, ptr {second}");
        if pointer.writable && self.chance(30) {
            self.write(pointer);
        }
        let word = value!(self, "load {}i32, ptr {chosen}, align 4", self.pick(&[(9, ""), (1, "volatile ")]));
        self.absorb(&word);
    }

    /// A 64-bit index is the distance to the arm that was not chosen, which may be in another space.
    pub fn load_at_an_index_of_a_choice(&mut self, pointer: &Pointer) {
        let other = if pointer.space == Some(SHARED) { self.module_variable() } else { self.static_shared() };
        let condition = self.condition();
        let chosen = value!(self, "select i1 {condition}, ptr {pointer}, ptr {other}");
        let place = if self.chance(20) {
            let [first, second] = [pointer, &other].map(|arm| value!(self, "ptrtoint ptr {arm} to i64"));
            let (forth, back) = (value!(self, "sub i64 {second}, {first}"), value!(self, "sub i64 {first}, {second}"));
            let distance = value!(self, "select i1 {condition}, i64 {forth}, i64 {back}");
            let distance = self.laundered(&distance);
            value!(self, "getelementptr i8, ptr {chosen}, i64 {distance}")
        } else {
            let index = self.index(4);
            self.element("i32", &chosen, &index)
        };
        if self.chance(30) {
            self.write(&other);
        }
        let word = value!(self, "load i32, ptr {place}, align 4");
        self.absorb(&word);
    }
}
