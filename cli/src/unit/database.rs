//! A project's `compile_commands.json`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use serde::Deserialize;

use super::source::{self, starts_with};
use super::{Setting, Unit, driver, job, launched};
use crate::nvcc;
use crate::process::Place;

/// Programs that a build puts before the compiler.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "env"];

#[derive(Deserialize)]
#[serde(expecting = "an entry with a directory, a file, and arguments or a command")]
struct Written {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Entry {
    place: Place,
    /// With the directory before it.
    pub file: PathBuf,
    compiler: PathBuf,
    arguments: Vec<OsString>,
    /// Whether a shell could read the command. If not, its words are a guess.
    is_valid: bool,
}

/// The file that `path` is or holds.
pub fn locate(path: &Path) -> PathBuf {
    if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() }
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = fs::read(path).with_context(|| {
        format!("cannot read {} (CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)", path.display())
    })?;
    let invalid = || format!("{} is not a compilation database", path.display());
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{}: its text is not UTF-8", invalid());
    let written: Vec<Written> = serde_json::from_str(&text).with_context(invalid)?;
    let home = std::path::absolute(path)?.with_file_name("");
    Ok(written.into_iter().map(|entry| Entry::new(entry, &home)).collect::<IndexSet<_>>().into_iter().collect())
}

impl Entry {
    fn new(written: Written, home: &Path) -> Self {
        let mut place = Place { directory: home.join(written.directory), variables: Vec::new() };
        let file: PathBuf = place.directory.join(written.file).components().collect();
        let command = written.command.unwrap_or_default();
        let words = written.arguments.or_else(|| shlex::split(&command));
        let is_valid = words.as_ref().is_some_and(|words| !words.is_empty());
        let words = words.unwrap_or_else(|| command.split_whitespace().map(String::from).collect());
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.peek() {
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            match word.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((name, value)) => place.variables.push((name.to_owned(), value.to_owned())),
                None if LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name)) => {}
                None if Path::new(word).ends_with("spacefold") => {
                    while words.next_if(|word| !nvcc::is_nvcc(word.as_ref())).is_some() {}
                    break;
                }
                None => break,
            }
            words.next();
        }
        let compiler = words.next().unwrap_or_default().into();
        // CMake writes these lists of C++ modules only while it builds.
        let is_unwritten = |word: &String| {
            word.strip_prefix('@').is_some_and(|list| list.ends_with(".modmap") && !place.directory.join(list).exists())
        };
        let arguments = words.filter(|word| !is_unwritten(word)).map(OsString::from).collect();
        Self { place, file, compiler, arguments, is_valid }
    }

    /// Whether it shows that it is for a GPU. Only this can be known of a compiler that is absent or is not clang.
    fn looks_like_gpu(&self) -> bool {
        let names_gpu = |word: &OsString| {
            let triple = word.to_str().map(|word| word.trim_start_matches("--target="));
            ["--offload-arch", "--cuda-gpu-arch", "-fopenmp-targets"].iter().any(|start| starts_with(word, start))
                || triple.and_then(crate::assembly::Gpu::of_triple).is_some()
        };
        self.compiler.ends_with("hipcc")
            || ["cuda", "hip"].contains(&source::language(&self.file, &self.arguments).as_str())
            || self.arguments.iter().any(names_gpu)
    }

    /// One unit for each GPU that the command compiles for, which may be none.
    pub fn units(&self, setting: &Setting) -> Result<Vec<Unit>> {
        let Self { place, file, .. } = self;
        let own = place.find(&self.compiler);
        let is_nvcc = nvcc::is_nvcc(&self.compiler);
        let is_clang = match &own {
            Some(compiler) => !is_nvcc && setting.toolchain.banner(compiler).contains("clang version "),
            None => setting.toolchain.chosen_clang.is_some() && self.compiler.to_string_lossy().contains("clang"),
        };
        if !is_clang && !self.looks_like_gpu() {
            return Ok(Vec::new());
        }
        ensure!(self.is_valid, "its entry has no valid command");
        ensure!(place.directory.is_dir(), "the build directory {} does not exist", place.directory.display());
        let arguments = [&self.arguments, setting.flags].concat();
        let missing = |remedy| format!("cannot find its compiler, {}; {remedy}", self.compiler.display());
        let mut units = if is_nvcc {
            launched::units(file, &own.with_context(|| missing("put it on PATH"))?, &arguments, place, setting)?
        } else {
            let compiler = setting.toolchain.chosen_clang.clone().or(own);
            let compiler = compiler.with_context(|| missing("name another with --clang"))?;
            let listing = driver::list(&compiler, &arguments, place)?;
            if listing.jobs.is_empty() {
                // This names a compiler that is not clang.
                setting.toolchain.plugin_for(&compiler)?;
            } else if !self.looks_like_gpu() && listing.jobs.iter().all(|job| job.gpu().is_none()) {
                // A fault in a command for the host is the build's to report.
                return Ok(Vec::new());
            }
            job::units(file, listing, place, setting.toolchain)?
        };
        units.iter_mut().for_each(|unit| unit.target = self.target());
        Ok(units)
    }

    /// CMake keeps a target's objects in `CMakeFiles/NAME.dir`.
    fn target(&self) -> Option<String> {
        let object = self.arguments.windows(2).rfind(|pair| pair[0] == "-o")?[1].to_str()?;
        Some(object.split_once("CMakeFiles/")?.1.split_once(".dir/")?.0.to_owned())
    }
}
