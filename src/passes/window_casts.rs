//! `spacefold-window-casts`: gives a pointer before a stack or shared object the generic address that the source meant.
//!
//! ```text
//! %before = getelementptr i8, ptr addrspace(5) %array, i32 -4
//! %p = addrspacecast ptr addrspace(5) %before to ptr    =>    %below = smin(ptrtoint %before, 0)
//!                                                             %p = addrspacecast (%before - %below) + sext %below
//! ```
//!
//! On AMDGPU such a cast extends 32 bits with zeros. If the object is the first in its window, the pointer lands at the
//! window's far end, and the step back into the object carries out of it. LLVM's inference makes these casts of 1-based
//! arrays, and any rewrite that removes an object can make another the first.
//!
//! # Why it is sound
//!
//! No object lies in the upper half of a window, so the two extensions agree on every valid address. For the others,
//! the signed one is what arithmetic on the generic pointer gives. Null stays null. The new cast is
//! [hidden](crate::rewrite::seal), or LLVM's inference would move the offset back before it.

use inkwell::IntPredicate;

use crate::analysis::{Linear, Position, addresses, position_in_window};
use crate::gpu::{self, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode, Space, Use, Value};
use crate::reach;
use crate::rewrite::{Purpose, hide_operand};

/// No step of a bisection may refuse this: the code would be wrong without it.
pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    if !gpu.features().casts_extend_with_zeros {
        return;
    }
    let windows = [Memory::Local, Memory::Shared].map(|memory| gpu.space(memory));
    let leaves_a_window = |cast: Value| {
        cast.is(Opcode::AddrSpaceCast)
            && cast.space() == Some(Space::GENERIC)
            && !cast.ty().is_vector()
            && windows.contains(&cast.operand(0).space())
    };
    // None of these casts is a part of another, which replacing it could free.
    let is_offset = |it: &Value| {
        it.is_constant() && it.is(Opcode::GetElementPtr) && it.operands().skip(1).all(|index| index.as_int().is_some())
    };
    let variables = context.module.variables().map(Value::from).filter(|it| windows.contains(&it.space()));
    let users = reach(variables, |part: Value| part.users().filter(is_offset)).flat_map(Value::users);
    for cast in Vec::from_iter(users.filter(|&it| it.is_constant() && leaves_a_window(it))) {
        repair_constant(context, cast);
    }
    for function in context.editable() {
        let casts: Vec<Inst> = function.instructions().filter(|it| leaves_a_window(it.value())).collect();
        casts.into_iter().for_each(|cast| repair(context, function, cast));
    }
}

/// Takes the offset after the cast.
fn repair_constant(context: &Context, cast: Value) {
    let Linear { base, offset, .. } = Linear::constant_through(cast.operand(0), context.module.layout(), |_| false);
    if offset >= 0 {
        return;
    }
    let holders = reach([cast], |part: Value| part.users().filter(|user| user.has_parts()));
    let users: Vec<Inst> = holders.flat_map(Value::users).filter_map(Value::as_inst).collect();
    let bytes = context.module.int_type(64).int(offset);
    cast.replace_uses_with(base.constant_in_space(Space::GENERIC).constant_offset(bytes, false));
    context.changed_module();
    users.into_iter().for_each(|user| report(context, user));
}

fn repair(context: &Context, function: Function, cast: Inst) {
    // The address of an access is valid.
    let may_be_invalid = |at: &Use| at.inst().is_some_and(|it| addresses(it).iter().all(|it| it.index != at.index));
    let (source, uses) = (cast.operand(0), Vec::from_iter(cast.uses().into_iter().filter(may_be_invalid)));
    // Hiding an address costs a link its gains, and one that has the plugin repairs the rest.
    let is_before = || Linear::constant(source, context.module.layout()).offset < 0;
    if uses.is_empty() || (context.options.before_link && !is_before()) {
        return;
    }
    let Position::MayBeBefore { may_be_null } = position_in_window(source, &Target::of(context, function)) else {
        return;
    };
    let (builder, word) = (Builder::before(cast), context.module.int_type(32));
    let offset = builder.cast(Opcode::PtrToInt, source, word);
    // Null is -1.
    let is_below = builder.compare(IntPredicate::SLT, offset, word.int(-i64::from(may_be_null)));
    let below = builder.select(is_below, offset, word.zero());
    let inside = builder.offset(source, builder.binary(Opcode::Sub, word.zero(), below), false);
    let step = builder.cast(Opcode::SExt, below, context.module.int_type(64));
    let pointer = builder.offset(builder.cast_to_space(inside, Space::GENERIC), step, false);
    let Some(sum) = pointer.as_inst().filter(|it| it.is(Opcode::GetElementPtr)) else { return };
    hide_operand(sum.slot(0), Purpose::Pin);
    uses.iter().filter_map(|at| Some((at.inst()?, at.index))).for_each(|(user, at)| user.set_operand(at, pointer));
    report(context, cast);
    if !cast.is_used() {
        cast.erase();
    }
}

fn report(context: &Context, at: Inst) {
    context.applied("SignedCast", at, || "a pointer that may be before its object keeps its generic address".into());
    context.changed(at.function(), Change::Instructions);
}
