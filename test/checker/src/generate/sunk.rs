//! Arithmetic that lies far from its many inputs, or from its uses.

use super::writer::{Pointer, Writer};

impl Writer {
    pub fn sunk_arithmetic(&mut self) {
        let mut terms = Vec::new();
        for _ in 0..self.rng.u32(1..=2) {
            for factor in 0..self.rng.u32(12..64) {
                terms.push(value!(self, "mul i32 {}, {factor}", self.body.sum));
            }
            self.sometimes(|writer| writer.absorb("%x"));
            let rounds = self.rng.u32(1..4).to_string();
            self.repeat(&rounds, "null", |writer, round, _| {
                writer.absorb(round);
                "null".to_owned()
            });
        }
        let is_always = self.chance(50);
        let fold = |writer: &mut Self| {
            let mut folded = "%x".to_owned();
            for term in &terms {
                let operation = writer.any(&["add", "sub", "xor"]);
                folded = value!(writer, "{operation} i32 {folded}, {term}");
                if writer.chance(3) {
                    let seen = writer.any(&[folded.as_str(), term]);
                    writer.absorb(seen);
                }
            }
            writer.absorb(&folded);
        };
        if is_always { fold(self) } else { self.sometimes(fold) }
    }

    /// Addresses and indices that wait across a busy loop, perhaps in each round of another.
    pub fn idle_values(&mut self) {
        self.pushes_arithmetic = true;
        let pointer = self.source();
        if self.chance(70) {
            return self.wait_across_a_loop(&pointer);
        }
        self.repeat("2", "null", |writer, _, _| {
            writer.wait_across_a_loop(&pointer);
            "null".to_owned()
        });
    }

    /// The loop may change the word that they come from.
    fn wait_across_a_loop(&mut self, pointer: &Pointer) {
        let half = value!(self, "load i16, ptr {pointer}, align 4");
        let (key, thread) = (value!(self, "zext i16 {half} to i32"), self.thread_id());
        let (mut places, mut words) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.u32(14..18) {
            let (operation, input) = (self.any(&["add", "mul", "xor", "lshr"]), self.any(&[&key, "%x", thread]));
            let mixed = value!(self, "{operation} i32 {input}, {}", self.rng.u32(1..16));
            let index = value!(self, "and i32 {mixed}, 3");
            let place = self.element("i32", &pointer.name, &index);
            match self.rng.u32(..10) {
                0 => words.push(value!(self, "load i32, ptr {place}, align 4")),
                1 => words.push(mixed),
                _ => {}
            }
            places.push(place);
        }
        self.repeat("2", "null", |writer, round, _| {
            let terms = [3, 5, 7, 9].map(|factor| value!(writer, "mul i32 {round}, {factor}"));
            terms.iter().for_each(|term| writer.absorb(term));
            if pointer.writable {
                line!(writer, "store i32 {}, ptr {pointer}, align 4", writer.body.sum);
            }
            "null".to_owned()
        });
        if self.chance(50) {
            let condition = self.condition();
            let (_, [with, without]) = self.only_if(&condition, |writer| writer.absorb_at("i32", &places[2], "0"));
            places[0] = value!(self, "phi ptr [ {}, %{with} ], [ {}, %{without} ]", places[0], places[1]);
        }
        words.iter().for_each(|word| self.absorb(word));
        places.iter().for_each(|place| self.absorb_at("i32", place, "0"));
    }
}
