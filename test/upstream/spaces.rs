//! `spacefold-propagate` against the two AMDGPU passes that find spaces across calls and through memory.

use std::collections::{BTreeMap, BTreeSet};

use crate::{AMDGPU, assert_listed, functions, opt, read};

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

fn accesses(passes: &str, module: &str) -> Accesses {
    let mut found = Accesses::new();
    for (name, body) in functions(&opt(passes, &[AMDGPU], module)) {
        let original = name.split_once('.').map_or(name, |parts| parts.0);
        found.entry(original.to_owned()).or_default().push(body.lines().filter_map(names_a_space).collect());
    }
    found
}

/// The functions with an access that `upstream` narrows, and that is generic in some version that we make.
fn missed(file: &str, upstream: &str) -> BTreeSet<String> {
    let module = read("CodeGen/AMDGPU", file);
    let (before, ours) = (accesses("verify", &module), accesses("spacefold-propagate", &module));
    let (mut narrowed, mut missed) = (0, BTreeSet::new());
    for (name, theirs) in accesses(upstream, &module) {
        let (at_first, theirs) = (&before[&name][0], &theirs[0]);
        let is_comparable = ours[&name].iter().chain([theirs]).all(|version| version.len() == at_first.len());
        assert!(is_comparable, "the number of accesses in {name} has changed");
        for index in (0..theirs.len()).filter(|&index| theirs[index] && !at_first[index]) {
            narrowed += 1;
            if ours[&name].iter().any(|version| !version[index]) {
                missed.insert(name.clone());
            }
        }
    }
    println!("upstream narrows {narrowed} accesses in {file}");
    assert!(narrowed > 0, "there is nothing to compare");
    missed
}

#[test]
#[ignore = "needs LLVM's tests"]
fn narrows_what_the_attributor_narrows() {
    assert_listed("missed", &missed("aa-as-infer.ll", "amdgpu-attributor"), &[]);
}

#[test]
#[ignore = "needs LLVM's tests"]
fn narrows_what_kernel_argument_promotion_narrows() {
    let upstream = "function(amdgpu-promote-kernel-arguments,infer-address-spaces)";
    assert_listed("missed", &missed("promote-kernel-arguments.ll", upstream), &[]);
}
