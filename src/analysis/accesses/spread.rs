//! The graph of pointers computed from a root, and the fixed point that gives each its offsets.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::analysis::offsets::{FAR, Offsets};

/// How one pointer's offsets follow from another's.
pub enum Edge {
    Same,
    /// Adds these bytes, and stays in the object.
    InBounds(Offsets),
    /// Adds these bytes, in arithmetic of that many bits.
    Wrapping(Offsets, u32),
    /// To anywhere in the object.
    Anywhere,
}

pub struct Derived {
    /// Whether the pointer can be in no other object.
    pub sure: bool,
    pub edges: SmallVec<[(usize, Edge); 1]>,
}

/// Merges are exact until a pointer's offsets have changed this often. Only a loop or a very wide phi gets there.
const EXACT_CHANGES: u32 = 12;

impl Edge {
    fn apply(&self, from: &Offsets, limit: usize) -> Offsets {
        match self {
            Self::Same => from.clone(),
            Self::InBounds(bytes) => match from.plus(bytes, limit) {
                Offsets::Unknown => Offsets::Unknown,
                sum => {
                    let mut inside = sum.within(-FAR, FAR);
                    // A step of zero is in bounds wherever it starts.
                    if inside != sum && bytes.contains(0) {
                        inside.join(from, limit);
                    }
                    inside
                }
            },
            Self::Wrapping(bytes, bits) => from.plus(bytes, limit).wrapped(*bits),
            Self::Anywhere => Offsets::Unknown,
        }
    }
}

/// The offsets of each node from the first.
pub fn spread<'a>(count: usize, node: impl Fn(usize) -> &'a Derived, limit: usize) -> Vec<Offsets> {
    let mut offsets = vec![Offsets::Unassigned; count];
    let (mut changes, mut queued) = (vec![0; count], vec![false; count]);
    offsets[0] = Offsets::exactly(0);
    let mut queue = VecDeque::from([0]);
    while let Some(from) = queue.pop_front() {
        queued[from] = false;
        for &(to, ref step) in &node(from).edges {
            let arriving = step.apply(&offsets[from], limit);
            let merge = if changes[to] < EXACT_CHANGES { Offsets::join } else { Offsets::widen };
            if merge(&mut offsets[to], &arriving, limit) {
                changes[to] += 1;
                if !std::mem::replace(&mut queued[to], true) {
                    queue.push_back(to);
                }
            }
        }
    }
    offsets
}
