//! `spacefold report`: compiles each unit with and without the plugin, and compares the kernels.

mod advice;
mod measure;
mod remarks;
mod text;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde::Serialize;

use crate::assembly::Gpu;
use crate::toolchain::{self, Toolchain};
use crate::unit::{self, Setting, Unit, database};
use measure::{Measured, Ptxas};

#[derive(clap::Args)]
#[command(after_help = "Status: 0 on success, 1 if a kernel is over a limit, 2 if anything could not be measured.")]
pub struct Arguments {
    /// CUDA, HIP or OpenCL source, or LLVM IR (.ll, .bc). With -p, the project's files to measure
    #[arg(value_name = "FILE", required_unless_present = "project")]
    files: Vec<PathBuf>,
    /// A project's compile_commands.json, or the directory that holds it
    #[arg(short, long, value_name = "PATH")]
    project: Option<PathBuf>,
    /// The GPU, such as sm_80 or gfx1100 [default: from the flags or the IR, or else sm_90 or gfx942]
    #[arg(long, conflicts_with = "project", value_parser = parse_arch)]
    arch: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Fail if a kernel is left with more generic accesses than this
    #[arg(long, value_name = "COUNT")]
    max_generic: Option<u64>,
    /// Fail if a kernel is left with more stack than this
    #[arg(long, value_name = "BYTES")]
    max_stack: Option<u64>,
    /// How many compilers run at once [default: one for each core]
    #[arg(short, long, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// Flags for clang, or for opt and llc if the file is IR
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<OsString>,
    /// NVIDIA's assembler, which tells registers [default: clang's, or else the one on PATH]
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// Do not run ptxas, and take the stack from the PTX
    #[arg(long, conflicts_with = "ptxas")]
    no_ptxas: bool,
    #[command(flatten)]
    toolchain: toolchain::Arguments,
}

fn parse_arch(arch: &str) -> Result<String, &'static str> {
    Gpu::of_arch(arch).map(|_| arch.to_owned()).ok_or("it must be like sm_90 or gfx942")
}

/// What `--json` prints. `docs/usage.md` describes each field.
#[derive(Serialize, Default)]
struct Report {
    units: Vec<Measured>,
    over_limit: Vec<Excess>,
    errors: Vec<Failure>,
}

#[derive(Serialize)]
struct Excess {
    file: String,
    arch: String,
    kernel: String,
    /// The flag that set the limit.
    limit: &'static str,
    allowed: u64,
    found: u64,
}

#[derive(Serialize)]
struct Failure {
    file: String,
    message: String,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let toolchain = Toolchain::find(&arguments.toolchain)?;
    let ptxas = match &arguments.ptxas {
        Some(path) => Ptxas::Chosen(toolchain::program(path)?),
        None if arguments.no_ptxas => Ptxas::Never,
        None => Ptxas::IfFound,
    };
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, NonZeroUsize::get)).build_global()?;
    let scratch = crate::sandbox::create()?;
    let arch = arguments.arch.as_deref();
    let setting = Setting { toolchain: &toolchain, arch, flags: &arguments.flags, scratch: scratch.path() };

    let mut report = Report::default();
    let mut units = Vec::new();
    for (file, planned) in plan(arguments, &setting)? {
        match planned {
            Ok(planned) => units.extend(planned),
            Err(error) => report.errors.push(Failure { file, message: format!("{error:#}") }),
        }
    }
    ensure!(!units.is_empty() || !report.errors.is_empty(), "the project compiles nothing for an NVIDIA or AMD GPU");
    for (unit, measured) in units.iter().zip(measure_all(&units, &toolchain, &ptxas)?) {
        match measured {
            Ok(measured) => report.units.push(measured),
            Err(error) => {
                let notes: String = unit.notes.iter().map(|note| format!("\nnote: {note}")).collect();
                report.errors.push(Failure { file: unit.file.clone(), message: format!("{error:#}{notes}") });
            }
        }
    }
    // Otherwise any limit would hold, with nothing measured.
    ensure!(
        report.units.iter().any(|unit| !unit.kernels.is_empty()) || !report.errors.is_empty(),
        "there is no kernel to measure, only host code, device functions or templates that nothing instantiates"
    );
    report.over_limit = excesses(&report.units, arguments);

    crate::print(&if arguments.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        text::render(&report.units)
    })?;
    Ok(report.conclude())
}

