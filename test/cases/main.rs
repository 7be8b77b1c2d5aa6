//! Runs the cases through `test/tools/check-cases`. They are in LLVM 22's syntax, and the goals are its counts.

use std::process::Command;

use test_support::{LLVM_BIN, Outcome, checkout, command, plugin};

fn check(group: &str) {
    Command::new(checkout().join("test/tools/check-cases"))
        .env("LLVM_BIN", &*LLVM_BIN)
        .args(["--again", "--plugin"])
        .arg(plugin())
        .arg("--command")
        .arg(command())
        .arg(checkout().join("test/cases").join(group))
        .succeeds();
}

#[test]
fn casts() {
    check("casts");
}

#[test]
fn cliffs() {
    check("cliffs");
}

#[test]
fn copies() {
    check("copies");
}

#[test]
fn miscompiles() {
    check("miscompiles");
}

#[test]
fn offsets() {
    check("offsets");
}

#[test]
fn spaces() {
    check("spaces");
}

#[test]
fn speed() {
    check("speed");
}

#[test]
fn traps() {
    check("traps");
}
