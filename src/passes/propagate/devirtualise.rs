//! Makes an indirect call direct, so that each of its targets can be specialised.
//!
//! The points-to analysis may know all the targets. Otherwise [the module's vtables](Vtables) give those of a virtual
//! call. Another module may have more, so the indirect call stays as the last arm, except under `closed-world`.
//! There the last arm traps, so that a program which breaks that promise does not run the wrong function.

use std::cell::LazyCell;

use crate::analysis::points_to::{Called, Solution};
use crate::analysis::{Vtables, can_copy};
use crate::cost::{Rewrite, Stance};
use crate::host::{Change, Context};
use crate::ir::{Builder, Call, Function, Slot};
use crate::rewrite::seal;
use crate::{Map, OrderedMap, OrderedSet};

/// A call with more targets than this is cheaper as it is, unless the last indirect call can go.
const MAX_TARGETS: usize = 4;
const MAX_TARGETS_IN_A_CLOSED_WORLD: usize = 16;
/// Marks a call that runs only if the known targets were not meant.
const TESTED: &str = "spacefold-tested";

pub struct Site {
    call: Call,
    targets: OrderedSet<Function>,
    others: Others,
}

/// What else a call can run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Others {
    None,
    PromisedNone,
    Unknown,
}

pub fn plan(context: &Context, solution: &Solution) -> Vec<Site> {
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
    let (vtables, is_closed) = (LazyCell::new(|| Vtables::of(context.module)), context.options.closed_world);
    let most = if is_closed { MAX_TARGETS_IN_A_CLOSED_WORLD } else { MAX_TARGETS };
    let site = |(call, targets): (Call, Option<OrderedSet<Function>>)| match targets {
        Some(targets) => Some(Site { call, targets, others: Others::None }),
        None if call.called_value().is_constant()
            || !call.is_plain()
            || call.attributes(Slot::Function).has(TESTED) =>
        {
            None
        }
        None => {
            let others =
                if is_closed && vtables.has_all_targets(call) { Others::PromisedNone } else { Others::Unknown };
            Some(Site { call, targets: vtables.targets(call, most)?, others })
        }
    };
    let mut copyable = Map::default();
    let suits = |Site { call, targets, .. }: &Site| {
        // The inliner may then copy a target.
        let fits = |&it: &Function| call.fits(it) && *copyable.entry(it).or_insert_with(|| can_copy(it));
        (1..=most).contains(&targets.len())
            && targets.iter().all(fits)
            && !call.has(Slot::Function, "noduplicate")
            && Stance::of(call.function(), Rewrite::Spaces) != Stance::Hold
    };
    sites.into_iter().filter_map(site).filter(suits).collect()
}

/// Says whether anything changed, which outdates the solution.
pub fn apply(context: &Context, mut plan: Vec<Site>) -> bool {
    plan.retain(|site| context.permits("DirectCall", site.call));
    for &Site { call, ref targets, others } in &plan {
        ["prof", "callees"].iter().for_each(|kind| call.remove_metadata(kind));
        for (position, &target) in (1..).zip(targets) {
            seal::mark(target);
            if position < targets.len() || others != Others::None { copy_for(call, target) } else { call }
                .set_callee(target);
        }
        context.changed(call.function(), Change::ControlFlow);
        context.applied("DirectCall", call, || match others {
            Others::Unknown => format!("virtual call first tests for {} known methods", targets.len()),
            _ => format!("indirect call can only run {} known functions", targets.len()),
        });
        match others {
            Others::None => {}
            Others::PromisedNone => {
                Builder::before(call.inst()).intrinsic("llvm.trap", &[], &[]);
                call.is_used().then(|| call.replace_uses_with(call.ty().poison()));
                call.erase();
            }
            Others::Unknown => call.attributes(Slot::Function).add(TESTED),
        }
    }
    !plan.is_empty()
}

/// Makes a copy of the call, which runs in its place when the pointer equals `target`.
fn copy_for(call: Call, target: Function) -> Call {
    let (builder, head) = (Builder::before(call.inst()), call.block());
    let space = call.called_value().space().expect("a pointer");
    let is_target = builder.same_address(call.called_value(), target.constant_in_space(space));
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
