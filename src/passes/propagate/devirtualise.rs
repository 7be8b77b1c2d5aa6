//! Makes an indirect call direct where all its targets are known, so that each can be specialised.

use crate::analysis::can_copy;
use crate::analysis::points_to::{Called, Solution};
use crate::host::{Change, Context};
use crate::ir::{Builder, Call, Function, Slot};
use crate::rewrite::seal;
use crate::{Map, OrderedMap, OrderedSet};

/// A call with more targets than this is cheaper as it is.
const MAX_TARGETS: usize = 4;

/// The calls to make direct, each with its targets.
pub fn plan(solution: &Solution) -> Vec<(Call, OrderedSet<Function>)> {
    // `None` once any context may call something else.
    let mut sites: OrderedMap<Call, Option<OrderedSet<Function>>> = OrderedMap::default();
    for solved in solution.contexts.iter().filter(|solved| solved.may_change()) {
        for &(call, ref called) in &solved.calls {
            match called {
                Called::Direct(_) => {}
                Called::Unknown => _ = sites.insert(call, None),
                Called::Indirect(callees) => {
                    if let Some(targets) = sites.entry(call).or_insert_with(|| Some(OrderedSet::default())) {
                        targets.extend(callees);
                    }
                }
            }
        }
    }
    let mut copyable = Map::default();
    let suits = |(call, targets): &(Call, OrderedSet<Function>)| {
        // The inliner may then copy a target.
        let fits =
            |&it: &Function| it.ty() == call.called_value().ty() && *copyable.entry(it).or_insert_with(|| can_copy(it));
        (1..=MAX_TARGETS).contains(&targets.len())
            && targets.iter().all(fits)
            && !call.has(Slot::Function, "noduplicate")
    };
    sites.into_iter().filter_map(|(call, targets)| Some((call, targets?))).filter(suits).collect()
}

/// Says whether anything changed, which outdates the solution.
pub fn apply(context: &Context, mut plan: Vec<(Call, OrderedSet<Function>)>) -> bool {
    plan.retain(|(call, _)| context.permits("DirectCall", *call));
    for &(call, ref targets) in &plan {
        ["prof", "callees"].iter().for_each(|kind| call.remove_metadata(kind));
        for (position, &target) in (1..).zip(targets) {
            seal::mark(target);
            if position < targets.len() { copy_for(call, target) } else { call }.set_callee(target);
        }
        context.changed(call.function(), if targets.len() > 1 { Change::ControlFlow } else { Change::Instructions });
        context.applied("DirectCall", call, || format!("indirect call can only run {} known functions", targets.len()));
    }
    !plan.is_empty()
}

/// Makes a copy of the call, which runs in its place when the pointer equals `target`.
fn copy_for(call: Call, target: Function) -> Call {
    let (builder, head) = (Builder::before(call.inst()), call.block());
    let is_target = builder.same_address(call.called_value(), target.value());
    let end = call.split_block("call.end");
    let arms = ["call.direct", "call.indirect"].map(|name| builder.block(name, end));
    builder.move_to(head);
    builder.branch(is_target, arms[0], arms[1]);
    for arm in arms {
        builder.move_to(arm);
        builder.jump(end);
    }
    let copy = call.duplicate_before(arms[0].terminator(), call.ty());
    call.insert_before(arms[1].terminator());
    if call.is_used() {
        let phi = Builder::phi(end, &[(call.ty().poison(), arms[1]), (copy.value(), arms[0])]);
        call.replace_uses_with(phi.value());
        phi.set_operand(0, call.value());
    }
    copy.as_call().expect("a call")
}