/// Each input's name and units.
fn plan(arguments: &Arguments, setting: &Setting) -> Result<Vec<(String, Result<Vec<Unit>>)>> {
    let Some(project) = &arguments.project else {
        return Ok(arguments
            .files
            .par_iter()
            .map(|file| (file.display().to_string(), unit::of_file(file, setting)))
            .collect());
    };
    let mut entries = database::read(project)?;
    if !arguments.files.is_empty() {
        let real = |path: &Path| path.canonicalize().ok();
        let mut wanted = Vec::new();
        for file in &arguments.files {
            let path = file.canonicalize().with_context(|| format!("cannot open {}", file.display()))?;
            let known = entries.iter().any(|entry| real(&entry.file).as_ref() == Some(&path));
            ensure!(known, "the project does not compile {} for a GPU", file.display());
            wanted.push(path);
        }
        entries.retain(|entry| real(&entry.file).is_some_and(|path| wanted.contains(&path)));
    }
    let planned = entries.par_iter().map(|entry| {
        let name = short_path(&entry.file);
        let units = entry.units(&name, setting);
        (name, units)
    });
    Ok(planned.collect())
}

/// A path from the working directory, if it lies below that.
fn short_path(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let here = std::env::current_dir().unwrap_or_default();
    real.strip_prefix(here).unwrap_or(&real).display().to_string()
}

fn measure_all(units: &[Unit], toolchain: &Toolchain, ptxas: &Ptxas) -> Result<Vec<Result<Measured>>> {
    // It shows only on a terminal.
    let bar = ProgressBar::new(units.len() as u64);
    bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?);
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    let measured = units.par_iter().with_max_len(1).map(|unit| {
        bar.set_message(unit.file.clone());
        let measured = measure::measure(unit, toolchain, ptxas);
        bar.inc(1);
        measured
    });
    let measured = measured.collect();
    bar.finish_and_clear();
    Ok(measured)
}

fn excesses(units: &[Measured], arguments: &Arguments) -> Vec<Excess> {
    let mut excesses = Vec::new();
    for (unit, kernel) in units.iter().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel))) {
        let limits = [
            ("--max-generic", arguments.max_generic, kernel.after.generic_accesses),
            ("--max-stack", arguments.max_stack, kernel.after.stack_bytes),
        ];
        for (limit, allowed, found) in limits {
            if let Some(allowed) = allowed.filter(|&allowed| found > allowed) {
                let (file, arch, kernel) = (unit.file.clone(), unit.arch.clone(), kernel.name.clone());
                excesses.push(Excess { file, arch, kernel, limit, allowed, found });
            }
        }
    }
    excesses
}

impl Report {
    /// Says what went wrong, and gives the status.
    fn conclude(&self) -> ExitCode {
        for Excess { file, arch, kernel, limit, allowed, found } in &self.over_limit {
            eprintln!("spacefold: {file} ({arch}): {kernel} has {found}, over {limit} {allowed}");
        }
        // A wrong compiler fails every file in the same words.
        let mut files_by_message: IndexMap<&str, indexmap::IndexSet<&str>> = IndexMap::new();
        for Failure { file, message } in &self.errors {
            files_by_message.entry(message).or_default().insert(file);
        }
        for (message, files) in files_by_message {
            let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            eprintln!("spacefold: error: {}{others}: {message}", files[0]);
        }
        if !self.errors.is_empty() {
            ExitCode::from(crate::FAILED)
        } else if !self.over_limit.is_empty() {
            ExitCode::from(crate::OVER_LIMIT)
        } else {
            ExitCode::SUCCESS
        }
    }
}

/// A C++ or Rust symbol as its author wrote it. Any other name stays as it is.
fn demangle(symbol: &str) -> String {
    // A copy of a function has a suffix after a dot.
    let base = symbol.split('.').next().unwrap_or(symbol);
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return format!("{name:#}");
    }
    // Without the prefix, "f" would be read as the type float.
    let name = base.starts_with("_Z").then(|| cpp_demangle::Symbol::new(base).ok()?.demangle().ok()).flatten();
    name.unwrap_or_else(|| symbol.to_owned())
}
