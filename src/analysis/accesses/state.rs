//! What all the walks of one analysis share.

use std::rc::Rc;

use smallvec::SmallVec;

use super::record::Accesses;
use crate::analysis::index::{Effort, bounded_values};
use crate::analysis::offsets::Offsets;
use crate::host::Context;
use crate::ir::{Function, Inst, Opcode, Value};
use crate::{Map, Set};

/// The most roots that are followed through one phi, select or other merge. Each pays for all that comes after it.
const MOST_ROOTS_IN_MERGE: usize = 64;

/// Walks objects on demand, and remembers the results. Make a new one after an edit.
pub struct AccessAnalysis<'a> {
    pub(super) context: &'a Context<'a>,
    effort: Effort,
    pub(super) done: Map<Value, Rc<Accesses>>,
    /// The roots whose walks wait for another's.
    pub(super) open: Set<Value>,
    returns: Map<Function, SmallVec<[Inst; 1]>>,
    /// How many roots have reached each merge.
    merged: Map<Value, usize>,
}

impl<'a> AccessAnalysis<'a> {
    pub fn new(context: &'a Context<'a>, effort: Effort) -> Self {
        let (done, open, returns, merged) = Default::default();
        Self { context, effort, done, open, returns, merged }
    }

    /// The values of an integer operand of `user`.
    pub(super) fn values(&self, integer: Value, user: Inst) -> Offsets {
        bounded_values(integer, self.context.analyses(user.function()), self.context.options.max_offsets, self.effort)
    }

    /// Counts one more root into a merge, and says whether it may be followed there.
    pub(super) fn admits(&mut self, merge: Value) -> bool {
        let roots = self.merged.entry(merge).or_default();
        *roots += 1;
        *roots <= MOST_ROOTS_IN_MERGE
    }

    pub(super) fn returns_of(&mut self, function: Function) -> &[Inst] {
        self.returns.entry(function).or_insert_with(|| {
            function.blocks().map(|block| block.terminator()).filter(|end| end.is(Opcode::Return)).collect()
        })
    }

    /// Whether the function cannot return without running `inst`.
    pub(super) fn always_runs(&mut self, inst: Inst) -> bool {
        const MOST_RETURNS: usize = 8;
        let (block, function) = (inst.block(), inst.function());
        let analyses = self.context.analyses(function);
        let returns = self.returns_of(function);
        block == function.entry()
            || (returns.len() <= MOST_RETURNS && returns.iter().all(|end| analyses.block_dominates(block, end.block())))
    }
}
