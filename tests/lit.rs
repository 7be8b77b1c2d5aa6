//! Runs the lit suites on the plugin that cargo has just built. `LIT_FILTER=REGEX` picks tests.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const LLVM_BIN: &str = env!("SPACEFOLD_LLVM_BIN");

/// Cargo leaves the library beside the test programs.
fn plugin() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("libspacefold.so"))
}

fn lit(suite: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let status = Command::new(Path::new(LLVM_BIN).join("lit"))
        .args(["--succinct", "--verbose", "--no-progress-bar", "--allow-empty-runs"])
        .arg(format!("--param=plugin={}", plugin()?.display()))
        .arg(format!("--param=llvm_bin={LLVM_BIN}"))
        .arg(format!("--param=scratch={}", scratch.path().display()))
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(suite))
        .status()
        .context("cannot run lit; scripts/setup installs it")?;
    ensure!(status.success(), "lit failed on {suite}");
    Ok(())
}

#[test]
fn own_suite() -> Result<()> {
    lit("test/lit")
}
