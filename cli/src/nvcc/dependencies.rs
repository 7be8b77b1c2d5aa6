//! The files that a compile reads: the rule for make that nvcc would write, and what in them only nvcc can compile.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexSet;

use super::{Compile, translate};
use crate::process;

/// How deeply option files may name each other.
const NESTING: u32 = 16;
/// The starts of pragmas that change no code.
const INERT_PRAGMAS: [&str; 6] = ["region", "endregion", "diag", "nv_diag", "GCC diagnostic", "warning"];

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
                        // To nvcc a carriage return ends a word.
                        let inner = shlex::split(&process::read_text(file.as_ref())?.replace('\r', "\n"));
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
        let code = code_of(&text);
        let uses = |name| code.iter().any(|line| line.contains(name));
        ensure!(!uses("__managed__"), "{} uses __managed__, which clang ignores", path.display());
        ensure!(
            !depends_on_nvcc(&code) || ["__clang", "__CUDA__", "_CLANG"].into_iter().any(uses),
            "{} tests for __NVCC__ and not for clang",
            path.display()
        );
    }
    Ok(())
}

/// The lines that are not comments.
fn code_of(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("//") && !it.starts_with('*')).collect()
}

/// Whether `__NVCC__` decides more than which pragmas for editors and warnings are seen.
fn depends_on_nvcc(code: &[&str]) -> bool {
    fn directive(line: &str) -> &str {
        line.strip_prefix('#').unwrap_or_default().trim_start()
    }
    let is = |line: &str, name: &str| directive(line).starts_with(name);
    let is_inert = |line: &str| {
        let pragma = directive(line).strip_prefix("pragma").unwrap_or_default().trim_start();
        is(line, "else") || INERT_PRAGMAS.iter().any(|start| pragma.starts_with(start))
    };
    let mut tests = code.iter().enumerate().filter(|(_, line)| line.contains("__NVCC__"));
    tests.any(|(at, line)| {
        let guards_nothing = || code[at + 1..].iter().find(|it| !is_inert(it)).is_some_and(|it| is(it, "endif"));
        !(is(line, "endif") || is(line, "else") || (is(line, "if") && guards_nothing()))
    })
}

#[test]
fn a_test_for_nvcc_counts_unless_it_guards_only_inert_pragmas() {
    let depends = |text| depends_on_nvcc(&code_of(text));
    assert!(!depends("#ifndef __NVCC__\n  #pragma region A\n\n  // note\n#endif  // __NVCC__\nint a;"));
    assert!(!depends(
        "# if __NVCC__\n# pragma nv_diag_suppress 1\n#else // __NVCC__\n#pragma GCC diagnostic pop\n#endif"
    ));
    assert!(depends("#ifndef __NVCC__\n#pragma region A\n#else\nint a;\n#endif"));
    assert!(depends("#ifdef __NVCC__\n#pragma pack(1)\n#endif"));
    assert!(depends("#ifdef __NVCC__\n#if A\n#endif\nint a;\n#endif"));
    assert!(depends("#if A\nint a;\n#elif __NVCC__\n#endif") && depends("#define IS_NVCC __NVCC__"));
}
