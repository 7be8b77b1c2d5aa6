//! Removes from a user's command whatever asks for a file to be written. None of it changes the code.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::source::starts_with;

/// Edits for the flags on which the driver acts by itself, even with `-###`. `-MT` takes a value in the same ways as
/// the flags that it replaces, and writes nothing.
const DRIVER_EDITS: [&str; 5] = [
    "s/^-MJ/-MT/",
    "s/^--?serialize-diagnostic(s|-file)$/-MT/",
    "s/^(--?save-temps|-gen-reproducer|-fembed-bitcode)(=.*|-marker)?$/-w/",
    // A configuration file cannot be edited, but the last flag wins, and this path cannot exist.
    "^-MJ/dev/null/none",
    "^-gen-reproducer=off",
];

/// A job's flags that choose what is written, or write into the user's build: those with a value, and the starts of
/// those without.
const WITH_VALUE: [&str; 16] = [
    "-o",
    "-analyzer-dump-egraph",
    "-as-secure-log-file",
    "-dependency-dot",
    "-dependency-file",
    "-diagnostic-log-file",
    "-header-include-file",
    "-module-dependency-dir",
    "-opt-record-file",
    "-opt-record-format",
    "-opt-record-passes",
    "-serialize-diagnostic-file",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
    "-coverage-notes-file",
];
const WITHOUT_VALUE: [&str; 15] = [
    "--symbol-graph-dir=",
    "-coverage-notes-file=",
    "-dump-minimization-hints=",
    "-emit-llvm",
    "-emit-obj",
    "-emit-symbol-graph",
    "-fembed-bitcode",
    "-fdepfile-entry",
    "-fmodule-output",
    "-fmodules-cache-path=",
    "-fthin-link-bitcode",
    "-ftime-trace",
    "-fverify-debuginfo-preserve-export=",
    "-save-temps",
    "-stats-file",
];

/// LLVM has thousands of options. Those that write a log, a graph or a dump have one of these in their names.
const LLVM_WORDS: [&str; 12] =
    ["o", "crash", "dot", "dotcfg", "dump", "export", "output", "print", "remarks", "stats", "trace", "view"];
const LLVM_NAMES: [&str; 4] = ["as-secure-log-file", "split-dwarf-file", "thin-link-bitcode-file", "write-summary"];

/// How deeply response files may name each other.
const NESTING: u32 = 16;

/// The value for `CCC_OVERRIDE_OPTIONS`. The driver applies it after a wrapper has added its flags and response files
/// have been read, and before it acts on any flag.
pub fn driver_edits(of_build: Option<&str>) -> OsString {
    let users = of_build.map(OsString::from).or_else(|| std::env::var_os("CCC_OVERRIDE_OPTIONS")).unwrap_or_default();
    let users = users.as_bytes().strip_prefix(b"#").unwrap_or(users.as_bytes());
    // The first character makes the driver silent about them.
    OsString::from_vec([b"#", users, b" ", DRIVER_EDITS.join(" ").as_bytes()].concat())
}

/// The arguments of a `clang -cc1` job that runs in `directory`, with no action and no outputs.
pub fn remove_from_job(job: &[OsString], directory: &Path) -> Result<Vec<OsString>> {
    let saves_temps = job.iter().any(|flag| starts_with(flag, "-save-temps"));
    let mut job = expand(job, directory, NESTING)?.into_iter();
    let (mut kept, mut for_llvm) = (Vec::new(), Vec::new());
    while let Some(flag) = job.next() {
        if flag == "-mllvm" {
            for_llvm.extend(job.next());
        } else if WITH_VALUE.iter().any(|name| flag == *name) {
            job.next();
        } else {
            let stops_early = flag == "-S" || flag == "-E" || (saves_temps && flag == "-disable-llvm-passes");
            if !stops_early && !WITHOUT_VALUE.iter().any(|start| starts_with(&flag, start)) {
                kept.push(flag);
            }
        }
    }
    kept.extend(remove_from_llvm(&for_llvm, directory)?.into_iter().flat_map(|option| ["-mllvm".into(), option]));
    Ok(kept)
}

/// LLVM's own options, as `opt`, `llc` and `-mllvm` take them, without those that write.
pub fn remove_from_llvm(options: &[OsString], directory: &Path) -> Result<Vec<OsString>> {
    let mut options = expand(options, directory, NESTING)?;
    let mut keep = true;
    options.retain(|option| {
        // A separate value shares the fate of its option.
        if starts_with(option, "-") && option != "-" {
            keep = !writes(option);
        }
        keep
    });
    Ok(options)
}

fn writes(option: &OsStr) -> bool {
    let option = option.to_string_lossy();
    let name = option.split('=').next().unwrap_or_default().trim_start_matches('-');
    name.split('-').any(|word| LLVM_WORDS.contains(&word)) || LLVM_NAMES.iter().any(|end| name.ends_with(end))
}

/// Replaces each `@FILE` by the words in the file. As in LLVM, it stays if there is no such file.
fn expand(words: &[OsString], directory: &Path, nesting: u32) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        let file = word.as_bytes().strip_prefix(b"@").map(|name| directory.join(OsStr::from_bytes(name)));
        let Some(text) = file.and_then(|file| fs::read(file).ok()) else {
            expanded.push(word.clone());
            continue;
        };
        ensure!(nesting > 0, "the response file {} includes itself", word.display());
        let inner = shlex::bytes::split(&text).with_context(|| format!("{} has an open quote", word.display()))?;
        let inner: Vec<_> = inner.into_iter().map(OsString::from_vec).collect();
        expanded.extend(expand(&inner, directory, nesting - 1)?);
    }
    Ok(expanded)
}
