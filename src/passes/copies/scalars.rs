//! `spacefold-copies-scalars`: passes a `byval` argument as the few scalars that the callee reads.
//!
//! ```text
//! call @f(ptr byval(%T) %t)        =>        call @f(i32 (load %t + 4), float (load %t + 12))
//! ```
//!
//! # Why it is sound
//!
//! The loads are made where the call made its copy, and cover all bytes that the callee reads. The callee stores them
//! in an object of its own, which SROA then removes, as it does the caller's temporary.

use super::byval::{calls_of, copied_parameters, is_helper, plain_callee};
use super::callees::Callees;
use crate::OrderedSet;
use crate::analysis::is_private;
use crate::analysis::{AccessAnalysis, Effort, Linear, Size, Slices, can_copy};
use crate::gpu::{self, Intrinsic, Memory, Target};
use crate::host::Context;
use crate::ir::{Argument, Builder, Call, Function, Opcode, Slot, Space, Type, Value, aligned_at};
use crate::rewrite::seal;
use crate::rewrite::{Purpose, Replacement, can_renumber, hide_operand, private_copy, replace_parameters};

/// The most scalars that are passed for one argument.
const MOST_SCALARS: usize = 16;

pub fn run(context: &Context, callees: &mut Callees) {
    let gpu = gpu::of(context.module);
    let is_helper = |function: &Function| is_helper(context, gpu, *function);
    let mut work: OrderedSet<Function> = context.module.definitions().filter(is_helper).collect();
    while !work.is_empty() {
        for function in std::mem::take(&mut work).into_iter().filter(|&it| !it.is_erased() && context.may_change(it)) {
            let callers: Vec<_> = calls_of(context, function).iter().map(|call| call.function()).collect();
            let Some(plan) = plan(context, function).filter(|_| !callers.is_empty()) else { continue };
            if let Some(new) = apply(context, function, &plan, callees) {
                // A caller that only handed its own argument on now loads from it.
                work.extend(callers.into_iter().chain([new]).filter(is_helper));
            }
        }
    }
}

/// For each `byval` parameter by its position, the offsets and types of the scalars that take its place.
type Plan = Vec<(usize, Vec<(u64, Type)>)>;

fn plan(context: &Context, function: Function) -> Option<Plan> {
    let (target, mut analysis) = (Target::of(context, function), AccessAnalysis::new(context, Effort::Quick));
    let plan = |parameter: Argument| Some((parameter.index(), scalars_used(parameter, &target, &mut analysis)?));
    Some(copied_parameters(function).filter_map(plan).collect())
        .filter(|plan: &Plan| !plan.is_empty() && can_renumber(function))
}

/// Returns the function that the calls now go to.
fn apply(context: &Context, function: Function, plans: &Plan, callees: &mut Callees) -> Option<Function> {
    let mut calls = calls_of(context, function);
    let target = Target::of(context, function);
    function.remove_dead_constant_users();
    let is_private = is_private(context, function.global()) && function.uses().len() == calls.len();
    if !(is_private || (can_copy(function) && callees.charge([(function, false)])))
        || !context.permits("PassedScalars", function)
    {
        return None;
    }
    let original = function;
    let function = if is_private { original } else { private_copy(context, original) };
    calls.extend(function.calls().filter(|&call| !is_private && plain_callee(call) == Some(original)));

    let layout = target.layout;
    let at = |builder: &Builder, pointer: Value, offset: u64| builder.offset_by(pointer, offset as i64, true);
    let stated: Vec<_> =
        plans.iter().map(|(index, _)| function.argument(*index).attributes().number("align")).collect();
    let receive = |position: usize, entry: &Builder, values: &[Value]| {
        let (index, scalars) = &plans[position];
        let old = function.argument(*index);
        let ty = old.attributes().ty("byval").expect("a byval parameter");
        let alignment = stated[position].max(layout.abi_alignment(ty)).unwrap_or(1);
        let object = entry.alloca(ty, alignment).value();
        for (&(offset, _), &value) in scalars.iter().zip(values) {
            entry.store(value, at(entry, object, offset), aligned_at(alignment, offset as i64));
        }
        entry.cast(Opcode::AddrSpaceCast, object, old.ty())
    };
    let pass = |position: usize, call: Call| {
        let (index, scalars) = &plans[position];
        let alignment = call.attributes(Slot::Parameter(*index)).number("align").or(stated[position]).unwrap_or(1);
        // The call made its copy here and now. A load of a `restrict` argument could move, or become a read-only one.
        if target.gpu.exists() && Linear::indexed(call.operand(*index), layout).may_be_restricted() {
            hide_operand(call.slot(*index), Purpose::Pin);
        }
        let builder = Builder::before(call.inst());
        let load = |&(offset, ty): &(u64, Type)| {
            builder.load(ty, at(&builder, call.operand(*index), offset), aligned_at(alignment, offset as i64)).value()
        };
        scalars.iter().map(load).collect()
    };
    let replace = |(index, scalars): &(usize, Vec<(u64, Type)>)| Replacement {
        index: *index,
        types: scalars.iter().map(|&(_, ty)| ty).collect(),
    };
    let replacements: Vec<_> = plans.iter().map(replace).collect();
    let new = replace_parameters(context, function, &calls, &replacements, receive, pass);
    seal::mark(new);
    for (index, scalars) in plans {
        context.applied("PassedScalars", new, || {
            format!("byval parameter {index} is passed as the {} scalars that are read", scalars.len())
        });
    }
    Some(new)
}

/// The offsets and types of scalars that cover all reads of a parameter, if they are few and SROA can keep them in
/// registers.
fn scalars_used(parameter: Argument, target: &Target, analysis: &mut AccessAnalysis) -> Option<Vec<(u64, Type)>> {
    let ty = parameter.attributes().ty("byval")?;
    let size = target.layout.alloc_size(ty)?;
    let accesses = analysis.of(parameter.value());
    let is_stack = |space| {
        target.memory(space) == Some(Memory::Local) || (space == Space::GENERIC && target.features.has_generic_allocas)
    };
    let is_on_stack = parameter.space().is_some_and(is_stack);
    if accesses.escape.is_some()
        || accesses.observed
        || accesses.kept_in_memory
        || !accesses.calls.is_empty()
        || !is_on_stack
    {
        return None;
    }
    let is_promotable = |(pointer, _): &(Value, _)| match pointer.operator() {
        Some(Opcode::GetElementPtr) => target.layout.gep_constant(*pointer).is_some(),
        Some(Opcode::Select | Opcode::Phi) => pointer.uses().iter().all(|at| at.user.is(Opcode::Load)),
        other => matches!(other, None | Some(Opcode::AddrSpaceCast)),
    };
    accesses.pointers.iter().all(is_promotable).then_some(())?;

    let mut reads = Slices::default();
    for access in &accesses.list {
        let is_call = access.inst.as_call().is_some() && !Intrinsic::of(access.inst).is_some_and(Intrinsic::has_length);
        let Size::Exactly(bytes) = access.size else { return None };
        (access.is_plain() && !is_call).then_some(())?;
        for start in access.offsets.values(MOST_SCALARS)? {
            let start = u64::try_from(start).ok().filter(|start| start.saturating_add(bytes) <= size)?;
            if access.operation.reads && bytes > 0 {
                reads.0.entry(start..start + bytes).or_insert(access.inst.is(Opcode::Load).then(|| access.inst.ty()));
            }
        }
    }
    (reads.0.len() <= MOST_SCALARS * MOST_SCALARS).then_some(())?;
    reads.scalars(ty, target.layout, MOST_SCALARS)
}
