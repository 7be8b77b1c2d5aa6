//! For one object: which of its bytes are read and written, where, and with what.
//!
//! The [walk](walk) goes forward from the object's address, through everything computed from it. A callee is walked
//! once for each parameter, and that summary is shifted to each call, so two calls of one function do not blur each
//! other. A use that the walk cannot follow ends it, and is recorded as the object's [`Escape`]. Without an escape,
//! the list holds *every* access that can be made through that address.

mod direct;
mod object;
mod record;
mod slots;
mod spread;
mod walk;

use std::rc::Rc;

use smallvec::SmallVec;

use super::index::{Effort, bounded_values};
use super::offsets::Offsets;
use crate::host::Context;
use crate::ir::{Function, Inst, Opcode, Use, Value};
use crate::{Map, Set};
pub use object::{Initial, Kind, Object, has_own_memory};
pub use record::{Access, Content, Escape, Reason, Size};
use walk::{Progress, Walk};

/// What is done through one pointer, the root. Offsets count from it.
#[derive(Default)]
pub struct Accesses {
    /// Incomplete if there is an escape.
    pub list: Vec<Access>,
    pub escape: Option<Escape>,
    /// The root, and each pointer that may be computed from it outside callees.
    pub pointers: Vec<(Value, Offsets)>,
    /// Lifetime markers, and the `free` of a heap block.
    pub markers: Vec<Inst>,
    /// The operands that hand one of `pointers` to a callee that was walked.
    pub calls: Vec<Use>,
    /// Whether anything, callees included, looks at the address itself: a comparison, a space test or an assumption.
    pub observed: bool,
    /// Whether the address is ever kept in a stack slot, from which the walk followed it.
    pub kept_in_memory: bool,
    /// The offsets at which a parameter is returned, which is no escape: the caller's walk goes on from the call.
    pub returned: Offsets,
    /// Whether the function returns nothing else.
    always_returned: bool,
    /// `list` as callers see it, if it had to be shortened.
    abridged: Option<Vec<Access>>,
}

impl Accesses {
    pub fn reads(&self) -> impl Iterator<Item = &Access> {
        self.list.iter().filter(|access| access.operation.reads)
    }

    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.list.iter().filter(|access| access.operation.writes)
    }

    /// Whether one of these bytes may be accessed.
    pub fn may_touch(&self, offsets: &Offsets, size: u64) -> bool {
        self.escape.is_some() || self.list.iter().any(|access| access.overlaps(offsets, size))
    }

    /// Most lists have an entry or two, and there are lists for each parameter of the module.
    fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.pointers.shrink_to_fit();
        self.calls.shrink_to_fit();
        self.abridged.iter_mut().for_each(Vec::shrink_to_fit);
    }

    fn for_callers(&self) -> &[Access] {
        self.abridged.as_deref().unwrap_or(&self.list)
    }
}

/// The most roots that are followed through one phi, select or other merge. Each pays for all that comes after it.
const MOST_ROOTS_IN_MERGE: usize = 64;

/// Walks objects on demand, and remembers the results. Make a new one after an edit.
pub struct AccessAnalysis<'a> {
    context: &'a Context<'a>,
    effort: Effort,
    done: Map<Value, Rc<Accesses>>,
    /// The roots whose walks wait for another's.
    open: Set<Value>,
    returns: Map<Function, SmallVec<[Inst; 1]>>,
    /// How many roots have reached each merge.
    merged: Map<Value, usize>,
}

impl<'a> AccessAnalysis<'a> {
    pub fn new(context: &'a Context<'a>, effort: Effort) -> Self {
        let (done, open, returns, merged) = Default::default();
        Self { context, effort, done, open, returns, merged }
    }

    /// The accesses through `root`: an [`Object`]'s address, a parameter or any other pointer.
    pub fn of(&mut self, root: Value) -> Rc<Accesses> {
        let mut waiting = Vec::new();
        if !self.done.contains_key(&root) {
            waiting.push(Walk::from(root));
        }
        while let Some(mut walk) = waiting.pop() {
            self.open.insert(walk.root());
            match walk.resume(self) {
                Progress::Needs(other) => waiting.extend([walk, Walk::from(other)]),
                Progress::Done => {
                    let (walked, result) = (walk.root(), walk.finish(self));
                    self.open.remove(&walked);
                    self.done.insert(walked, Rc::new(result));
                }
            }
        }
        Rc::clone(&self.done[&root])
    }

    /// The values of an integer operand of `user`.
    fn values(&self, integer: Value, user: Inst) -> Offsets {
        bounded_values(integer, self.context.analyses(user.function()), self.context.options.max_offsets, self.effort)
    }

    /// Counts one more root into a merge, and says whether it may be followed there.
    fn admits(&mut self, merge: Value) -> bool {
        let roots = self.merged.entry(merge).or_default();
        *roots += 1;
        *roots <= MOST_ROOTS_IN_MERGE
    }

    fn returns_of(&mut self, function: Function) -> &[Inst] {
        self.returns.entry(function).or_insert_with(|| {
            function.blocks().map(|block| block.terminator()).filter(|end| end.opcode() == Opcode::Return).collect()
        })
    }

    /// Whether the function cannot return without running `inst`.
    fn always_runs(&mut self, inst: Inst) -> bool {
        const MOST_RETURNS: usize = 8;
        let (block, function) = (inst.block(), inst.function());
        let analyses = self.context.analyses(function);
        let returns = self.returns_of(function);
        block == function.entry()
            || (returns.len() <= MOST_RETURNS && returns.iter().all(|end| analyses.block_dominates(block, end.block())))
    }
}
