//! Arithmetic that lies far from its many inputs.

use super::writer::Writer;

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
}
