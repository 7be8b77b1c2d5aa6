//! Makes the planned bodies, points each call at its own, and narrows them.

use super::remarks::{Finding, report};
use super::versions::Version;
use super::{scalar_loads, split_loads, unions};
use crate::analysis::can_copy;
use crate::analysis::points_to::SpaceSet;
use crate::cost::Model;
use crate::gpu::{GpuRef, Target, can_claim};
use crate::host::{Change, Context};
use crate::ir::{Argument, Function, Opcode, Space, Value};
use crate::rewrite::{Facts, Plan, Rest, can_change_signature, can_retype, private_copy, retype_parameters};
use crate::{Map, Set};

/// Versions of functions that are not `unfinished` are narrowed only to pass narrow parameters on.
pub fn apply(context: &Context, gpu: GpuRef, mut plan: Vec<Version>, unfinished: &Set<Function>) {
    let bodies: Vec<Function> = plan.iter_mut().map(|version| make_body(context, version)).collect();
    for (version, &body) in plan.iter().zip(&bodies) {
        for &(call, callee) in version.callees.iter().filter(|(call, callee)| call.callee() != Some(bodies[*callee])) {
            call.set_callee(bodies[callee]);
            context.changed(body, Change::Instructions);
        }
    }
    // Callees come first, so the casts that their narrowed parameters leave in a caller are folded in their turn.
    let mut model = Model::new(context);
    scalar_loads::guard(context, gpu, || {
        for (version, body) in plan.iter().zip(bodies).filter(|(version, _)| version.may_change) {
            let may_retype = !version.is_root && body.arguments().any(|it| it.space() == Some(Space::GENERIC));
            if may_retype || unfinished.contains(&version.original) {
                let facts = narrow(context, gpu, version, body, &mut model);
                may_retype.then(|| narrow_parameters(context, gpu, body, &facts));
            }
        }
    });
}

/// Copies the original if need be, and puts the version in terms of the copy's values.
fn make_body(context: &Context, version: &mut Version) -> Function {
    let original = version.original;
    if !version.is_copy {
        let why = "max-clones, max-growth or max-targets limits what is known of this function";
        version.is_over_budget.then(|| context.missed("OverBudget", original, || why.into()));
        return original;
    }
    let copy = private_copy(context, original);
    context.applied("ClonedFunction", copy, || {
        format!("copied {} for callers with other address spaces", original.name())
    });
    let values =
        |function: Function| function.arguments().map(Value::from).chain(function.instructions().map(Value::from));
    let copied: Map<Value, Value> = values(original).zip(values(copy)).collect();
    version.pointers.iter_mut().for_each(|(pointer, _)| *pointer = copied.get(pointer).copied().unwrap_or(*pointer));
    version.callees.iter_mut().for_each(|(call, _)| *call = copied[&call.value()].as_call().expect("a call"));
    copy
}

fn narrow(context: &Context, gpu: GpuRef, version: &Version, body: Function, model: &mut Model) -> Facts {
    let space = |spaces: SpaceSet| gpu.space(spaces.sole_memory(gpu.features()).filter(|&it| can_claim(context, it))?);
    let mut facts: Facts =
        version.pointers.iter().filter_map(|&(pointer, spaces)| Some((pointer, space(spaces)?))).collect();
    split_loads::run(context, body, &mut facts);
    unions::run(context, body, &version.pointers, &facts);
    let mut plan = Plan::of(context, body, &facts);
    plan.move_volatile();
    plan.price(context, version.is_exported, model);
    let left = plan.apply(context, Rest::Untouched);
    if context.wants_remarks() {
        let known: Map<Value, SpaceSet> = version.pointers.iter().copied().collect();
        for left in &left {
            let (spaces, cause) = (known.get(&left.pointer).copied().unwrap_or_default(), version.cause.as_ref());
            report(context, gpu, left, &Finding { spaces, cause, is_over_budget: version.is_over_budget });
        }
    }
    facts
}

/// Moves casts into the callers: a parameter that is only ever cast to the space that it is in is passed in that space.
/// A cast alone proves nothing, as it need not run.
fn narrow_parameters(context: &Context, gpu: GpuRef, function: Function, facts: &Facts) {
    let target = Target::of(context, function);
    let sole_space = |parameter: Argument| -> Option<Space> {
        let mut spaces =
            parameter.uses().into_iter().map(|at| at.user.is(Opcode::AddrSpaceCast).then(|| at.user.space()).flatten());
        let space = spaces.next()?.filter(|space| facts.get(&parameter.value()) == Some(space))?;
        let is_plain =
            parameter.space() == Some(Space::GENERIC) && can_retype(parameter) && gpu.memory(space).is_some();
        (is_plain && target.can_cast(Space::GENERIC, space) && spaces.all(|other| other == Some(space)))
            .then_some(space)
    };
    let spaces: Vec<_> =
        function.arguments().filter_map(|parameter| Some((parameter.index(), sole_space(parameter)?))).collect();
    let can_change = || {
        function.is_local()
            && function.uses_as_calls().is_some()
            && can_change_signature(function)
            && can_copy(function)
    };
    if spaces.is_empty() || !can_change() || !context.permits("NarrowedParameters", function) {
        return;
    }
    let casts: Vec<_> = spaces.iter().map(|&(index, _)| (index, function.argument(index).uses())).collect();
    let function = retype_parameters(context, function, &spaces);
    for (index, casts) in casts {
        let widened = casts[0].get().as_inst();
        casts.iter().filter_map(|at| at.inst()).for_each(|cast| cast.replace_with(function.argument(index).value()));
        widened.into_iter().filter(|widened| widened.is_dead()).for_each(|widened| widened.erase());
    }
    context.changed(function, Change::Instructions);
    context.applied("NarrowedParameters", function, || {
        format!("{} pointer parameters are passed in their own space", spaces.len())
    });
}
