//! Makes an indirect call direct where all its targets are known, so that each can be specialised.

use crate::analysis::copyable::can_copy;
use crate::analysis::points_to::{Called, Solution};
use crate::host::{Change, Context};
use crate::ir::{Call, Function};
use crate::rewrite::seal;
use crate::{Map, OrderedMap, OrderedSet};

/// A call with more targets than this is cheaper as it is.
const MAX_TARGETS: usize = 4;

/// Says whether anything changed, which outdates the solution.
pub fn run(context: &Context, solution: &Solution) -> bool {
    // `None` once any instance may call something else.
    let mut sites: OrderedMap<Call, Option<OrderedSet<Function>>> = OrderedMap::default();
    for instance in solution.instances.iter().filter(|instance| instance.may_change) {
        for (call, called) in instance.calls().zip(&instance.called) {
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
    let (mut changed, mut copyable) = (false, Map::default());
    for (call, targets) in sites {
        let Some(targets) = targets.filter(|targets| (1..=MAX_TARGETS).contains(&targets.len())) else { continue };
        // The inliner may then copy a target.
        let suits = |&target: &Function| {
            target.ty() == call.called_value().ty() && *copyable.entry(target).or_insert_with(|| can_copy(target))
        };
        if !targets.iter().all(suits) || call.cannot_be_duplicated() || !context.permits("DirectCall", call) {
            continue;
        }
        for (position, &target) in targets.iter().enumerate() {
            seal::mark(target);
            call.promote(target, position + 1 < targets.len());
        }
        context.changed(call.function(), if targets.len() > 1 { Change::ControlFlow } else { Change::Instructions });
        context.applied("DirectCall", call, || format!("indirect call can only run {} known functions", targets.len()));
        changed = true;
    }
    changed
}
