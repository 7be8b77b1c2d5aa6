//! Moves the volatile accesses for which LLVM's own inference knows no form.
//!
//! On AMDGPU a volatile flat access bypasses the caches and is waited for. A global or stack one is the same. One of
//! shared memory has no cache and is not waited for, but stays in order with others of shared memory. So it moves only in
//! a function whose volatile accesses are all known to be to the block's or the thread's own memory. A call waits for all.

use super::plan::{Left, Move, Plan};
use crate::analysis::addresses;
use crate::gpu::{Memory, Unsupported};
use crate::ir::{Inst, Space};

impl Plan<'_> {
    pub fn move_volatile(&mut self) {
        let space = |left: &Left| left.unsupported.filter(|it| it.1 == Unsupported::Volatile).map(|it| it.0);
        if !self.target.features.has_hidden_volatile_forms || !self.left.iter().any(|left| space(left).is_some()) {
            return;
        }
        let is_near = |inst: Inst| {
            addresses(inst).iter().map(|address| inst.operand(address.index)).all(|pointer| {
                let known = self.with_facts(pointer, self.spaces.space_of(pointer));
                matches!(known.and_then(|space| self.target.memory(space)), Some(Memory::Shared | Memory::Local))
            })
        };
        let keeps_order = self.target.analyses.function().instructions().filter(|it| it.is_volatile()).all(is_near);
        let target = self.target;
        let keeps_meaning = |space: &Space| match target.memory(*space) {
            Some(Memory::Shared) => keeps_order,
            memory => matches!(memory, Some(Memory::Global | Memory::Local)),
        };
        let moves = &mut self.moves;
        self.left.retain(|left| {
            space(left).filter(keeps_meaning).inspect(|&space| moves.push(Move::Address(left.at, space))).is_none()
        });
    }
}
