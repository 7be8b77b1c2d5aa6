//! Runs the lit suites on the plugin that cargo has just built. `LIT_FILTER=REGEX` picks tests.

mod support;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use support::{LLVM_BIN, LLVM_MAJOR, plugin, source};

fn lit(suite: &str, parameters: &[String]) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let program = std::env::var_os("LIT").unwrap_or_else(|| Path::new(LLVM_BIN).join("lit").into());
    let mut lit = Command::new(&program);
    lit.args(["--succinct", "--verbose", "--no-progress-bar"])
        .args(std::env::var_os("LIT_FILTER").map(|_| "--allow-empty-runs"))
        .arg(format!("--param=plugin={}", plugin()?.display()))
        .arg(format!("--param=llvm_bin={LLVM_BIN}"))
        .arg(format!("--param=llvm_major={LLVM_MAJOR}"))
        .arg(format!("--param=scratch={}", scratch.path().display()))
        .args(parameters.iter().map(|parameter| format!("--param={parameter}")))
        .arg(source(suite));
    // Suites run side by side, so each report is printed in one piece.
    let run =
        lit.output().with_context(|| format!("cannot run {}: see scripts/setup, or set LIT", program.display()))?;
    print!("{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    ensure!(run.status.success(), "lit failed on {suite}");
    Ok(())
}

#[test]
fn own_suite() -> Result<()> {
    lit("test/lit", &[])
}

/// Upstream's files are in LLVM 22's syntax.
#[cfg(feature = "llvm22")]
mod upstream {
    use super::*;

    fn run(check: &str) -> Result<()> {
        let Some(tests) = support::upstream_tests(&format!("upstream::{check}"))? else { return Ok(()) };
        lit("test/upstream", &[format!("tests={}", tests.display()), format!("check={check}")])
    }

    #[test]
    fn replaced() -> Result<()> {
        run("replaced")
    }

    #[test]
    fn verified() -> Result<()> {
        run("verified")
    }
}
