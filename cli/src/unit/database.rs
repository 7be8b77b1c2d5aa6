//! A project's `compile_commands.json`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;
use serde::Deserialize;

use super::source::{self, starts_with};
use super::{Setting, Unit};

/// Programs that a build puts before the compiler.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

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
    directory: PathBuf,
    /// With the directory before it.
    pub file: PathBuf,
    compiler: PathBuf,
    arguments: Vec<OsString>,
}

/// The entries that may compile for a GPU. `path` is the database or its directory.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    let bytes = fs::read(&path).with_context(|| {
        format!("cannot read {} (CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)", path.display())
    })?;
    let invalid = || format!("{} is not a compilation database", path.display());
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "{}: its text is not UTF-8", invalid());
    let written: Vec<Written> = serde_json::from_str(&text).with_context(invalid)?;
    let home = std::path::absolute(&path)?.with_file_name("");
    let entries = written.into_iter().map(|entry| Entry::new(entry, &home));
    let entries = entries.collect::<Result<IndexSet<_>>>().with_context(invalid)?;
    Ok(entries.into_iter().filter(Entry::may_be_for_gpu).collect())
}

impl Entry {
    fn new(written: Written, home: &Path) -> Result<Self> {
        let directory = home.join(written.directory);
        let file: PathBuf = directory.join(written.file).components().collect();
        let words = written.arguments.or_else(|| shlex::split(&written.command?)).unwrap_or_default();
        let mut words =
            words.into_iter().skip_while(|word| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name)));
        let compiler =
            words.next().with_context(|| format!("the entry for {} has no valid command", file.display()))?;
        Ok(Self { directory, file, compiler: compiler.into(), arguments: words.map(OsString::from).collect() })
    }

    /// Most of a project is host code, whose compiler need not even be here.
    fn may_be_for_gpu(&self) -> bool {
        let names_gpu = |word: &OsString| {
            let triple = word.to_str().map(|word| word.trim_start_matches("--target="));
            ["--offload-arch", "--cuda-gpu-arch", "-fopenmp-targets", "@"].iter().any(|start| starts_with(word, start))
                || triple.and_then(crate::assembly::Gpu::of_triple).is_some()
        };
        self.compiler.ends_with("hipcc")
            || ["cuda", "hip"].contains(&source::language(&self.file, &self.arguments).as_str())
            || self.arguments.iter().any(names_gpu)
    }

    /// One unit for each GPU that the command compiles for, which may be none.
    pub fn units(&self, name: &str, setting: &Setting) -> Result<Vec<Unit>> {
        ensure!(
            !self.compiler.ends_with("nvcc"),
            "nvcc cannot load LLVM plugins; configure the project with clang, as in -DCMAKE_CUDA_COMPILER=clang++"
        );
        ensure!(self.directory.is_dir(), "the build directory {} does not exist", self.directory.display());
        let compiler =
            match &setting.toolchain.chosen_clang {
                Some(clang) => clang.clone(),
                None => which::which_in(&self.compiler, std::env::var_os("PATH"), &self.directory).ok().with_context(
                    || format!("cannot find its compiler, {}; name another with --clang", self.compiler.display()),
                )?,
            };
        let arguments = [&self.arguments, setting.flags].concat();
        source::of_command(name, &compiler, &arguments, &self.directory, setting.toolchain)
    }
}
