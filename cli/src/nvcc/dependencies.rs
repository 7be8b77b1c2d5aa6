//! The files that a compile reads: the rule for make that nvcc would write, and what in them only nvcc can compile.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::{Compile, translate};
use crate::process;

/// How deeply option files may name each other.
const NESTING: u32 = 16;

/// What nvcc does itself, and so does not list among its steps.
#[derive(Default)]
pub struct Request {
    /// `-MMD`.
    pub without_system: bool,
    /// `-MP`.
    has_phony_rules: bool,
    /// `-MT`.
    target: Option<String>,
}

impl Request {
    pub fn of(arguments: &[OsString]) -> Result<Self> {
        let variable = |name| shlex::split(&std::env::var(name).unwrap_or_default()).unwrap_or_default();
        let given = arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let mut request = Self::default();
        request.read(&[variable("NVCC_PREPEND_FLAGS"), given, variable("NVCC_APPEND_FLAGS")].concat(), NESTING)?;
        Ok(request)
    }

    fn read(&mut self, words: &[String], nesting: u32) -> Result<()> {
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (flag, joined) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || joined.or_else(|| words.next()).unwrap_or_default();
            match flag {
                "-MMD" | "--generate-nonsystem-dependencies-with-compile" => self.without_system = true,
                "-MP" | "--generate-dependency-targets" => self.has_phony_rules = true,
                "-MT" | "--dependency-target-name" => self.target = Some(value().to_owned()),
                "-Xcompiler" | "--compiler-options" => _ = value(),
                "-optf" | "--options-file" => {
                    for file in value().split(',') {
                        ensure!(nesting > 0, "the option file {file} includes itself");
                        let inner = shlex::split(&process::read_text(file.as_ref())?);
                        self.read(&inner.with_context(|| format!("{file} has an open quote"))?, nesting - 1)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Paths as make spells them, the source first.
pub struct Dependencies(IndexSet<String>);

impl Dependencies {
    /// All that some of clang's dependency files list.
    pub fn read(lists: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut files = IndexSet::new();
        for list in lists {
            let text = process::read_text(list.as_ref())?.replace("\\\n", " ").replace("\\ ", "\0");
            let words = text.split_once(": ").unwrap_or_default().1.split_whitespace();
            files.extend(words.map(|word| word.replace('\0', "\\ ")));
        }
        Ok(Self(files))
    }

    pub fn add(&mut self, path: &Path) {
        self.0.insert(escape(&path.to_string_lossy()));
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().map(|word| word.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$").into())
    }

    pub fn rule(&self, request: &Request, object: &str) -> String {
        let target = request.target.clone().unwrap_or_else(|| escape(object));
        let files: Vec<_> = self.0.iter().map(String::as_str).collect();
        let phony = files.iter().skip(1).filter(|_| request.has_phony_rules).map(|file| format!("\n{file}:\n"));
        format!("{target} : {}\n{}", files.join(" \\\n    "), phony.collect::<String>())
    }
}

fn escape(path: &str) -> String {
    path.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}

/// Refuses source to which clang would give another meaning without a word.
pub fn check_sources(compile: &Compile, dependencies: &Dependencies) -> Result<()> {
    let system = ["/usr/include".into(), "/usr/lib".into()].into_iter().chain(translate::toolkit(compile));
    let system: Vec<PathBuf> = system.collect();
    for path in dependencies.paths() {
        let real = compile.place.directory.join(&path).canonicalize().unwrap_or_default();
        if system.iter().any(|directory| real.starts_with(directory)) || path.to_string_lossy().contains("/lib/clang/")
        {
            continue;
        }
        let text = process::read_text(&real).unwrap_or_default();
        let code =
            || text.lines().map(str::trim_start).filter(|line| !line.starts_with("//") && !line.starts_with('*'));
        let uses = |name| code().any(|line| line.contains(name));
        ensure!(!uses("__managed__"), "{} uses __managed__, which clang ignores", path.display());
        ensure!(
            !uses("__NVCC__") || ["__clang", "__CUDA__", "_CLANG"].into_iter().any(uses),
            "{} tests for __NVCC__ and not for clang",
            path.display()
        );
    }
    Ok(())
}
