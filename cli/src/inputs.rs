//! The inputs that `report` and `tune` share, and the programs that they come to.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::{IndexMap, IndexSet};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use serde::Serialize;
use spacefold_decisions::Decisions;
use tempfile::TempDir;

use crate::assembly::Gpu;
use crate::program::{Program, Ptxas, Tools, cmake};
use crate::toolchain::{self, Toolchain};
use crate::unit::{self, Setting, Unit, database};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// CUDA, HIP, OpenCL or OpenMP source, or LLVM IR (.ll, .bc). With -p, the project's files to measure
    #[arg(value_name = "FILE", required_unless_present = "project")]
    files: Vec<PathBuf>,
    /// A project's compile_commands.json, or the directory that holds it
    #[arg(short, long, value_name = "PATH")]
    project: Option<PathBuf>,
    /// The GPU, such as sm_80 or gfx1100 [default: from the flags or the IR, or else sm_90 or gfx942]
    #[arg(long, conflicts_with = "project", value_parser = parse_arch)]
    arch: Option<String>,
    /// Files or directories, separated by colons, whose relocatable code is linked together. Repeat it for each link
    /// [default: as CMake links them]
    #[arg(long, value_name = "PATHS")]
    link: Vec<OsString>,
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

pub struct Inputs {
    pub tools: Tools,
    pub programs: Vec<Program>,
    pub errors: Vec<Failure>,
    _scratch: TempDir,
}

#[derive(Serialize)]
pub struct Failure {
    pub file: String,
    pub message: String,
}

impl Failure {
    pub fn of(program: &Program, error: &anyhow::Error) -> Vec<Self> {
        let failure = |unit: &Arc<Unit>| {
            let notes: String = unit.notes.iter().map(|note| format!("\nnote: {note}")).collect();
            Self { file: unit.file.clone(), message: format!("{error:#}{notes}") }
        };
        program.units.iter().filter(|unit| !unit.is_hidden).map(failure).collect()
    }

    pub fn say_all(failures: &[Self]) {
        // A wrong compiler fails every file in the same words.
        let mut files_by_message: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
        for Self { file, message } in failures {
            files_by_message.entry(message).or_default().insert(file);
        }
        for (message, files) in files_by_message {
            let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            crate::say(&format!("error: {}{others}: {message}", files[0]));
        }
    }
}

