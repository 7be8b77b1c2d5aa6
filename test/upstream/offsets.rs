//! `spacefold-forward` against the Attributor, and `spacefold-hidden-args` against AMDGPU's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use serde_json::Value;
use test_support::{LLVM_BIN, Outcome, count, upstream_tests};

use crate::{AMDGPU, assert_listed, instructions, opt, read};

/// The Attributor leaves fewer loads than `spacefold-forward`.
const MISSED: &[&str] = &[
    "value-simplify-pointer-info.ll: atomicrmw",
    "value-simplify-pointer-info.ll: conditional_malloc",
    "value-simplify-pointer-info.ll: may_access_after_return_no_choice1",
    "value-simplify-pointer-info.ll: may_access_after_return_no_choice2",
    "value-simplify-pointer-info.ll: recursive_load_store",
];

/// The name and the text of each wanted IR file in a directory.
fn modules(directory: &str, wanted: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
    let entries = fs::read_dir(upstream_tests().join(directory)).unwrap_or_else(|error| panic!("{directory}: {error}"));
    let names = entries.filter_map(|entry| entry.unwrap().file_name().into_string().ok());
    let names = names.filter(|name| name.ends_with(".ll") && wanted(name));
    names.map(|name| (name.clone(), read(directory, &name))).collect()
}

#[test]
#[ignore = "needs LLVM's tests"]
fn forward_removes_the_loads_that_the_attributor_removes() {
    let (mut matched, mut missed) = (0, BTreeSet::new());
    for (file, module) in modules("Transforms/Attributor", |name| name.contains("pointer-info")) {
        let loads = |passes| instructions("load", &opt(passes, &[], &module));
        let (before, ours) = (loads("verify"), loads("spacefold-forward,dce"));
        for (function, theirs) in loads("attributor") {
            match before.get(&function) {
                Some(&at_first) if theirs < at_first && ours[&function] <= theirs => matched += 1,
                Some(&at_first) if theirs < at_first => _ = missed.insert(format!("{file}: {function}")),
                _ => {}
            }
        }
    }
    println!("matched in {matched} of {} functions", matched + missed.len());
    assert_listed("missed", &missed, MISSED);
}

/// The optional hidden arguments that each kernel has after the passes.
fn optional_arguments(passes: &str, target: &[&str], module: &str) -> BTreeMap<String, Vec<Value>> {
    let assembly =
        Command::new(LLVM_BIN.join("llc")).args(target).arg("-o=-").succeeds_on(&opt(passes, target, module));
    let counted = count(&assembly);
    let kernels = counted["kernels"].as_object().unwrap().iter();
    kernels.map(|(name, kernel)| (name.clone(), kernel["optional_arguments"].as_array().unwrap().clone())).collect()
}

/// On these tests upstream keeps just what may be read, so any difference is a fault: in one direction or the other.
#[test]
#[ignore = "needs LLVM's tests"]
fn hidden_args_drops_what_the_amdgpu_attributor_drops() {
    let (mut kept, mut dropped) = (0, 0);
    let is_wanted = |name: &str| {
        let about = ["hostcall", "heap", "multigrid", "queue"];
        name.starts_with("implicitarg-")
            || (name.starts_with("hsa-metadata-") && about.iter().any(|word| name.contains(word)))
    };
    for (file, text) in modules("CodeGen/AMDGPU", is_wanted) {
        let versions = ["400", "500", "600"].map(|version| text.replace("CODE_OBJECT_VERSION", version));
        for module in BTreeSet::from(versions) {
            for processor in ["-mcpu=gfx803", "-mcpu=gfx900"] {
                let [all, ours, theirs] = ["verify", "spacefold-hidden-args", "amdgpu-attributor"]
                    .map(|passes| optional_arguments(passes, &[AMDGPU, processor], &module));
                for (kernel, arguments) in &ours {
                    assert_eq!(arguments, &theirs[kernel], "{file} {processor} {kernel}");
                    kept += arguments.len();
                    dropped += all[kernel].len() - arguments.len();
                }
            }
        }
    }
    println!("kept {kept} and dropped {dropped} arguments, as upstream does");
    assert!(kept > 0 && dropped > 0, "the tests have no hidden arguments to compare");
}
