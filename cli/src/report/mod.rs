//! `spacefold report`: builds each program with and without the plugin, and compares the kernels.

mod advice;
mod limits;
pub mod measure;
mod remaining;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::inputs::{self, Failure};
use crate::program::Build;
use crate::verdict::{self, Verdict};
use crate::{names, toolchain, tune};
use limits::{Excess, Limits};
use measure::Measured;

#[derive(clap::Args)]
#[command(after_help = "Status: 0 on success, 1 if a kernel fails a gate, 2 if anything could not be measured.")]
pub struct Arguments {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Measure with the file that `spacefold tune` wrote [default: the build's own]
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    /// Add nvcc's figures for each CUDA kernel
    #[arg(long)]
    vs_nvcc: bool,
    /// The nvcc to compare with [default: the one beside ptxas, or else on PATH]
    #[arg(long, value_name = "PATH", requires = "vs_nvcc")]
    nvcc: Option<PathBuf>,
    #[command(flatten)]
    inputs: inputs::Arguments,
    #[command(flatten)]
    limits: Limits,
}

/// What `--json` prints. `docs/report.md` describes each field.
#[derive(Serialize)]
struct Report {
    summary: Summary,
    units: Vec<Measured>,
    over_limit: Vec<Excess>,
    errors: Vec<Failure>,
}

/// Counts of kernels.
#[derive(Serialize)]
struct Summary {
    kernels: usize,
    worse: usize,
    mixed: usize,
    better: usize,
    same: usize,
    /// Those that `--no-worse` fails.
    losing: usize,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let decisions = arguments.decisions.as_deref().map(tune::File::open).transpose()?;
    let nvcc = arguments.nvcc.as_deref().map(toolchain::program).transpose()?;
    let mut inputs = arguments.inputs.read(|unit| {
        if unit.is_of_nvcc_build() && decisions.as_ref().is_some_and(|file| file.leaves_to_nvcc(&unit.path)) {
            unit.leave_to_nvcc("the decisions file says so");
        }
    })?;
    let decisions = decisions.as_ref().map(|file| file.path.as_path());
    let reference = arguments.vs_nvcc.then_some(Build::Nvcc(nvcc.as_deref()));

    let (mut units, mut over_limit, mut errors) = (Vec::new(), Vec::new(), std::mem::take(&mut inputs.errors));
    let results = inputs.each(|program| measure::measure(program, &inputs.tools, decisions, reference))?;
    for (program, measured) in inputs.programs.iter().zip(results) {
        match measured {
            Ok(measured) => units.extend(measured),
            Err(error) => errors.extend(Failure::of(program, &error)),
        }
    }
    // Otherwise any limit would hold, with nothing measured.
    ensure!(
        units.iter().any(|unit| !unit.kernels.is_empty()) || !errors.is_empty(),
        "there is no kernel to measure, only host code, device functions or templates that nothing instantiates"
    );
    units.iter().for_each(|unit| arguments.limits.check(unit, &mut over_limit, &mut errors));

    let report = Report { summary: Summary::of(&units), units, over_limit, errors };
    crate::print(&if arguments.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        names::printable(&text::render(&report.units, &report.summary))
    })?;
    report.over_limit.iter().for_each(Excess::say);
    Failure::say_all(&report.errors);
    Ok(crate::status(!report.errors.is_empty(), !report.over_limit.is_empty()))
}

impl Summary {
    fn of(units: &[Measured]) -> Self {
        let kernels = || units.iter().flat_map(|unit| &unit.kernels);
        let [worse, mixed, better, same] = [Verdict::Worse, Verdict::Mixed, Verdict::Better, Verdict::Same]
            .map(|verdict| kernels().filter(|kernel| kernel.verdict == verdict).count());
        let losing = kernels().filter(|it| it.before.is_some_and(|before| verdict::loses(&before, &it.after))).count();
        Self { kernels: kernels().count(), worse, mixed, better, same, losing }
    }
}
