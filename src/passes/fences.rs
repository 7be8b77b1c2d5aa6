//! `spacefold-fences`: keeps the back end from sinking a load below a fence or a barrier.
//!
//! ```text
//! %v = load float, ptr addrspace(3) %tile    =>    %v = load float, ptr addrspace(3) %tile
//! fence syncscope("workgroup") release             call void asm sideeffect "", "~{memory}"()
//! br i1 %c, label %use, label %end                 fence syncscope("workgroup") release
//! ```
//!
//! LLVM's `machine-sink` moves a load to the block that uses it unless a *store* is in the way, and takes a fence for none.
//! Our rewrites remove stores, and show that others cannot alias. So the schedule runs this on the functions that they change.
//!
//! # Why it is sound
//!
//! The assembly is empty. The back end takes it for a store.

use crate::analysis::{SinkCheck, is_movable_read, synchronises};
use crate::gpu::{Intrinsic, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode};

pub(super) const CLOBBER: &str = "~{memory}";

pub fn run(context: &Context, function: Function) {
    let target = Target::of(context, function);
    let is_fence = |inst: Inst| {
        let is_barrier = || matches!(Intrinsic::of(inst), Some(Intrinsic::Instruction(_))) && synchronises(inst);
        inst.is(Opcode::Fence) || (target.features.barriers_are_no_stores && is_barrier())
    };
    let is_guard = |inst: Inst| {
        inst.as_call().and_then(|it| it.inline_asm()).is_some_and(|it| it.has_side_effects && it.constraints == CLOBBER)
    };
    // One guard holds all the loads that come before it in its block, and those that would sink into that.
    let last = function.blocks().filter_map(|block| block.instructions().filter(|&it| is_fence(it)).last());
    let fences: Vec<Inst> = last.filter(|it| !it.previous().is_some_and(is_guard)).collect();
    if fences.is_empty() || !target.gpu.exists() {
        return;
    }
    let may_change = |read: &Inst| {
        let memory = read.is(Opcode::Load).then(|| target.gpu.memory_of(read.operand(0))).flatten();
        !matches!(memory, Some(Memory::Local | Memory::Constant | Memory::Parameter))
    };
    let (mut check, mut reads) = (SinkCheck::default(), function.instructions().filter(|&it| is_movable_read(it)));
    if reads.any(|read| may_change(&read) && check.may_leave_its_block(read, is_fence) != Some(false)) {
        context.applied("GuardedFence", fences[0], || "no load may sink below this function's fences".into());
        fences.into_iter().for_each(|fence| Builder::before(fence).empty_asm(CLOBBER, &[]));
        context.changed(function, Change::Instructions);
    }
}
