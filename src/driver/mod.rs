//! Builds the passes that LLVM asks for: by name, and at the places where they join its default pipelines.

mod registry;
mod schedule;

use std::ffi::CStr;

use crate::host::{self, Driver, Parser, Pass, Point, Run};
use crate::options::Options;
use registry::{PASSES, Unit};

host::export_plugin!(Spacefold, PASSES.len());

struct Spacefold;

impl Driver for Spacefold {
    fn row(&self, index: usize) -> Option<(&'static CStr, bool)> {
        PASSES.get(index).map(|row| (row.name, row.is_required))
    }

    fn parse(&self, parser: &Parser, text: &str, in_function: bool) -> Result<Option<Pass>, String> {
        let found = PASSES.iter().enumerate().find_map(|(index, row)| {
            let rest = text.strip_prefix(row.name.to_str().ok()?)?;
            let parameters = if rest.is_empty() { rest } else { rest.strip_prefix('<')?.strip_suffix('>')? };
            (!in_function || matches!(row.unit, Unit::Function(_))).then_some((index, parameters))
        });
        let Some((index, parameters)) = found else { return Ok(None) };
        let ambient = ambient_options()?;
        let mut options = ambient;
        options.apply(parameters).map_err(|error| format!("{text}: {error}"))?;
        build(parser, index, options, &ambient).map(Some)
    }

    fn extend(&self, parser: &Parser, point: Point, before_link: bool) -> Result<Option<Pass>, String> {
        let ambient = ambient_options()?;
        let joins = |row: &registry::Row| matches!(row.unit, Unit::Stage(phases) if phases.points.contains(&point));
        let Some(index) = PASSES.iter().position(joins).filter(|_| ambient.auto) else { return Ok(None) };
        let with = |before_link| build(parser, index, Options { before_link, ..ambient }, &ambient);
        let mut pass = with(before_link || ambient.before_link)?;
        // Where LLVM does not say that a link follows, clang's mark on the module does.
        if !cfg!(names_the_link_phase)
            && matches!(point, Point::Optimize | Point::Last)
            && let (Run::Stage(late), Run::Stage(early)) = (with(ambient.before_link)?.run, with(true)?.run)
        {
            pass.run =
                Run::Stage(Box::new(move |stage| if stage.is_marked_for_link() { early(stage) } else { late(stage) }));
        }
        Ok(Some(pass))
    }
}

/// The options that every pass starts from: the environment's, and over them the command line's.
fn ambient_options() -> Result<Options, String> {
    let mut options = Options::default();
    let environment = std::env::var_os("SPACEFOLD_OPTIONS").unwrap_or_default();
    options.apply(&environment.to_string_lossy()).map_err(|error| format!("SPACEFOLD_OPTIONS: {error}"))?;
    for list in host::command_line_options() {
        options.apply(&list).map_err(|error| format!("-spacefold-options: {error}"))?;
    }
    Ok(options)
}

fn build(parser: &Parser, index: usize, options: Options, ambient: &Options) -> Result<Pass, String> {
    let row = &PASSES[index];
    let waits = row.before_link.filter(|_| options.before_link);
    let run = match row.unit {
        Unit::Function(_) if waits.is_some() => Run::Function(|_, _| {}),
        Unit::Function(body) => Run::Function(body),
        Unit::Module(body) => Run::Module(waits.unwrap_or(body)),
        Unit::Mixed(build) => build(parser)?,
        Unit::Stage(phases) => phases.build(parser, &options.parameters(&[ambient]))?,
    };
    // It must parse back to the same options, with or without the ambient ones.
    let spelling = format!("{}{}", row.name.to_string_lossy(), options.parameters(&[&Options::default(), ambient]));
    Ok(Pass { index, options, spelling, run })
}
