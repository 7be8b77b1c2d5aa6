//! Takes the steps that a survey has found, in a trial.

use super::folds;
use super::guards::{hide_what_is_passed, hide_what_is_stored};
use super::survey::{Means, Object, Step, survey};
use crate::cost::growth::Growth;
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Slot};
use crate::rewrite::{access_on_each_path, hide_numbered_addresses, seal};
use crate::{OrderedSet, Set};

/// Tells our request to unroll a loop from a user's.
const UNROLLED: &str = "spacefold.unroll";

pub struct Trial {
    pub original: Function,
    pub copy: Function,
    /// The original's objects that the trial is to split.
    pub objects: Vec<Object>,
    pub inlined: Vec<Function>,
    pub is_done: bool,
    pub is_over_budget: bool,
    pub shows_too_much: bool,
}

impl Trial {
    /// Hides what the steps must not show LLVM, in the code that the copy has now.
    pub fn hide(&mut self, context: &Context) {
        let target = Target::of(context, self.copy);
        self.shows_too_much |= !hide_numbered_addresses(self.copy) || folds::may_go_wrong(&target);
        self.is_done |= self.shows_too_much;
        hide_what_is_stored(context, &target);
        context.changed(self.copy, Change::Instructions);
    }
}

impl Step {
    pub fn adds_code(&self) -> bool {
        matches!(self, Self::Inline(_) | Self::Unroll(_))
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Inline(_) => 0,
            Self::Unroll(_) => 1,
            Self::Branch(_) => 2,
            Self::Expand(_) => 3,
            Self::Select(_) => 4,
            Self::Slice(_) => 5,
            Self::Hoist(_) => 6,
        }
    }
}

/// Takes all the steps of the first kind that any object needs, and says whether those inline or unroll.
pub fn take_next(context: &Context, trial: &mut Trial, means: Means, growth: &mut Growth) -> bool {
    let mut steps =
        Vec::from_iter(survey(context, trial.copy, means).objects.into_iter().flat_map(|object| object.steps));
    let first = steps.iter().map(Step::rank).min().filter(|_| !has_marks(context, trial.copy));
    steps.retain(|step| Some(step.rank()) == first);
    let (target, mut seen) = (Target::of(context, trial.copy), Set::default());
    let calls = steps.iter().filter_map(|step| if let Step::Inline(call) = step { Some(*call) } else { None });
    let calls = Vec::from_iter(OrderedSet::from_iter(calls));
    let callees = OrderedSet::from_iter(calls.iter().filter_map(|call| call.callee()));
    if callees.into_iter().any(|callee| folds::may_go_wrong(&Target::of(context, callee))) {
        (trial.shows_too_much, trial.is_done) = (true, true);
        return false;
    }
    calls.iter().copied().for_each(seal::open);
    hide_what_is_passed(context, &calls, &target);
    for step in &steps {
        match *step {
            Step::Inline(call) if seen.insert(call.value()) => {
                let callee = call.callee().expect("a direct call");
                trial.is_over_budget |= !growth.charge_inlining(context, callee);
                if !trial.is_over_budget {
                    call.attributes(Slot::Function).add("alwaysinline");
                    trial.inlined.push(callee);
                }
            }
            Step::Unroll(cycle) if seen.insert(cycle.header.value()) => {
                let added = cycle.trip_count().unwrap_or(1).saturating_sub(1) * cycle.instruction_count();
                trial.is_over_budget |= !growth.charge_code(context, added as usize);
                if !trial.is_over_budget {
                    ["llvm.loop.unroll.full", UNROLLED].into_iter().for_each(|name| cycle.mark(name));
                }
            }
            Step::Branch(at) if seen.insert(at.user) => _ = access_on_each_path(at),
            Step::Expand(transfer) if seen.insert(transfer.call.value()) => transfer.expand_in_line(),
            Step::Select(ref index) => index.select(),
            // Another object's cut would outdate this one's copies.
            Step::Slice(ref slicing) if seen.insert(trial.copy.value()) => slicing.apply(),
            Step::Hoist(object) => {
                object.insert_before(trial.copy.entry().first_insertion_point().expect("a terminator"))
            }
            _ => {}
        }
    }
    trial.is_done = steps.is_empty() || trial.is_over_budget;
    context.changed(trial.copy, if steps.is_empty() { Change::Nothing } else { Change::ControlFlow });
    steps.iter().any(Step::adds_code)
}

/// Whether LLVM has left a loop or a call that we asked it to remove.
pub fn has_marks(context: &Context, function: Function) -> bool {
    let analyses = context.analyses(function);
    let is_header = |block| analyses.loop_around(block).filter(|it| it.header == block);
    function.blocks().filter_map(is_header).any(|it| it.has_mark(UNROLLED))
        || function.calls().any(|call: Call| call.attributes(Slot::Function).has("alwaysinline"))
}