impl Arguments {
    /// `adjust` sees each unit before it joins a program.
    pub fn read(&self, adjust: impl Fn(&mut Unit)) -> Result<Inputs> {
        let toolchain = Toolchain::find(&self.toolchain)?;
        let ptxas = match &self.ptxas {
            Some(path) => Ptxas::Chosen(toolchain::program(path)?),
            None if self.no_ptxas => Ptxas::Never,
            None => Ptxas::IfFound,
        };
        let named_links = self.link.iter().map(|list| std::env::split_paths(list).map(|path| real(&path)).collect());
        let named_links = named_links.collect::<Result<Vec<Vec<_>>>>()?;
        rayon::ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, NonZeroUsize::get)).build_global()?;
        let scratch = crate::sandbox::create()?;
        let no_decisions = scratch.path().join("none.toml");
        std::fs::write(&no_decisions, Decisions::new(Vec::new()).to_text())?;

        let arch = self.arch.as_deref();
        let setting = Setting { toolchain: &toolchain, arch, flags: &self.flags, scratch: scratch.path() };
        let (mut units, mut errors) = (Vec::new(), Vec::new());
        for (file, planned) in self.plan(&setting)? {
            match planned {
                Ok(mut planned) => {
                    planned.iter_mut().for_each(|unit| unit.file.clone_from(&file));
                    units.extend(planned);
                }
                Err(error) => errors.push(Failure { file, message: format!("{error:#}") }),
            }
        }
        ensure!(!units.is_empty() || !errors.is_empty(), "the project compiles nothing for an NVIDIA or AMD GPU");
        units.iter_mut().for_each(adjust);
        let programs = self.join(units, &named_links)?;
        Ok(Inputs { tools: Tools { toolchain, ptxas, no_decisions }, programs, errors, _scratch: scratch })
    }

    /// Each input's name and units.
    fn plan(&self, setting: &Setting) -> Result<Vec<(String, Result<Vec<Unit>>)>> {
        let Some(project) = &self.project else {
            return Ok(self
                .files
                .par_iter()
                .map(|it| (it.display().to_string(), unit::of_file(it, setting)))
                .collect());
        };
        let wanted = self.files.iter().map(|file| real(file)).collect::<Result<Vec<_>>>()?;
        let is_wanted = |file: &Path| wanted.is_empty() || real(file).is_ok_and(|path| wanted.contains(&path));
        let entries = database::read(&database::locate(project))?;
        let (entries, others): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| is_wanted(&entry.file));
        let plan = |entry: &&database::Entry| (short_path(&entry.file), entry.units(setting));
        let mut planned: Vec<_> = entries.par_iter().map(plan).collect();
        for file in &wanted {
            let is_known =
                |(name, units): &(_, Result<Vec<_>>)| *name == short_path(file) && !matches!(units.as_deref(), Ok([]));
            ensure!(planned.iter().any(is_known), "the project does not compile {} for a GPU", short_path(file));
        }
        if planned.iter().flat_map(|it| it.1.iter().flatten()).any(|unit| unit.relocatable) {
            // One that cannot be read shows as a missing callee.
            let mut others: Vec<_> = others.par_iter().map(plan).filter(|(_, units)| units.is_ok()).collect();
            others.iter_mut().flat_map(|it| it.1.iter_mut().flatten()).for_each(|unit| unit.is_hidden = true);
            planned.extend(others);
        }
        Ok(planned)
    }

    /// Puts relocatable units in each link that they are part of, in the order of the inputs.
    fn join(&self, units: Vec<Unit>, named: &[Vec<PathBuf>]) -> Result<Vec<Program>> {
        let project = self.project.as_ref().filter(|_| units.iter().any(|unit| unit.relocatable));
        let by_cmake = project.map(|path| cmake::links(&database::locate(path).with_file_name(""))).transpose()?;
        let mut members: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (index, unit) in units.iter().enumerate() {
            let by_name =
                named.iter().enumerate().filter(|(_, paths)| paths.iter().any(|it| unit.path.starts_with(it)));
            let mut links: Vec<_> = by_name.map(|(link, _)| Key::Named(link)).collect();
            if let Some(target) = unit.target.as_ref().filter(|_| links.is_empty()) {
                let holding = by_cmake.iter().flatten().enumerate().filter(|(_, targets)| targets.contains(target));
                links.extend(holding.map(|(link, _)| Key::Cmake(link)));
                links.extend(links.is_empty().then_some(Key::Target(target)));
            }
            if links.is_empty() || !unit.relocatable {
                links = vec![Key::Alone(index)];
            }
            links.into_iter().for_each(|key| members.entry((key, &unit.arch, unit.link)).or_default().push(index));
        }
        // Many programs may link one library, and nothing else that is for a GPU.
        let members: IndexSet<_> =
            members.into_values().filter(|it| it.iter().any(|&at| !units[at].is_hidden)).collect();
        let units: Vec<_> = units.into_iter().map(Arc::new).collect();
        Ok(members.iter().map(|it| Program { units: it.iter().map(|&at| units[at].clone()).collect() }).collect())
    }
}

/// What tells one link from another.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Named(usize),
    Cmake(usize),
    Target(&'a str),
    Alone(usize),
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot open {}", path.display()))
}

/// A path from the working directory, if it lies below that.
fn short_path(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let here = std::env::current_dir().unwrap_or_default();
    real.strip_prefix(here).unwrap_or(&real).display().to_string()
}

impl Inputs {
    /// Works on the programs in parallel, behind a progress bar that shows only on a terminal.
    pub fn each<T: Send>(&self, work: impl Fn(&Program) -> T + Sync) -> Result<Vec<T>> {
        let bar = ProgressBar::new(self.programs.len() as u64);
        bar.set_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?);
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
        let results = self.programs.par_iter().with_max_len(1).map(|program| {
            bar.set_message(crate::names::printable(&program.units[0].file));
            let result = work(program);
            bar.inc(1);
            result
        });
        let results = results.collect();
        bar.finish_and_clear();
        Ok(results)
    }
}
