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
//! become read-only. None of that happens to the function that the user wrote, so the calls of a *sealed* function pass
//! and return [opaque](super::opaque) pointers. Only a pass that hides them itself may [`open`] such a call to inline it.
//!
//! The original that a copy has taken calls from has fewer too, and those in other modules cannot be sealed. It is
//! listed in `llvm.compiler.used`, so that LLVM never takes itself to know them all.

use super::opaque::{Purpose, hidden_by, hide_operand, hide_result, holds_pointers, reveal};
use crate::analysis::Linear;
use crate::gpu;
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Inst, Opcode, Slot, Space, Use, Value};

const SEALED: &str = "spacefold-sealed";
const COPIED: &str = "spacefold-copied";
/// Tells a seal's `noinline` from a user's.
const KEPT_APART: &str = "spacefold-noinline";

/// Marks a function whose callers we change. The pass must end with [`calls`].
pub fn mark(function: Function) {
    if gpu::of(function.module()).exists() {
        function.attributes(Slot::Function).add(SEALED);
    }
}

/// Marks a function that a copy takes calls from. The pass must end with [`calls`].
pub fn mark_original(function: Function) {
    if function.is_local() {
        mark(function);
    } else if gpu::of(function.module()).exists() {
        function.attributes(Slot::Function).add(COPIED);
    }
}

fn keep_callers_unknown(context: &Context) {
    let is_fixed_call = |at: &Use| at.inst().is_some_and(|call| !context.may_change(call.function()));
    let has_open_calls = |function: &Function| match function.is_local() {
        true => function.has(SEALED) && function.uses().iter().any(is_fixed_call),
        false => function.attributes(Slot::Function).remove(COPIED) && !context.options.closed_world,
    };
    let open: Vec<Function> = context.module.definitions().filter(has_open_calls).collect();
    if !open.is_empty() {
        context.module.list_as_used(&open);
        context.changed_module();
    }
}

fn sealed_calls(context: &Context) -> impl Iterator<Item = Call> {
    let calls = context.module.definitions().filter(|function| function.has(SEALED)).flat_map(Function::call_sites);
    calls.filter(|call| call.is_plain() && call.callee().is_some() && context.may_change(call.function()))
}

/// Seals the calls of all marked functions. No step of a bisection may refuse this.
pub fn calls(context: &Context) {
    let word = context.module.layout().pointer_bits(Space::GENERIC);
    let is_word = |value: Value| value.ty().int_bits() == Some(word);
    for call in sealed_calls(context).filter(|call| !call.attributes(Slot::Function).has(SEALED)) {
        let shows_an_address = |&index: &usize| match (call.operand(index), call.byval_type(index)) {
            (argument, _) if argument.is_zero() || argument.is_undefined() || argument.is_swift_error() => false,
            (argument, _) if hidden_by(argument, Purpose::Pin).is_some() => false,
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
        if !call.has(Slot::Function, "alwaysinline") && !call.attributes(Slot::Function).has("noinline") {
            ["noinline", KEPT_APART].into_iter().for_each(|name| call.attributes(Slot::Function).add(name));
        }
        context.changed(call.function(), Change::Instructions);
    }
    keep_callers_unknown(context);
}

/// Removes the seals of plain pointers, so that a pass of ours can look through casts and calls. It must end with
/// [`calls`].
pub fn lift(context: &Context) {
    for call in sealed_calls(context).filter(|call| call.attributes(Slot::Function).remove(SEALED)) {
        reveal_around(call);
        context.changed(call.function(), Change::Instructions);
    }
}

fn reveal_around(call: Call) {
    let mut near: Vec<Value> = call.users().collect();
    // The integer form is three steps long.
    let words = near.iter().filter(|user| user.is(Opcode::PtrToInt));
    near.extend(words.flat_map(|it| it.users()).flat_map(Value::users).collect::<Vec<_>>());
    for inst in call.arguments().chain(near).filter_map(Value::as_inst).collect::<Vec<_>>() {
        if !inst.is_erased() {
            reveal(inst, Purpose::Seal);
        }
    }
}

/// Whether the user has said that the call must not be inlined.
pub fn is_noinline_by_request(call: Call) -> bool {
    let own = call.attributes(Slot::Function);
    (own.has("noinline") && !own.has(KEPT_APART)) || call.callee().is_some_and(|it| it.has("noinline"))
}

/// Removes the seal of a call that is to be inlined. The caller must hide what it passes and returns by other means.
pub fn open(call: Call) {
    let own = call.attributes(Slot::Function);
    if own.remove(KEPT_APART) {
        own.remove("noinline");
    }
    if own.remove(SEALED) {
        reveal_around(call);
    }
}

/// Seals anew each pointer that has since turned out to be a stack object's, in the form that our analyses follow.
pub fn renew_for_objects(context: &Context, function: Function) {
    let layout = context.module.layout();
    for call in Vec::from_iter(function.calls().filter(|call| call.attributes(Slot::Function).has(SEALED))) {
        for at in (0..call.argument_count()).map(|index| call.slot(index)) {
            let is_object = Linear::indexed(unsealed(at.get()), layout).base.is(Opcode::Alloca);
            let is_own = |it: &Inst| it.is(Opcode::IntToPtr) && it.uses().len() == 1;
            if let Some(seal) = at.get().as_inst().filter(|it| is_object && is_own(it)) {
                reveal(seal, Purpose::Seal);
                hide_operand(at, Purpose::Seal);
                context.changed(function, Change::Instructions);
            }
        }
    }
}

/// The pointer that a sealed call passes.
pub fn unsealed(argument: Value) -> Value {
    hidden_by(argument, Purpose::Seal).unwrap_or(argument)
}
