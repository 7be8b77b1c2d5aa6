//! Makes the planned bodies, points each call at its own, and narrows them.

use super::remarks::{Finding, Reason, describe, report};
use super::versions::Versions;
use super::{scalar_loads, split_loads};
use crate::analysis::copyable::can_copy;
use crate::analysis::points_to::{Called, Cause, Marks, Solution};
use crate::host::{Change, Context};
use crate::ir::{Argument, Function, Opcode, Space, Value};
use crate::rewrite::narrow::{Facts, Rest, narrow_function};
use crate::rewrite::specialise::{can_change_signature, can_retype, private_copy, retype_parameters};
use crate::target::{Gpu, Target, can_claim};
use crate::{Map, Set};

struct Body<'a> {
    function: Function,
    instances: &'a [usize],
    /// From the original's values to this copy's. The original has none.
    copied: Map<Value, Value>,
    is_over_budget: bool,
    /// Why addresses from outside are not global, if anyone reads remarks.
    cause: Option<Reason>,
}

impl Body<'_> {
    fn translate(&self, original: Value) -> Value {
        self.copied.get(&original).copied().unwrap_or(original)
    }
}

/// Bodies of functions that are not `unfinished` are narrowed only to pass narrow parameters on.
pub fn rewrite(context: &Context, gpu: Gpu, solution: &Solution, plan: &[Versions], unfinished: &Set<Function>) {
    let over_budget: Set<Function> = solution.over_budget.iter().copied().collect();
    for &function in &solution.coarse {
        context.missed("OverBudget", function, || "max-offsets limits what is known of this function".into());
    }
    let mut bodies = Vec::new();
    let mut body_of = vec![0; solution.instances.len()];
    for versions in plan {
        let is_over_budget = versions.is_over_budget || over_budget.contains(&versions.function);
        if is_over_budget {
            context.missed("OverBudget", versions.function, || {
                "max-clones, max-growth or max-targets limits what is known of this function".into()
            });
        }
        for (position, instances) in versions.bodies.iter().enumerate() {
            let (function, copied) =
                if position == 0 { (versions.function, Map::default()) } else { copy(context, versions.function) };
            instances.iter().for_each(|&id| body_of[id] = bodies.len());
            let cause =
                instances.iter().find_map(|&id| solution.instances[id].cause).filter(|_| context.wants_remarks());
            bodies.push(Body { function, instances, copied, is_over_budget, cause: cause.map(describe) });
        }
    }
    for body in &bodies {
        let instance = &solution.instances[body.instances[0]];
        for (call, called) in instance.calls().zip(&instance.called) {
            let (Called::Direct(callee), Some(call)) = (called, body.translate(call.value()).as_call()) else {
                continue;
            };
            if call.callee() != Some(bodies[body_of[*callee]].function) {
                call.set_callee(bodies[body_of[*callee]].function);
                context.changed(body.function, Change::Instructions);
            }
        }
    }
    // Callees come first, so the casts that their narrowed parameters leave in a caller are folded in their turn.
    scalar_loads::guard(context, gpu, || {
        for body in bodies.into_iter().filter(|body| solution.instances[body.instances[0]].may_change) {
            let may_retype = body.instances.iter().all(|&id| !solution.instances[id].is_root)
                && body.function.arguments().any(|parameter| parameter.space() == Some(Gpu::GENERIC));
            if !may_retype && !unfinished.contains(&solution.instances[body.instances[0]].function) {
                continue;
            }
            let facts = narrow(context, gpu, solution, &body);
            if may_retype {
                narrow_parameters(context, gpu, body.function, &facts);
            }
        }
    });
}

fn copy(context: &Context, original: Function) -> (Function, Map<Value, Value>) {
    let copy = private_copy(context, original);
    context.applied("ClonedFunction", copy, || {
        format!("copied {} for callers with other address spaces", original.name())
    });
    let values =
        |function: Function| function.arguments().map(Value::from).chain(function.instructions().map(Value::from));
    (copy, values(original).zip(values(copy)).collect())
}

fn narrow(context: &Context, gpu: Gpu, solution: &Solution, body: &Body) -> Facts {
    let instances = || body.instances.iter().map(|&id| &solution.instances[id]);
    let mut pointers: Vec<(Value, Marks)> = solution.instances[body.instances[0]].pointers().collect();
    for instance in instances().skip(1) {
        pointers.iter_mut().zip(instance.pointers()).for_each(|(joined, (_, marks))| joined.1 |= marks);
    }
    let pointers = pointers.into_iter().map(|(pointer, marks)| (body.translate(pointer), marks));
    let space = |marks: Marks| gpu.space(marks.sole_memory(gpu).filter(|&memory| can_claim(context, memory))?);
    let facts: Facts = pointers.clone().filter_map(|(pointer, marks)| Some((pointer, space(marks)?))).collect();
    split_loads::run(context, body.function, &facts);
    let is_exported = instances().any(|it| matches!(it.cause, Some(Cause::UnknownCaller(root)) if !root.is_local()));
    let left =
        narrow_function(context, body.function, &facts, if is_exported { Rest::Exported } else { Rest::Untouched });

    if context.wants_remarks() {
        let marks: Map<Value, Marks> = pointers.collect();
        for left in &left {
            let marks = marks.get(&left.pointer).copied().unwrap_or_default();
            report(
                context,
                gpu,
                left,
                &Finding { marks, cause: body.cause.as_ref(), is_over_budget: body.is_over_budget },
            );
        }
    }
    facts
}

/// Moves casts into the callers: a parameter that is only ever cast to the space that it is in is passed in that space.
/// A cast alone proves nothing, as it need not run.
fn narrow_parameters(context: &Context, gpu: Gpu, function: Function, facts: &Facts) {
    let target = Target::of(context, function);
    let sole_space = |parameter: Argument| -> Option<Space> {
        let mut spaces =
            parameter.uses().into_iter().map(|at| at.user.is(Opcode::AddrSpaceCast).then(|| at.user.space()).flatten());
        let space = spaces.next()?.filter(|space| facts.get(&parameter.value()) == Some(space))?;
        let is_plain = parameter.space() == Some(Gpu::GENERIC) && can_retype(parameter) && gpu.memory(space).is_some();
        (is_plain && target.can_cast(Gpu::GENERIC, space) && spaces.all(|other| other == Some(space))).then_some(space)
    };
    let spaces: Vec<_> =
        function.arguments().filter_map(|parameter| Some((parameter.index(), sole_space(parameter)?))).collect();
    let can_change = || can_change_signature(function) && can_copy(function);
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
