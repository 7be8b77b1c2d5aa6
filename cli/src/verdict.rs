//! Whether one build of a kernel is better than another.

use std::cmp::Ordering;

use serde::Serialize;

use crate::assembly::Cost;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Worse,
    Mixed,
    Better,
    Same,
}

pub struct Figure {
    /// Its field in the JSON.
    pub name: &'static str,
    pub of: fn(&Cost) -> Option<u64>,
    /// How a better figure compares with the old one.
    gain: Ordering,
}

/// What a kernel must never lose.
pub const GUARDED: [Figure; 3] = [
    Figure { name: "occupancy", of: |cost| cost.occupancy, gain: Ordering::Greater },
    Figure { name: "widest_launch", of: |cost| cost.widest_launch, gain: Ordering::Greater },
    Figure { name: "spill_bytes", of: |cost| cost.spill_bytes, gain: Ordering::Less },
];
pub const STACK: Figure = Figure { name: "stack_bytes", of: |cost| Some(cost.stack_bytes), gain: Ordering::Less };
pub const GENERIC: Figure =
    Figure { name: "generic_accesses", of: |cost| Some(cost.generic_accesses), gain: Ordering::Less };

impl Figure {
    /// `Greater` is a gain. An unknown figure is neither that nor a loss.
    fn change(&self, before: &Cost, after: &Cost) -> Ordering {
        let Some((before, after)) = (self.of)(before).zip((self.of)(after)) else { return Ordering::Equal };
        if self.gain.is_gt() { after.cmp(&before) } else { before.cmp(&after) }
    }
}

pub fn losses(before: &Cost, after: &Cost) -> impl Iterator<Item = &'static Figure> {
    GUARDED.iter().filter(|figure| figure.change(before, after).is_lt())
}

pub fn loses(before: &Cost, after: &Cost) -> bool {
    losses(before, after).next().is_some()
}

pub fn is_known(cost: &Cost) -> bool {
    GUARDED.iter().all(|figure| (figure.of)(cost).is_some())
}

impl Verdict {
    pub fn of(before: &Cost, after: &Cost) -> Self {
        let changes: Vec<_> = GUARDED.iter().chain([&STACK, &GENERIC]).map(|it| it.change(before, after)).collect();
        // More of these is no sign of a loss: unrolling multiplies them, and a generic access may become one of the stack.
        let (old, new) = (before.in_loops, after.in_loops);
        let loops_gain = new.loads_in_loops + new.stack_in_loops < old.loads_in_loops + old.stack_in_loops;
        match (changes.contains(&Ordering::Less), loops_gain || changes.contains(&Ordering::Greater)) {
            (true, false) => Self::Worse,
            (true, true) => Self::Mixed,
            (false, true) => Self::Better,
            (false, false) => Self::Same,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Worse => "worse",
            Self::Mixed => "mixed",
            Self::Better => "better",
            Self::Same => "same",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smaller_stack_that_spills_is_no_win() {
        let cost = |stack_bytes, spills| Cost { stack_bytes, spill_bytes: Some(spills), ..Cost::default() };
        let verdicts =
            [(128, 96), (512, 96), (128, 0), (416, 0)].map(|it| Verdict::of(&cost(416, 0), &cost(it.0, it.1)));
        assert_eq!(verdicts, [Verdict::Mixed, Verdict::Worse, Verdict::Better, Verdict::Same]);
        assert!(loses(&cost(416, 0), &cost(128, 96)) && !loses(&cost(416, 0), &cost(512, 0)));
    }
}
