//! Runs `test/cases` through `test/tools/check-cases`. The cases are in LLVM 22's syntax, and the goals are its counts.

#![cfg(feature = "llvm22")]

mod support;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use support::{LLVM_BIN, plugin, source};

fn check(group: &str) -> Result<()> {
    let run = Command::new(source("test/tools/check-cases"))
        .env("LLVM_BIN", LLVM_BIN)
        .args(["--again", "--plugin"])
        .arg(plugin()?)
        .arg(source("test/cases").join(group))
        .output()
        .context("cannot run check-cases, which needs python3")?;
    ensure!(run.status.success(), "{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    Ok(())
}

#[test]
fn casts() -> Result<()> {
    check("casts")
}

#[test]
fn copies() -> Result<()> {
    check("copies")
}

#[test]
fn miscompiles() -> Result<()> {
    check("miscompiles")
}

#[test]
fn offsets() -> Result<()> {
    check("offsets")
}

#[test]
fn spaces() -> Result<()> {
    check("spaces")
}

#[test]
fn traps() -> Result<()> {
    check("traps")
}
