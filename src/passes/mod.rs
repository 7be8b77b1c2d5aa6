//! The passes, one module each, and the table that names them.

mod cast_tables;
mod const_casts;
mod copies;
mod forward;
mod hidden_args;
mod infer;
mod kernel_calls;
mod load_casts;
mod memmoves;
mod pipeline;
mod print_accesses;
mod privatise;
mod propagate;

use std::ffi::CStr;

use crate::host::{Context, Point, Registry};
use crate::ir::Function;
use crate::options::Options;
use pipeline::{Plan, Steps};

pub struct Pass {
    pub c_name: &'static CStr,
    kind: Kind,
}

enum Kind {
    Function(fn(&Context, Function)),
    Module(fn(&Context)),
    /// Runs other passes.
    Stage(&'static Plan),
}

pub const PASSES: &[Pass] = &[
    Pass { c_name: c"spacefold", kind: Kind::Stage(&pipeline::WHOLE) },
    Pass { c_name: c"spacefold-const-casts", kind: Kind::Module(const_casts::run) },
    Pass { c_name: c"spacefold-cast-tables", kind: Kind::Module(cast_tables::run) },
    Pass { c_name: c"spacefold-load-casts", kind: Kind::Function(load_casts::run) },
    Pass { c_name: c"spacefold-copies", kind: Kind::Module(copies::run) },
    Pass { c_name: c"spacefold-infer", kind: Kind::Function(infer::run) },
    Pass { c_name: c"spacefold-privatise", kind: Kind::Module(privatise::run) },
    Pass { c_name: c"spacefold-propagate", kind: Kind::Module(propagate::run) },
    Pass { c_name: c"spacefold-forward", kind: Kind::Module(forward::run) },
    Pass { c_name: c"spacefold-forward-constants", kind: Kind::Module(forward::run_for_constants) },
    Pass { c_name: c"spacefold-hidden-args", kind: Kind::Module(hidden_args::run) },
    Pass { c_name: c"spacefold-memmoves", kind: Kind::Module(memmoves::run) },
    Pass { c_name: c"spacefold-kernel-calls", kind: Kind::Module(kernel_calls::run) },
    Pass { c_name: c"print<spacefold-accesses>", kind: Kind::Module(print_accesses::run) },
    Pass { c_name: c"spacefold-at-start", kind: Kind::Stage(&pipeline::AT_START) },
    Pass { c_name: c"spacefold-at-simplify", kind: Kind::Stage(&pipeline::AT_SIMPLIFY) },
    Pass { c_name: c"spacefold-at-optimize", kind: Kind::Stage(&pipeline::AT_OPTIMIZE) },
    Pass { c_name: c"spacefold-at-end", kind: Kind::Stage(&pipeline::AT_END) },
];

impl Pass {
    pub fn name(&self) -> &'static str {
        self.c_name.to_str().unwrap_or_default()
    }

    /// Whether bisection must run it, because it or one of its steps mends what the others may have exposed.
    pub fn is_required(&self) -> bool {
        matches!(self.name(), "spacefold-memmoves" | "spacefold-kernel-calls" | "spacefold-at-end")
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
        let body = match pass.kind {
            Kind::Function(body) => Body::Function(body),
            Kind::Module(body) => Body::Module(body),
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
    let joins = |pass: &Pass| match pass.kind {
        // The linker may still choose another module's body for a callee, so the rest of the last stage is the link's.
        _ if before_link && point == Point::Last => pass.name() == "spacefold-memmoves",
        Kind::Stage(plan) => plan.points.contains(&point),
        _ => false,
    };
    let Some(index) = PASSES.iter().position(joins).filter(|_| ambient.auto) else { return Ok(None) };
    // Other modules are still to be linked in, so the world is not closed yet.
    let early = Options { closed_world: false, before_link: true, ..ambient.clone() };
    let mut instance = Instance::new(registry, index, if before_link { &early } else { &ambient }.clone(), &ambient)?;
    // LLVM 19 does not tell a plugin that a link follows.
    if let (Kind::Stage(plan), Body::Stage(steps)) = (&PASSES[index].kind, &mut instance.body)
        && cfg!(feature = "llvm19")
        && matches!(point, Point::Simplify | Point::Optimize)
    {
        let early = Options { before_link: true, ..ambient.clone() };
        steps.if_marked_for_link(plan.build(registry, &early.parameters(&[&ambient]).to_string())?);
    }
    Ok(Some(instance))
}
