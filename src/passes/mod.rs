//! The passes, one module each, and the table that names them.

mod cast_tables;
mod const_casts;
mod copies;
mod forward;
mod global_tables;
mod hidden_args;
mod infer;
mod kernel_calls;
mod load_casts;
mod memmoves;
mod print_accesses;
mod privatise;
mod propagate;
mod schedule;

use std::ffi::CStr;

use crate::host::{Context, Point, Registry};
use crate::ir::Function;
use crate::options::Options;
use schedule::{Plan, Steps};

pub struct Pass {
    pub c_name: &'static CStr,
    kind: Kind,
    /// What runs in its place under `before-link`.
    before_link: Option<fn(&Context)>,
}

enum Kind {
    Function(fn(&Context, Function)),
    Module(fn(&Context)),
    /// Runs other passes.
    Stage(&'static Plan),
}

/// A pass that is safe anywhere.
const fn fold(c_name: &'static CStr, kind: Kind) -> Pass {
    Pass { c_name, kind, before_link: None }
}

/// A pass that [claims](schedule), and so waits for a link that is known to follow.
const fn claim(c_name: &'static CStr, kind: Kind) -> Pass {
    Pass { c_name, kind, before_link: Some(|_| {}) }
}

const fn stage(c_name: &'static CStr, plan: &'static Plan) -> Pass {
    fold(c_name, Kind::Stage(plan))
}

pub const PASSES: &[Pass] = &[
    stage(c"spacefold", &schedule::WHOLE),
    fold(c"spacefold-const-casts", Kind::Module(const_casts::run)),
    fold(c"spacefold-cast-tables", Kind::Module(cast_tables::run)),
    fold(c"spacefold-global-tables", Kind::Module(global_tables::run)),
    fold(c"spacefold-load-casts", Kind::Function(load_casts::run)),
    fold(c"spacefold-copies", Kind::Module(copies::run)),
    fold(c"spacefold-forward", Kind::Module(forward::run)),
    fold(c"spacefold-forward-constants", Kind::Module(forward::run_for_constants)),
    claim(c"spacefold-infer", Kind::Function(infer::run)),
    claim(c"spacefold-privatise", Kind::Module(privatise::run)),
    Pass { before_link: Some(propagate::wait_for_link), ..claim(c"spacefold-propagate", Kind::Module(propagate::run)) },
    claim(c"spacefold-hidden-args", Kind::Module(hidden_args::run)),
    fold(c"spacefold-memmoves", Kind::Module(memmoves::run)),
    fold(c"spacefold-kernel-calls", Kind::Module(kernel_calls::run)),
    fold(c"print<spacefold-accesses>", Kind::Module(print_accesses::run)),
    stage(c"spacefold-at-start", &schedule::AT_START),
    stage(c"spacefold-at-simplify", &schedule::AT_SIMPLIFY),
    stage(c"spacefold-at-optimize", &schedule::AT_OPTIMIZE),
    stage(c"spacefold-at-end", &schedule::AT_END),
    stage(c"spacefold-at-link-end", &schedule::AT_LINK_END),
];

impl Pass {
    pub fn name(&self) -> &'static str {
        self.c_name.to_str().unwrap_or_default()
    }

    /// Whether bisection must run it, because it or one of its steps repairs what the others may have exposed.
    pub fn is_required(&self) -> bool {
        matches!(
            self.name(),
            "spacefold-memmoves" | "spacefold-kernel-calls" | "spacefold-at-end" | "spacefold-at-link-end"
        )
    }
}

/// A pass with its options, in a pipeline.
pub struct Instance {
    /// The row of [`PASSES`].
    pub index: usize,
    pub options: Options,
    /// The text that parses to this instance.
    pub spelling: String,
    pub body: Body,
}

pub enum Body {
    Function(fn(&Context, Function)),
    Module(fn(&Context)),
    Stage(Steps),
    /// Reports an error when it runs, as nothing can be reported while a default pipeline is built.
    Failing(String),
}

/// Reads the options that were given outside the pipeline's text.
type Ambient = fn() -> Result<Options, String>;

impl Instance {
    fn new(registry: &Registry, index: usize, options: Options, ambient: &Options) -> Result<Self, String> {
        let pass = &PASSES[index];
        let waits = pass.before_link.filter(|_| options.before_link);
        let body = match pass.kind {
            Kind::Function(_) if waits.is_some() => Body::Function(|_, _| {}),
            Kind::Function(body) => Body::Function(body),
            Kind::Module(body) => Body::Module(waits.unwrap_or(body)),
            Kind::Stage(plan) => Body::Stage(plan.build(registry, &options.parameters(&[ambient]).to_string())?),
        };
        // It must parse back to the same options, with or without the ambient ones.
        let spelling = format!("{}{}", pass.name(), options.parameters(&[&Options::default(), ambient]));
        Ok(Self { index, options, spelling, body })
    }

    pub fn failing(message: String) -> Self {
        Self { index: 0, options: Options::default(), spelling: PASSES[0].name().into(), body: Body::Failing(message) }
    }
}

/// Builds the pass that `text` names, such as `spacefold-infer<volatile>`. Any other pass is `None`.
pub fn parse(registry: &Registry, text: &str, in_function: bool, ambient: Ambient) -> Result<Option<Instance>, String> {
    let found = PASSES.iter().enumerate().find_map(|(index, pass)| {
        let rest = text.strip_prefix(pass.name())?;
        let parameters = if rest.is_empty() { rest } else { rest.strip_prefix('<')?.strip_suffix('>')? };
        (!in_function || matches!(pass.kind, Kind::Function(_))).then_some((index, parameters))
    });
    let Some((index, parameters)) = found else { return Ok(None) };
    let ambient = ambient()?;
    let mut options = ambient.clone();
    options.apply(parameters).map_err(|error| format!("{text}: {error}"))?;
    Instance::new(registry, index, options, &ambient).map(Some)
}

/// Builds the stage that joins a default pipeline at `point`.
pub fn extend(
    registry: &Registry,
    point: Point,
    before_link: bool,
    ambient: Ambient,
) -> Result<Option<Instance>, String> {
    let ambient = ambient()?;
    let joins = |pass: &Pass| matches!(pass.kind, Kind::Stage(plan) if plan.points.contains(&point));
    let Some(index) = PASSES.iter().position(joins).filter(|_| ambient.auto) else { return Ok(None) };
    let early = Options { before_link: true, ..ambient.clone() };
    let mut instance = Instance::new(registry, index, if before_link { &early } else { &ambient }.clone(), &ambient)?;
    // LLVM 19 does not tell a plugin that a link follows.
    if let (Kind::Stage(plan), Body::Stage(steps)) = (&PASSES[index].kind, &mut instance.body)
        && cfg!(feature = "llvm19")
        && matches!(point, Point::Optimize | Point::Last)
    {
        steps.if_marked_for_link(plan.build(registry, &early.parameters(&[&ambient]).to_string())?);
    }
    Ok(Some(instance))
}
