//! Turns the user's input into units: one file for one GPU, which can be compiled with and without the plugin.

pub mod database;
mod ir;
mod outputs;
mod source;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::assembly::Gpu;
use crate::toolchain::Toolchain;

pub struct Unit {
    /// The file as the user, or the project, spells it.
    pub file: String,
    pub gpu: Gpu,
    pub arch: String,
    /// Other files may define what this one calls.
    pub relocatable: bool,
    /// The ptxas that the compiler itself would run.
    pub ptxas: Option<PathBuf>,
    /// What the reader must know to judge the figures.
    pub notes: Vec<String>,
    recipe: Recipe,
}

enum Recipe {
    Source(source::Recipe),
    Ir(ir::Recipe),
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

const UNOPTIMISED: &str = "this code is compiled without optimisation, so the plugin leaves it alone; use -O1 or above";

impl Unit {
    /// Writes the assembly to `output`. Given `remarks`, the plugin is loaded and its remarks go there.
    pub fn compile(&self, toolchain: &Toolchain, output: &Path, remarks: Option<&Path>) -> Result<()> {
        match &self.recipe {
            Recipe::Source(recipe) => recipe.compile(toolchain, output, remarks),
            Recipe::Ir(recipe) => recipe.compile(toolchain, output, remarks),
        }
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
