//! The one schedule: which passes run in which phase, and where in LLVM's pipelines each phase lies.
//!
//! A *fold* keeps the IR's meaning by LLVM's own rules, so it is safe anywhere. A *claim* tells LLVM something that it
//! does not know it must keep true, such as the space of the object behind a generic pointer. So claims are made last,
//! and never before a link. A plugin cannot tell whether more passes follow its pipeline, so each claim is also made
//! to survive them: see [`pin`](crate::rewrite::pin) and [`seal`](crate::rewrite::seal).

use crate::gpu;
use crate::host::{FunctionPipeline, ModulePipeline, Parser, Point, Run, Stage};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Phase {
    /// Sees the code as the front end made it.
    Decide,
    /// Repairs what stock passes would misread.
    Prepare,
    /// Sees what the first SROA has made.
    Note,
    Fold,
    /// Repairs what stock passes have made since, and claims. It waits for the link, if one follows.
    Claim,
    /// Leaves nothing that the back end gets wrong.
    Legalise,
    /// Says what is left, and changes nothing.
    Explain,
}

enum Step {
    /// One of our passes, with the stage's options.
    Ours(&'static str),
    /// The same, in a default pipeline with an option that skips what stock passes do there.
    OursSparing(&'static str, &'static str),
    /// One pass under the name `spacefold`, and a cheaper one in a default pipeline.
    OursOr(&'static str, &'static str),
    /// The same as `Ours`, but not on a GPU that would then lose copies, whose addresses the pass shows to LLVM.
    OursShowingSpaces(&'static str),
    /// Function passes, on the functions that ours have changed since the last clean-up.
    CleanUp(&'static str),
}

use Phase::{Claim, Decide, Explain, Fold, Legalise, Note, Prepare};
use Step::{CleanUp, Ours, OursOr, OursShowingSpaces, OursSparing};

const SCHEDULE: &[(Phase, Step)] = &[
    (Decide, Ours("spacefold-decisions")),
    (Decide, Ours("spacefold-relaxed-atomics")),
    (Decide, Ours("spacefold-label-records")),
    (Prepare, Ours("spacefold-cluster-maps")),
    (Prepare, Ours("spacefold-cast-tables")),
    (Note, Ours("spacefold-label-fields")),
    // Before `copies` reads a table in its own space.
    (Fold, Ours("spacefold-global-tables")),
    (Fold, Ours("spacefold-load-casts")),
    (Fold, Ours("spacefold-note-loads")),
    (Fold, Ours("spacefold-copies")),
    (Fold, OursOr("spacefold-forward", "spacefold-forward-constants")),
    // Not earlier: scalar evolution cannot count a loop up to `tile + 256` once that offset is inside a cast.
    (Fold, OursShowingSpaces("spacefold-const-casts")),
    // Drops the stack objects and address arithmetic that a rewrite leaves dead or doubled.
    (Fold, CleanUp("sroa,early-cse,spacefold-fences")),
    (Fold, Ours("spacefold-hold-loads")),
    // Before the unroller marks the loops that it has unrolled in part, as a user marks those to leave alone.
    (Fold, Ours("spacefold-registers")),
    // SimplifyCFG makes a table of a choice among addresses.
    (Claim, Ours("spacefold-cast-tables")),
    (Claim, OursSparing("spacefold-propagate", "no-local")),
    // It claims nothing, but in a link SROA may yet remove the copies.
    (Claim, Ours("spacefold-wide-copies")),
    (Claim, Ours("spacefold-read-only")),
    (Claim, Ours("spacefold-records")),
    (Claim, CleanUp("spacefold-fences")),
    // It claims nothing, but SimplifyCFG would make selects of the paths, and those hold all their values at once.
    (Claim, Ours("spacefold-merge-stores")),
    // It claims nothing, and runs before a link too. It must see each object in the function that made it.
    (Claim, Ours("spacefold-pad-stack")),
    (Claim, Ours("spacefold-frames")),
    (Claim, Ours("spacefold-hidden-args")),
    // It claims nothing, but its assembly would keep dead code alive in a link.
    (Claim, Ours("spacefold-unsink")),
    (Claim, Ours("spacefold-recompute")),
    (Legalise, Ours("spacefold-memmoves")),
    (Legalise, Ours("spacefold-kernel-calls")),
    // It needs the calls that the last step has unmarked.
    (Legalise, Ours("spacefold-register-gaps")),
    (Explain, Ours("spacefold-explain")),
];

/// Some phases, run as one pass.
pub struct Phases {
    /// Where it joins the default pipelines. One that joins any leaves all but GPU modules alone.
    pub points: &'static [Point],
    phases: &'static [Phase],
}

pub const WHOLE: Phases = Phases { points: &[], phases: &[Prepare, Fold, Claim, Legalise] };

/// Before stock inference can misread a table of shared addresses, and before AMDGPU's link lays out shared memory.
pub const AT_START: Phases = Phases { points: &[Point::Start, Point::LinkStart], phases: &[Decide, Prepare] };

/// A table whose address was kept in a local variable shows its readers only now.
pub const AT_SIMPLIFY: Phases = Phases { points: &[Point::Simplify], phases: &[Prepare, Note] };

/// After inlining, when the fewest calls are left, and before the loop passes, which gain from the folds.
pub const AT_OPTIMIZE: Phases = Phases { points: &[Point::Optimize], phases: &[Fold] };

pub const AT_END: Phases = Phases { points: &[Point::Last], phases: &[Claim, Legalise, Explain] };

/// A full link has no place for a module pass between its inliner and its end.
pub const AT_LINK_END: Phases = Phases { points: &[Point::LinkLast], phases: &[Fold, Claim, Legalise, Explain] };

/// A step whose pipeline LLVM has parsed.
enum Built {
    Ours(ModulePipeline),
    OursShowingSpaces(ModulePipeline),
    CleanUp(FunctionPipeline),
}

impl Phases {
    /// `parameters` spell the stage's options. A pass that claims does nothing under `before-link`.
    pub fn build(&self, parser: &Parser, parameters: &str) -> Result<Run, String> {
        let is_default = !self.points.is_empty();
        let ours = |name: &str| parser.module_pipeline(&format!("{name}{parameters}"));
        let build = |step: &Step| match *step {
            OursSparing(name, option) if is_default => {
                let given = parameters.trim_matches(['<', '>']);
                parser.module_pipeline(&format!("{name}<{given};{option}>")).map(Built::Ours)
            }
            OursOr(_, name) if is_default => ours(name).map(Built::Ours),
            Ours(name) | OursSparing(name, _) | OursOr(name, _) => ours(name).map(Built::Ours),
            OursShowingSpaces(name) => ours(name).map(Built::OursShowingSpaces),
            CleanUp(text) => parser.function_pipeline(text).map(Built::CleanUp),
        };
        let steps = SCHEDULE.iter().filter(|(phase, _)| self.phases.contains(phase)).map(|(_, step)| build(step));
        let steps: Vec<Built> = steps.collect::<Result<_, _>>()?;
        Ok(Run::Stage(Box::new(move |stage| run(stage, &steps, is_default))))
    }
}

fn run(stage: &Stage, steps: &[Built], is_default: bool) {
    let gpu = gpu::named(&stage.architecture());
    for step in steps.iter().filter(|_| gpu.exists() || !is_default) {
        match step {
            Built::OursShowingSpaces(_) if gpu.features().drops_moves_between_spaces => {}
            Built::Ours(pipeline) | Built::OursShowingSpaces(pipeline) => stage.run(pipeline),
            Built::CleanUp(pipeline) => stage.clean_up(pipeline),
        }
    }
}
