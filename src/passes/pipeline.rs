//! `spacefold`, and the stages that join LLVM's default pipelines: which passes run, in what order, and why.

use crate::host::{FunctionPipeline, ModulePipeline, Point, Registry, Stage};
use crate::target::Gpu;

pub struct Plan {
    /// Where the stage joins the default pipelines. A stage that joins any leaves all but GPU modules alone.
    pub points: &'static [Point],
    steps: &'static [Step],
}

enum Step {
    /// One of our passes, with the stage's options.
    Ours(&'static str),
    /// The same, with one more option.
    OursWith(&'static str, &'static str),
    /// Stock function passes, on the functions that ours have changed since the last clean-up.
    CleanUp(&'static str),
}

use Step::{CleanUp, Ours, OursWith};

/// Drops the stack objects and address arithmetic that a rewrite leaves dead or doubled.
const TIDY: Step = CleanUp("sroa,early-cse");

pub const WHOLE: Plan = Plan {
    points: &[],
    steps: &[
        Ours("spacefold-const-casts"),
        Ours("spacefold-load-casts"),
        Ours("spacefold-copies"),
        Ours("spacefold-forward"),
        TIDY,
        Ours("spacefold-propagate"),
        TIDY,
        Ours("spacefold-hidden-args"),
        Ours("spacefold-memmoves"),
        Ours("spacefold-kernel-calls"),
    ],
};

/// Before stock inference can misread a table of shared addresses. The rest of `spacefold-const-casts` waits:
/// scalar evolution cannot count a loop up to `tile + 256` once that offset is inside a cast.
pub const AT_START: Plan = Plan { points: &[Point::Start], steps: &[Ours("spacefold-cast-tables")] };

/// Before the inliner and LLVM's interprocedural passes, which do more for private functions. A table whose
/// address was kept in a local variable shows its readers only now.
pub const AT_SIMPLIFY: Plan =
    Plan { points: &[Point::Simplify], steps: &[Ours("spacefold-cast-tables"), Ours("spacefold-privatise")] };

/// After inlining, when the fewest calls are left, and before `amdgpu-attributor`, whose findings a rewrite could
/// falsify.
pub const AT_OPTIMIZE: Plan = Plan {
    points: &[Point::Optimize, Point::LinkStart],
    steps: &[
        Ours("spacefold-copies"),
        Ours("spacefold-forward-constants"),
        TIDY,
        OursWith("spacefold-propagate", "no-local"),
        Ours("spacefold-load-casts"),
        Ours("spacefold-const-casts"),
    ],
};

/// After the last pass that can change which hidden arguments are read, make a `memmove` or mark a call `tail`.
pub const AT_END: Plan = Plan {
    points: &[Point::Last, Point::LinkLast],
    steps: &[Ours("spacefold-hidden-args"), Ours("spacefold-memmoves"), Ours("spacefold-kernel-calls")],
};

/// A plan whose pipelines LLVM has parsed.
pub struct Steps {
    gpu_only: bool,
    steps: Vec<Built>,
    marked_for_link: Option<Vec<Built>>,
}

enum Built {
    Ours(ModulePipeline),
    CleanUp(FunctionPipeline),
}

impl Plan {
    pub fn build(&self, registry: &Registry, parameters: &str) -> Result<Steps, String> {
        let build = |step: &Step| match step {
            Ours(name) => registry.module_pipeline(&format!("{name}{parameters}")).map(Built::Ours),
            OursWith(name, option) => {
                let given = parameters.trim_matches(['<', '>']);
                registry.module_pipeline(&format!("{name}<{given};{option}>")).map(Built::Ours)
            }
            CleanUp(text) => registry.function_pipeline(text).map(Built::CleanUp),
        };
        let steps = self.steps.iter().map(build).collect::<Result<_, _>>()?;
        Ok(Steps { gpu_only: !self.points.is_empty(), steps, marked_for_link: None })
    }
}

impl Steps {
    /// Runs `other` instead on a module that clang has marked for link-time optimisation.
    pub fn if_marked_for_link(&mut self, other: Self) {
        self.marked_for_link = Some(other.steps);
    }

    pub fn run(&self, stage: &Stage) {
        if self.gpu_only && Gpu::of_triple(&stage.triple()).is_none() {
            return;
        }
        for step in self.marked_for_link.as_ref().filter(|_| stage.is_marked_for_link()).unwrap_or(&self.steps) {
            match step {
                Built::Ours(pipeline) => _ = stage.run(pipeline),
                Built::CleanUp(pipeline) => stage.clean_up(pipeline),
            }
        }
    }
}
