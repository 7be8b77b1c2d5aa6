//! Holds `spacefold-copies` against InstCombine, on LLVM's own tests of replacing a stack copy by its source. The files
//! are read where they lie, and are in LLVM 22's syntax.

#![cfg(feature = "llvm22")]

mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use support::{LLVM_BIN, plugin, upstream_tests};

/// The files under `Transforms/InstCombine`, with the target that their own commands name.
const FILES: [(&str, &[&str]); 4] = [
    ("ptr-replace-alloca.ll", &[]),
    ("memcpy-from-global.ll", &[]),
    ("AMDGPU/ptr-replace-alloca.ll", &["-mtriple=amdgcn-amd-amdhsa"]),
    ("AMDGPU/memcpy-from-constant.ll", &["-mtriple=amdgcn-amd-amdhsa"]),
];

/// The number of allocas in each function after the passes.
fn allocas(file: &Path, target: &[&str], passes: &str) -> Result<BTreeMap<String, usize>> {
    let (load, passes) = (format!("-load-pass-plugin={}", plugin()?.display()), format!("-passes={passes}"));
    let run =
        Command::new(Path::new(LLVM_BIN).join("opt")).args(["-S", &load, &passes]).args(target).arg(file).output()?;
    ensure!(run.status.success(), "{passes} on {}: {}", file.display(), String::from_utf8_lossy(&run.stderr));
    let count = |definition: &str| {
        let (name, rest) = definition.split_once('@')?.1.split_once('(')?;
        Some((name.to_owned(), rest.split_once("\n}")?.0.matches(" = alloca ").count()))
    };
    Ok(String::from_utf8(run.stdout)?.split("\ndefine ").skip(1).filter_map(count).collect())
}

#[test]
fn copies_removes_most_allocas_that_instcombine_removes() -> Result<()> {
    let Some(tests) = upstream_tests("upstream_copies")? else { return Ok(()) };
    let (mut matched, mut missed, mut beyond) = (0, Vec::new(), Vec::new());
    for (file, target) in FILES {
        let after = |passes| allocas(&tests.join("Transforms/InstCombine").join(file), target, passes);
        let (theirs, ours) = (after("instcombine")?, after("spacefold-copies")?);
        for (function, before) in after("verify")? {
            match (theirs[&function] < before, ours[&function] < before) {
                (true, true) => matched += 1,
                (true, false) => missed.push(function),
                (false, true) => beyond.push(function),
                (false, false) => {}
            }
        }
    }
    println!("matched {matched} of {}; missed {missed:?}; removed only here: {beyond:?}", matched + missed.len());
    ensure!(matched >= 35, "only {matched} functions lose their alloca; missed {missed:?}");
    let must_stay = |name: &&String| {
        ["volatile", "capturing", "may_capture", "just_readonly", "aliased"].iter().any(|word| name.contains(word))
    };
    let wrong: Vec<_> = beyond.iter().filter(must_stay).collect();
    ensure!(wrong.is_empty(), "these copies must stay: {wrong:?}");
    Ok(())
}
