//! Keeps LLVM from learning the spaces of generic pointers through the calls that we have changed.
//!
//! ```text
//! call void @find.private(ptr @table)    =>    %0 = call ptr @llvm.ptr.annotation(ptr @table, ...)
//!                                              call void @find.private(ptr %0)
//! ```
//!
//! A private copy has few callers, all of them known, and a call that has become direct can be inlined. IPSCCP, the
//! inliner and the Attributor would then bring a variable's address into the callee, where LLVM's own inference moves
//! every access and comparison. It moves an atomic to a space that has none, and ends no loop that runs down to the
//! place before an array. SimplifyCFG would put shared addresses in a table. None of that happens to the function that
//! the user wrote, so the calls of a *sealed* function pass and return [opaque](super::opaque) pointers.

use super::opaque::{Purpose, hide_operand, hide_result, hider};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Slot, TypeKind, Value};
use crate::target::{Gpu, Memory};

const SEALED: &str = "spacefold-sealed";

/// Marks a function whose callers we change. The pass must end with [`calls`].
pub fn mark(function: Function) {
    if Gpu::of(function.module()).is_some() {
        function.attributes(Slot::Function).add(SEALED);
    }
}

fn sealed_calls(context: &Context) -> impl Iterator<Item = Call> {
    let calls_of = |function: Function| {
        let calls = function
            .uses()
            .into_iter()
            .filter_map(|at| at.user.as_call().filter(|call| at.index + 1 == call.operand_count()));
        calls.filter(move |call| call.is_plain() && call.callee() == Some(function))
    };
    let sealed = context.module.definitions().filter(|function| function.has(SEALED));
    sealed.flat_map(calls_of).filter(|call| context.may_change(call.function()))
}

/// Seals the calls of all marked functions. No step of a bisection may refuse this.
pub fn calls(context: &Context) {
    let Some(gpu) = Gpu::of(context.module) else { return };
    let tells_too_much = |value: Value| match value.ty().kind() {
        TypeKind::Pointer(space) => space == Gpu::GENERIC || gpu.memory(space) == Some(Memory::Shared),
        _ => false,
    };
    let is_open = |value: Value| [Purpose::Pin, Purpose::Seal].iter().all(|&it| hider(value, it).is_none());
    for call in sealed_calls(context) {
        let needs_it = |&index: &usize| {
            let argument = call.operand(index);
            tells_too_much(argument)
                && is_open(argument)
                && !(argument.is_zero() || argument.is_undefined() || argument.is_swift_error())
                && call.byval_type(index).is_none()
        };
        let arguments: Vec<usize> = (0..call.argument_count()).filter(needs_it).collect();
        let result = tells_too_much(call.value()) && call.uses().iter().any(|at| is_open(at.user));
        arguments.iter().for_each(|&index| hide_operand(call.slot(index), Purpose::Seal));
        if result {
            hide_result(call.inst(), Purpose::Seal);
        }
        if result || !arguments.is_empty() {
            context.changed(call.function(), Change::Instructions);
        }
    }
}

/// Removes the seals, so that a pass of ours can look through casts and calls. It must end with [`calls`].
pub fn lift(context: &Context) {
    let overloads = context.module.functions().filter(|it| it.intrinsic() == Some("llvm.ptr.annotation"));
    for seal in overloads.flat_map(|overload| overload.uses()).filter_map(|at| hider(at.user, Purpose::Seal)) {
        let function = seal.function();
        if context.may_change(function) {
            seal.replace_with(seal.operand(0));
            context.changed(function, Change::Instructions);
        }
    }
}
