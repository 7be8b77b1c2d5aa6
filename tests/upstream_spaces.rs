//! Holds `spacefold-propagate` against the two AMDGPU passes that find spaces across calls and through memory, on
//! LLVM's own tests of those. The files are read where they lie, and are in LLVM 22's syntax.

#![cfg(feature = "llvm22")]

mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use support::{LLVM_BIN, plugin, upstream_tests};

/// For each function, whether each of its accesses names a space. A copy is listed beside its original.
type Accesses = BTreeMap<String, Vec<Vec<bool>>>;

/// Whether the instruction on this line names a space, if it is an access.
fn names_a_space(line: &str) -> Option<bool> {
    let instruction = line.split_once(" = ").map_or(line.trim(), |parts| parts.1);
    let mut operands = instruction.split(", ");
    let address = match instruction.split(' ').next()? {
        "load" | "store" => operands.nth(1)?,
        "atomicrmw" | "cmpxchg" => operands.next()?,
        _ => return None,
    };
    Some(address.split_once("ptr ")?.1.starts_with("addrspace("))
}

fn accesses(file: &Path, passes: &str) -> Result<Accesses> {
    let run = Command::new(Path::new(LLVM_BIN).join("opt"))
        .args(["-S", "-mtriple=amdgcn-amd-amdhsa", &format!("-passes={passes}")])
        .arg(format!("-load-pass-plugin={}", plugin()?.display()))
        .arg(file)
        .output()?;
    ensure!(run.status.success(), "{passes}: {}", String::from_utf8_lossy(&run.stderr));
    let mut found = Accesses::new();
    for definition in String::from_utf8(run.stdout)?.split("\ndefine ").skip(1) {
        let name = definition.split_once('@').and_then(|parts| parts.1.split(['(', '.']).next());
        let body = definition.lines().take_while(|&line| line != "}");
        found.entry(name.unwrap_or_default().to_owned()).or_default().push(body.filter_map(names_a_space).collect());
    }
    Ok(found)
}

/// Each access that `upstream` narrows must be narrow in every version that we make of its function.
fn check(file: &str, upstream: &str) -> Result<()> {
    let Some(tests) = upstream_tests(&format!("upstream_spaces::{file}"))? else { return Ok(()) };
    let file = tests.join("CodeGen/AMDGPU").join(file);
    let (before, ours) = (accesses(&file, "verify")?, accesses(&file, "spacefold-propagate")?);
    let (mut narrowed, mut missed) = (0, Vec::new());
    for (name, theirs) in accesses(&file, upstream)? {
        let (at_first, theirs) = (&before[&name][0], &theirs[0]);
        let is_comparable = ours[&name].iter().chain([theirs]).all(|version| version.len() == at_first.len());
        ensure!(is_comparable, "the number of accesses in {name} has changed");
        for index in (0..theirs.len()).filter(|&index| theirs[index] && !at_first[index]) {
            narrowed += 1;
            missed.extend(ours[&name].iter().any(|version| !version[index]).then(|| format!("{name}: access {index}")));
        }
    }
    println!("upstream narrows {narrowed} accesses");
    ensure!(narrowed > 0, "upstream narrows nothing in {}", file.display());
    ensure!(missed.is_empty(), "we leave these generic: {missed:#?}");
    Ok(())
}

#[test]
fn narrows_what_the_attributor_narrows() -> Result<()> {
    check("aa-as-infer.ll", "amdgpu-attributor")
}

#[test]
fn narrows_what_kernel_argument_promotion_narrows() -> Result<()> {
    check("promote-kernel-arguments.ll", "function(amdgpu-promote-kernel-arguments,infer-address-spaces)")
}
