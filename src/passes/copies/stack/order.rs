//! Which instruction runs before which, in a function that is edited between the questions.

use crate::Map;
use crate::host::Analyses;
use crate::ir::{Block, Inst, Opcode};

/// LLVM numbers a block again after each insertion, which would make every round pay for the whole block.
pub struct Order {
    analyses: Analyses,
    /// Rising within each block. No instruction is moved, so they stay right.
    positions: Map<Inst, usize>,
}

impl Order {
    pub fn new(analyses: Analyses) -> Self {
        Self { analyses, positions: Map::default() }
    }

    /// Numbers the instructions of the blocks that can run, unless that has been done.
    pub fn remember(&mut self, reachable: impl Iterator<Item = Block>) {
        if self.positions.is_empty() {
            self.positions.extend(reachable.flat_map(|block| block.instructions().zip(0..)));
        }
    }

    /// Whether every path to `second` passes `first`. The phis of one block come before none of each other.
    pub fn dominates(&self, first: Inst, second: Inst) -> bool {
        match (self.positions.get(&first), self.positions.get(&second)) {
            (Some(a), Some(b)) if first.block() == second.block() => a < b && second.opcode() != Opcode::Phi,
            _ => self.analyses.dominates(first, second),
        }
    }
}
