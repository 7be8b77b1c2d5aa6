//! Holds our passes against those that LLVM has for the same jobs, on LLVM's own tests of those. The files are read
//! where they lie, and are in LLVM 22's syntax.
//!
//! Each test lists the functions in which the two differ, so that a loss fails, and so does a gain that is not recorded.

mod copies;
mod offsets;
mod spaces;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use test_support::{LLVM_BIN, Outcome, plugin, upstream_tests};

const AMDGPU: &str = "-mtriple=amdgcn-amd-amdhsa";

/// The text of a file under `llvm/test`.
fn read(directory: &str, file: &str) -> String {
    let path = upstream_tests().join(directory).join(file);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn opt(passes: &str, target: &[&str], module: &str) -> String {
    Command::new(LLVM_BIN.join("opt"))
        .args(["-S", &format!("-load-pass-plugin={}", plugin().display()), &format!("-passes={passes}")])
        .args(target)
        .succeeds_on(module)
}

/// The name and the body of each function that a module defines.
fn functions(module: &str) -> impl Iterator<Item = (&str, &str)> {
    module.split("\ndefine ").skip(1).filter_map(|definition| {
        let (name, rest) = definition.split_once('@')?.1.split_once('(')?;
        Some((name, rest.split_once('\n')?.1.split_once("\n}")?.0))
    })
}

/// How many instructions with this opcode each function has.
fn instructions(opcode: &str, module: &str) -> BTreeMap<String, usize> {
    let pattern = format!(" = {opcode} ");
    functions(module).map(|(name, body)| (name.to_owned(), body.matches(&pattern).count())).collect()
}

#[track_caller]
fn assert_listed(what: &str, found: &BTreeSet<String>, listed: &[&str]) {
    let listed: BTreeSet<_> = listed.iter().map(|&name| name.to_owned()).collect();
    let (new, gone): (Vec<_>, Vec<_>) = (found.difference(&listed).collect(), listed.difference(found).collect());
    assert!(new.is_empty() && gone.is_empty(), "{what}, but not listed: {new:#?}\nlisted, but not {what}: {gone:#?}");
}
