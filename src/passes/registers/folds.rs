//! Finds the code that a trial's new constants could make wrong, with no address passing through memory or a call.
//!
//! ```text
//! %row = select i1 %fits, ptr @tile, ptr %spill    =>    %more = icmp uge ptr %p, @tile
//! %more = icmp uge ptr %p, %row
//! ```
//!
//! Once a choice between pointers has folded, LLVM treats their users as [it treats](crate::rewrite::seal) those of the
//! arm that is left. The inliner folds as it copies, so a callee is asked before that.

use crate::analysis::{Exposure, Linear, addresses, roots, scalar_risk};
use crate::gpu::{Memory, Target, Unsupported};
use crate::ir::{Call, Inst, Opcode, Space, Use, Value};

pub fn may_go_wrong(target: &Target) -> bool {
    let (function, exposure) = (target.analyses.function(), Exposure::of(*target));
    // Before LLVM 20 a kernel's copy is no kernel, so a helper's input counts too.
    let has_caches =
        target.features.has_scalar_loads || function.arguments().any(|it| it.value().is_restricted_input());
    function.instructions().any(|inst| {
        inst.as_call().is_some_and(|call| seems_pure(call, target))
            || may_compare_offsets(inst, target)
            || may_lose_its_operation(inst, target)
    }) || (has_caches && scalar_risk::reads(function).any(|at| may_be_cached(at, &exposure, target)))
}

/// Whether it is assembly that does more than it says. Two with equal operands become one, and an unused one goes.
fn seems_pure(call: Call, target: &Target) -> bool {
    !call.inst().may_read_memory()
        && call.inline_asm().is_some_and(|it| target.gpu.read_assembly(&it).has_hidden_operands)
}

fn may_compare_offsets(inst: Inst, target: &Target) -> bool {
    let is_narrow = |&space: &Space| matches!(target.memory(space), Some(Memory::Shared | Memory::Local));
    let is_open = |side| is_generic(side, target) && may_settle(side, target, |it| space(it, target).filter(is_narrow));
    inst.is_ordered_comparison() && inst.operands().any(is_open)
}

fn may_lose_its_operation(inst: Inst, target: &Target) -> bool {
    addresses(inst).into_iter().filter(|it| it.operation.writes || it.operation.atomic).any(|address| {
        let lacks_it = |&space: &Space| {
            target.supports(inst, address.operation, space).is_err_and(|it| it != Unsupported::Volatile)
        };
        let pointer = inst.operand(address.index);
        is_generic(pointer, target) && may_settle(pointer, target, |it| space(it, target).filter(lacks_it))
    })
}

/// Whether the read could become a read-only or a scalar one that is wrong.
fn may_be_cached(read: Use, exposure: &Exposure, target: &Target) -> bool {
    let is_global = |root| space(root, target).is_some_and(|it| target.gpu.is_global(it));
    let may_become = |is_so: &dyn Fn(Value) -> bool| may_settle(read.get(), target, |it| is_so(it).then_some(()));
    match target.features.has_scalar_loads {
        true => is_generic(read.get(), target) && may_become(&is_global) && exposure.may_be_scalar(read),
        false => may_become(&Value::is_restricted_input) && exposure.may_be_stale(read),
    }
}

/// Whether some of the pointer's roots are of a kind that LLVM acts on, and it is kept from that only by the others.
fn may_settle<K: PartialEq>(pointer: Value, target: &Target, kind: impl Fn(Value) -> Option<K>) -> bool {
    let Some(roots) = roots(pointer, target) else { return true };
    roots.iter().any(|&it| reads_a_known_table(it)) || roots.windows(2).any(|pair| kind(pair[0]) != kind(pair[1]))
}

/// Whether it is a load that folds once its address is a constant.
pub fn reads_a_known_table(value: Value) -> bool {
    value.as_inst().filter(|it| it.is(Opcode::Load)).is_some_and(|load| {
        let base = Linear::indexed(load.operand(0), load.function().module().layout()).base;
        base.as_variable().is_some_and(|table| table.is_immutable() && table.definitive_initializer().is_some())
    })
}

fn is_generic(pointer: Value, target: &Target) -> bool {
    target.flat.is_some() && pointer.space() == target.flat
}

/// The specific space that a root shows.
fn space(root: Value, target: &Target) -> Option<Space> {
    match root.is(Opcode::Alloca) {
        true => target.gpu.space(Memory::Local),
        false => root.space().filter(|&it| target.memory(it).is_some()),
    }
}
