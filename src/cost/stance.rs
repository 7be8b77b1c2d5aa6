//! Who decides whether a costly rewrite is made in a function: the cost model, or a recorded decision.

pub use spacefold_decisions::Rewrite;

use crate::ir::{Function, Slot};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stance {
    Hold,
    Priced,
    /// It is made wherever it is sound and within the limits on compile time.
    Push,
}

const ATTRIBUTES: [(Stance, &str); 2] = [(Stance::Hold, "spacefold-hold"), (Stance::Push, "spacefold-push")];

impl Stance {
    pub fn of(function: Function, rewrite: Rewrite) -> Self {
        let lists = |name| {
            let list = function.attributes(Slot::Function).text(name).unwrap_or_default();
            list.split(',').any(|word| word == rewrite.as_ref())
        };
        ATTRIBUTES.iter().find(|row| lists(row.1)).map_or(Self::Priced, |row| row.0)
    }

    /// Makes this the function's stance on just these rewrites.
    pub fn record(self, function: Function, rewrites: &[Rewrite]) {
        if let Some((_, name)) = ATTRIBUTES.iter().find(|row| row.0 == self && !rewrites.is_empty()) {
            let words: Vec<&str> = rewrites.iter().map(Rewrite::as_ref).collect();
            function.attributes(Slot::Function).set_text(name, &words.join(","));
        }
    }
}
