//! Holds `spacefold-forward` and `spacefold-hidden-args` against the passes that LLVM has for the same jobs, on
//! LLVM's own tests of those. The files are read where they lie, and are in LLVM 22's syntax.

#![cfg(feature = "llvm22")]

mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use support::{LLVM_BIN, plugin, upstream_tests};

const OPTIONAL_ARGUMENTS: [&str; 6] = [
    "hidden_hostcall_buffer",
    "hidden_multigrid_sync_arg",
    "hidden_heap_v1",
    "hidden_default_queue",
    "hidden_completion_action",
    "hidden_queue_ptr",
];

/// What an LLVM tool prints for a module.
fn run(tool: &str, arguments: &[&str], module: &str) -> Result<String> {
    let input = tempfile::NamedTempFile::new()?;
    fs::write(&input, module)?;
    let run = Command::new(Path::new(LLVM_BIN).join(tool)).args(arguments).arg(input.path()).arg("-o=-").output()?;
    ensure!(run.status.success(), "{tool} {arguments:?}: {}", String::from_utf8_lossy(&run.stderr));
    Ok(String::from_utf8(run.stdout)?)
}

fn opt(passes: &str, arguments: &[&str], module: &str) -> Result<String> {
    let (load, passes) = (format!("-load-pass-plugin={}", plugin()?.display()), format!("-passes={passes}"));
    run("opt", &[&["-S", &load, &passes], arguments].concat(), module)
}

fn files(directory: &Path, wanted: impl Fn(&str) -> bool) -> Result<BTreeSet<PathBuf>> {
    let entries = fs::read_dir(directory).with_context(|| format!("cannot list {}", directory.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<BTreeSet<_>>>()?;
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()?.strip_suffix(".ll")).is_some_and(&wanted));
    Ok(paths)
}

fn loads_by_function(module: &str) -> BTreeMap<String, usize> {
    let count = |definition: &str| {
        let (name, rest) = definition.split_once('@')?.1.split_once('(')?;
        Some((name.to_owned(), rest.split_once("\n}")?.0.matches(" = load ").count()))
    };
    module.split("\ndefine ").skip(1).filter_map(count).collect()
}

#[test]
fn forward_removes_most_loads_that_the_attributor_removes() -> Result<()> {
    let Some(tests) = upstream_tests("upstream_offsets::forward")? else { return Ok(()) };
    let (mut matched, mut missed) = (0, Vec::new());
    for file in files(&tests.join("Transforms/Attributor"), |name| name.contains("pointer-info"))? {
        let module = fs::read_to_string(file)?;
        let loads = |passes| opt(passes, &[], &module).map(|result| loads_by_function(&result));
        let (before, ours) = (loads("verify")?, loads("spacefold-forward,dce")?);
        for (name, theirs) in loads("attributor")? {
            match before.get(&name) {
                Some(&at_first) if theirs < at_first && ours[&name] <= theirs => matched += 1,
                Some(&at_first) if theirs < at_first => missed.push(name),
                _ => {}
            }
        }
    }
    println!("matched in {matched} of {} functions; missed {missed:?}", matched + missed.len());
    ensure!(matched >= 39, "matched in only {matched} functions; missed {missed:?}");
    Ok(())
}

/// The optional hidden arguments in each kernel's metadata, where its arguments come before its symbol.
fn hidden_arguments(assembly: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (mut kernels, mut arguments) = (BTreeMap::new(), BTreeSet::new());
    for (key, value) in assembly.lines().filter_map(|line| line.split_once(':')) {
        match (key.trim(), value.trim()) {
            (".value_kind", kind) if OPTIONAL_ARGUMENTS.contains(&kind) => _ = arguments.insert(kind.to_owned()),
            (".symbol", symbol) => _ = kernels.insert(symbol.to_owned(), std::mem::take(&mut arguments)),
            _ => {}
        }
    }
    kernels
}

/// On these tests upstream keeps just what may be read, so any difference is a fault: in one direction or the other.
#[test]
fn hidden_args_drops_what_the_amdgpu_attributor_drops() -> Result<()> {
    let Some(tests) = upstream_tests("upstream_offsets::hidden_args")? else { return Ok(()) };
    let (mut kept, mut dropped) = (0, 0);
    let is_wanted = |name: &str| {
        let about = ["hostcall", "heap", "multigrid", "queue"];
        name.starts_with("implicitarg-")
            || (name.starts_with("hsa-metadata-") && about.iter().any(|word| name.contains(word)))
    };
    for file in files(&tests.join("CodeGen/AMDGPU"), is_wanted)? {
        let text = fs::read_to_string(&file)?;
        let versions = ["400", "500", "600"].map(|version| text.replace("CODE_OBJECT_VERSION", version));
        for module in BTreeSet::from(versions) {
            for processor in ["-mcpu=gfx803", "-mcpu=gfx900"] {
                let target = ["-mtriple=amdgcn-amd-amdhsa", processor];
                let after =
                    |passes| run("llc", &target, &opt(passes, &target, &module)?).map(|it| hidden_arguments(&it));
                let (all, ours, theirs) =
                    (after("verify")?, after("spacefold-hidden-args")?, after("amdgpu-attributor")?);
                for (kernel, arguments) in &ours {
                    let expected = &theirs[kernel];
                    ensure!(
                        arguments == expected,
                        "{} {processor} {kernel}: {arguments:?}, not {expected:?}",
                        file.display()
                    );
                    kept += arguments.len();
                    dropped += all[kernel].len() - arguments.len();
                }
            }
        }
    }
    println!("kept {kept} and dropped {dropped} arguments, as upstream does");
    ensure!(kept > 0 && dropped > 0, "the tests have no hidden arguments to compare");
    Ok(())
}
