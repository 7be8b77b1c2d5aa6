//! Where other threads' writes can appear, and which instructions may run after such a point.

use super::address::addresses;
use crate::gpu::Intrinsic;
use crate::ir::{Block, Function, Inst, Slot};
use crate::{Set, reach};

/// Whether the instruction may let another thread's writes in, or let another thread go on and write.
pub fn synchronises(inst: Inst) -> bool {
    let Some(call) = inst.as_call() else { return inst.is_atomic() || inst.is_volatile() };
    match Intrinsic::of(call) {
        Some(kind) if kind.leaves_memory_alone() => false,
        // Barriers, fences and waits are all declared to write, and some of them `nosync` too.
        Some(Intrinsic::Instruction(_)) => inst.may_write_memory(),
        Some(_) if !addresses(inst).is_empty() => inst.is_volatile(),
        Some(_) => inst.may_write_memory() && !call.has(Slot::Function, "nosync"),
        None => match call.inline_asm() {
            Some(asm) => asm.has_side_effects || inst.may_write_memory(),
            None => call.has(Slot::Function, "convergent") || !call.has(Slot::Function, "nosync"),
        },
    }
}

/// The instructions of a function that read memory or call, and may run after one of it that [`synchronises`].
pub fn after_synchronising(function: Function) -> Set<Inst> {
    after(function, synchronises)
}

/// The instructions of a function that read memory or call, and may run after one that is an event.
pub fn after(function: Function, is_event: impl Fn(Inst) -> bool) -> Set<Inst> {
    let is_listed = |inst: &Inst| inst.may_read_memory() || inst.as_call().is_some();
    let (mut after, mut work) = (Set::default(), Vec::new());
    for block in function.blocks() {
        let mut rest = block.instructions();
        if rest.any(&is_event) {
            after.extend(rest.filter(is_listed));
            work.extend(block.successors());
        }
    }
    after.extend(reach(work, Block::successors).flat_map(Block::instructions).filter(is_listed));
    after
}
