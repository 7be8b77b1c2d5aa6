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
//! place before an array. SimplifyCFG would put shared addresses in a table, and a `restrict` argument's loads would
//! become read-only. None of that happens to the function that
//! the user wrote, so the calls of a *sealed* function pass and return [opaque](super::opaque) pointers, and are
//! not inlined.

use super::opaque::{Purpose, hide_operand, hide_result, hider, holds_pointers};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Opcode, Slot, Use, Value};
use crate::target::Gpu;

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
    let word = context.module.layout().pointer_bits(Gpu::GENERIC);
    let is_word = |value: Value| value.ty().int_bits() == Some(word);
    for call in sealed_calls(context).filter(|call| !call.attributes(Slot::Function).has(SEALED)) {
        let shows_an_address = |&index: &usize| match (call.operand(index), call.byval_type(index)) {
            (argument, _) if argument.is_zero() || argument.is_undefined() || argument.is_swift_error() => false,
            (argument, _) if hider(argument, Purpose::Pin).is_some() => false,
            // Argument promotion would pass its members.
            (_, Some(copied)) => holds_pointers(copied),
            (argument, None) => holds_pointers(argument.ty()) || (is_word(argument) && argument.is(Opcode::PtrToInt)),
        };
        let arguments: Vec<usize> = (0..call.argument_count()).filter(shows_an_address).collect();
        arguments.into_iter().for_each(|index| hide_operand(call.slot(index), Purpose::Seal));
        let is_address =
            |at: &Use| holds_pointers(call.ty()) || (is_word(call.value()) && at.user.is(Opcode::IntToPtr));
        if call.uses().iter().any(is_address) {
            hide_result(call.inst(), Purpose::Seal);
        }
        call.attributes(Slot::Function).add(SEALED);
        if !call.has(Slot::Function, "alwaysinline") {
            call.attributes(Slot::Function).add("noinline");
        }
        context.changed(call.function(), Change::Instructions);
    }
}

/// Removes the seals of plain pointers, so that a pass of ours can look through casts and calls. It must end with
/// [`calls`].
pub fn lift(context: &Context) {
    for call in sealed_calls(context).filter(|call| call.attributes(Slot::Function).remove(SEALED)) {
        let neighbours = call.arguments().chain(call.uses().into_iter().map(|at| at.user));
        let seals: Vec<Call> = neighbours.filter_map(|value| hider(value, Purpose::Seal)).collect();
        for seal in seals.into_iter().filter(|seal| !seal.is_erased()) {
            seal.replace_with(seal.operand(0));
        }
        context.changed(call.function(), Change::Instructions);
    }
}
