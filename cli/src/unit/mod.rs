//! Turns the user's input into units: one file for one GPU, which can be compiled with and without the plugin.

pub mod database;
pub mod driver;
mod ir;
mod job;
mod launched;
mod outputs;
mod source;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::assembly::Gpu;
use crate::toolchain::{Plugin, Toolchain};
use crate::{nvcc, process};
use driver::Job;

pub struct Unit {
    /// The file as the report names it.
    pub file: String,
    /// Absolute.
    pub path: PathBuf,
    pub gpu: Gpu,
    pub arch: String,
    pub link: Link,
    /// Other files may define what this one calls.
    pub relocatable: bool,
    /// The CMake target that it is compiled for.
    pub target: Option<String>,
    /// It is here only because a file that the user named is linked with it.
    pub is_hidden: bool,
    pub assembler: Assembler,
    /// What the reader must know to judge the figures.
    pub notes: Vec<String>,
    /// The options and the decisions that the build itself gives the plugin.
    pub options: String,
    pub decisions: Option<PathBuf>,
    /// How the build compiles it, if that is with nvcc.
    nvcc: Option<nvcc::Ptx>,
    recipe: Recipe,
}

/// What the device link is given.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Link {
    None,
    MachineCode,
    Bitcode,
}

/// `ptxas`, as the compiler itself would run it.
pub struct Assembler {
    pub program: Option<PathBuf>,
    pub arch: String,
    pub flags: Vec<OsString>,
}

enum Recipe {
    Clang(job::Recipe),
    Ir(ir::Recipe),
    /// The launcher leaves it to nvcc.
    Nvcc,
}

/// What every input is compiled with.
pub struct Setting<'a> {
    pub toolchain: &'a Toolchain,
    /// The processor that the user named.
    pub arch: Option<&'a str>,
    /// What followed `--`.
    pub flags: &'a [OsString],
    /// A directory that lasts as long as the units.
    pub scratch: &'a Path,
}

/// What a compile that loads the plugin tells it.
pub struct WithPlugin<'a> {
    pub options: String,
    pub decisions: &'a Path,
    /// Where its remarks go.
    pub remarks: &'a Path,
}

impl WithPlugin<'_> {
    fn decisions_flag(&self) -> OsString {
        process::joined("-spacefold-decisions-file=", self.decisions)
    }
}

const UNOPTIMISED: &str = "this code is compiled without optimisation, so the plugin leaves it alone; use -O1 or above";
const ALL_FLAT: &str = "this processor has no global instructions, so accesses to global memory are flat too, and count \
                        as generic";

impl Unit {
    fn new(file: &Path, gpu: Gpu, arch: &str, recipe: Recipe) -> Self {
        let is_all_flat = ["gfx7", "gfx8"].iter().any(|family| arch.starts_with(family));
        Self {
            file: file.display().to_string(),
            path: file.canonicalize().unwrap_or_else(|_| file.to_owned()),
            gpu,
            arch: arch.to_owned(),
            link: Link::None,
            relocatable: false,
            target: None,
            is_hidden: false,
            assembler: Assembler {
                program: None,
                arch: arch.to_owned(),
                flags: vec!["--gpu-name".into(), arch.into()],
            },
            notes: Vec::from_iter(is_all_flat.then(|| ALL_FLAT.to_owned())),
            options: String::new(),
            decisions: None,
            nvcc: None,
            recipe,
        }
    }

    /// Writes the assembly to `output`, or the bitcode if that is what is linked.
    pub fn compile(&self, output: &Path, with: Option<&WithPlugin>) -> Result<()> {
        match &self.recipe {
            Recipe::Clang(recipe) => recipe.compile(self.link, output, with),
            Recipe::Ir(recipe) => recipe.compile(output, with),
            Recipe::Nvcc => self.compile_with_nvcc(None, output),
        }
    }

    /// Writes nvcc's PTX to `output`. The build's own nvcc comes before the one that is given.
    pub fn compile_with_nvcc(&self, nvcc: Option<&Path>, output: &Path) -> Result<()> {
        let ptx = match &self.nvcc {
            Some(ptx) => ptx.make()?,
            None => {
                let beside = self.assembler.program.as_ref().map(|ptxas| ptxas.with_file_name("nvcc"));
                let found = nvcc.map(Path::to_owned).or(beside.filter(|it| it.is_file())).or(which::which("nvcc").ok());
                let scratch = crate::sandbox::subdirectory()?;
                launched::reference(self, &found.context("cannot find nvcc; name it with --nvcc")?, scratch.path())?
            }
        };
        Ok(fs::write(output, ptx)?)
    }

    pub fn is_of_nvcc_build(&self) -> bool {
        self.nvcc.is_some()
    }

    pub fn is_left_to_nvcc(&self) -> bool {
        matches!(self.recipe, Recipe::Nvcc)
    }

    pub fn leave_to_nvcc(&mut self, why: &str) {
        self.recipe = Recipe::Nvcc;
        self.notes.push(format!("`spacefold launch` leaves this file to nvcc, so the figures are nvcc's: {why}"));
    }

    /// Clang's job, and the plugin for it.
    pub fn job(&self) -> Option<(&Job, &Plugin)> {
        let Recipe::Clang(recipe) = &self.recipe else { return None };
        Some((&recipe.job, &recipe.plugin))
    }

    /// The compiler and the plugin, and the code and flags that they are given.
    pub fn inputs(&self) -> Result<Option<(&Path, &Plugin, Vec<u8>)>> {
        Ok(match &self.recipe {
            Recipe::Clang(it) => {
                Some((it.job.program(), &it.plugin, it.inputs(crate::sandbox::subdirectory()?.path())?))
            }
            Recipe::Ir(recipe) => Some(recipe.inputs()?),
            Recipe::Nvcc => None,
        })
    }
}

/// The units of a file that was named on the command line. There is at least one.
pub fn of_file(file: &Path, setting: &Setting) -> Result<Vec<Unit>> {
    ensure!(!file.is_dir(), "this is a directory; for a project, give -p and its compile_commands.json");
    File::open(file).context("cannot open the file")?;
    // A tool would take "-x.cu" for an option and "@x.cu" for a list of them.
    let looks_like_option = file.to_string_lossy().starts_with(['-', '@']);
    let file = &if looks_like_option { Path::new(".").join(file) } else { file.to_owned() };
    match extension(file).as_str() {
        "ll" | "bc" => Ok(vec![ir::unit(file, setting)?]),
        "json" => anyhow::bail!("a compilation database needs -p before it"),
        _ => source::of_file(file, setting),
    }
}

fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
