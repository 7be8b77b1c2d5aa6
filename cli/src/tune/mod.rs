//! `spacefold tune`: lets the real back end judge a few variants of each kernel, and records the best.

mod file;
mod search;

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use spacefold_decisions::{Decisions, Unit as Record};
use xxhash_rust::xxh3::Xxh3;

use crate::inputs::{self, Failure};
use crate::names::{printable, short};
use crate::process::first_error;
use crate::program::{Program, Tools};
pub use file::File;
use search::Found;

#[derive(clap::Args)]
#[command(
    after_help = "Status: 0 on success, 1 if a kernel is still worse than stock, 2 if anything could not be tuned."
)]
pub struct Arguments {
    /// The decisions file. What it holds for other files and GPUs is kept
    #[arg(short, long, value_name = "FILE", default_value = "spacefold.toml")]
    output: PathBuf,
    /// Tune even what has not changed
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    inputs: inputs::Arguments,
}

enum Outcome {
    Unchanged,
    Tuned(Found),
    /// Clang cannot do a file of an nvcc build, for this reason.
    LeftToNvcc(String),
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let file = File::open_or_start(&arguments.output)?;
    let mut inputs = arguments.inputs.read(|_| {})?;
    let mut errors = std::mem::take(&mut inputs.errors);
    let fresh = Mutex::new(Vec::<Record>::new());
    let merged = |fresh: &[Record]| {
        let is_replaced = |old: &Record| fresh.iter().any(|new| (&new.file, &new.arch) == (&old.file, &old.arch));
        let others = file.decisions.units.iter().filter(|old| !is_replaced(old));
        Decisions::new(others.chain(fresh).cloned().collect())
    };
    let outcomes = inputs.each(|program| {
        let (records, outcome) = tune(program, &file, arguments.force, &inputs.tools)?;
        let mut fresh = fresh.lock().unwrap_or_else(PoisonError::into_inner);
        fresh.extend(records);
        // So an interrupted run loses only what it was working on.
        if !matches!(outcome, Outcome::Unchanged) {
            file.write(&merged(&fresh))?;
        }
        anyhow::Ok(outcome)
    })?;

    let (mut lines, mut is_losing, mut has_kernel) = (String::new(), false, false);
    for (program, outcome) in inputs.programs.iter().zip(outcomes) {
        let (unit, others) = (&program.units[0], program.units.len() - 1);
        let link = if others > 0 { format!(" and {others} linked with it") } else { String::new() };
        let place = format!("{}{link} ({})", unit.file, unit.arch);
        match outcome {
            Ok(outcome) => {
                lines += &format!("{place}: {}\n", outcome.describe());
                has_kernel |= !matches!(outcome, Outcome::Tuned(Found { kernels: 0, .. }));
                let Outcome::Tuned(Found { losing, .. }) = outcome else { continue };
                is_losing |= !losing.is_empty();
                losing
                    .iter()
                    .for_each(|name| crate::say(&format!("{place}: {} is still worse than stock", short(name))));
            }
            Err(error) => errors.extend(Failure::of(program, &error)),
        }
    }
    ensure!(has_kernel || !errors.is_empty(), "there is no kernel to tune");
    let fresh = fresh.into_inner().unwrap_or_else(PoisonError::into_inner);
    if !fresh.is_empty() {
        // A project's other GPUs may be tuned in another build directory, so only a file that is gone is forgotten.
        let mut decisions = merged(&fresh);
        decisions.units.retain(|unit| file.path.with_file_name(&unit.file).exists() || fresh.contains(unit));
        file.write(&decisions)?;
        lines += &format!("The decisions are in {}.\n", arguments.output.display());
    }
    crate::print(&printable(&lines))?;
    Failure::say_all(&errors);
    Ok(crate::status(!errors.is_empty(), is_losing))
}

fn tune(program: &Program, file: &File, force: bool, tools: &Tools) -> Result<(Vec<Record>, Outcome)> {
    let digest = digest(program, tools)?;
    let blank = program.units.iter().map(|unit| Record {
        file: file.name_of(&unit.path),
        arch: unit.arch.clone(),
        digest: digest.clone(),
        ..Record::default()
    });
    let blank: Vec<_> = blank.collect();
    let old = |new: &Record| {
        file.decisions.units.iter().find(|old| (&old.file, &old.arch, &old.digest) == (&new.file, &new.arch, &digest))
    };
    if let Some(records) = blank.iter().map(|new| old(new).cloned()).collect::<Option<_>>().filter(|_| !force) {
        return Ok((records, Outcome::Unchanged));
    }
    // The launcher finds this out for itself, and a later clang may do better.
    if program.units.iter().all(|unit| unit.is_left_to_nvcc()) {
        return Ok((blank, Outcome::LeftToNvcc("clang cannot compile it as nvcc would".to_owned())));
    }
    match search::run(program, &blank, tools) {
        Ok(mut found) => {
            // A failure is tried again.
            found.records.iter_mut().filter(|_| !found.losing.is_empty()).for_each(|record| record.digest.clear());
            Ok((found.records.clone(), Outcome::Tuned(found)))
        }
        Err(error) if program.units.iter().all(|unit| unit.is_of_nvcc_build()) && program.ptxas(tools).is_some() => {
            let records = blank.into_iter().map(|record| Record { nvcc: true, ..record }).collect();
            Ok((records, Outcome::LeftToNvcc(first_error(&error))))
        }
        Err(error) => Err(error),
    }
}

/// Of all that decides a program's code: its sources, flags and options, and the tools.
fn digest(program: &Program, tools: &Tools) -> Result<String> {
    let mut hasher = Xxh3::new();
    program.ptxas(tools).map(|ptxas| tools.toolchain.banner(&ptxas)).hash(&mut hasher);
    for unit in &program.units {
        let Some((compiler, plugin, inputs)) = unit.inputs()? else { continue };
        let banner = tools.toolchain.banner(compiler);
        (banner.lines().next(), std::fs::read(&plugin.path)?, inputs).hash(&mut hasher);
        (tools.toolchain.options(&unit.options), &unit.assembler.flags).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

impl Outcome {
    fn describe(&self) -> String {
        match self {
            Self::Unchanged => "unchanged".to_owned(),
            Self::LeftToNvcc(why) => format!("left to nvcc, as {why}"),
            Self::Tuned(found) if found.records.iter().any(|it| it.nvcc) => {
                "left to nvcc, which does better".to_owned()
            }
            Self::Tuned(Found { records, kernels, .. }) => {
                let decisions = || records.iter().flat_map(|record| &record.kernels);
                let pushed = decisions().filter(|it| !it.push.is_empty()).count();
                let held = decisions().filter(|it| !it.hold.is_empty()).count();
                let stock = decisions().filter(|it| it.stock).count();
                let plural = if *kernels == 1 { "" } else { "s" };
                format!("{kernels} kernel{plural}; {pushed} pushed further, {held} held back, {stock} left as stock")
            }
        }
    }
}
