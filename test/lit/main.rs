//! Runs the lit suites on the plugin that cargo has just built. `LIT_FILTER=REGEX` picks tests.

use std::io::{Write, stderr};
use std::process::Command;

use test_support::{LLVM, LLVM_BIN, Outcome, checkout, plugin};

fn lit(suite: &str, arguments: &[&str]) {
    let scratch = tempfile::tempdir().unwrap();
    let report = Command::new(std::env::var_os("LIT").unwrap_or_else(|| LLVM_BIN.join("lit").into()))
        .args(["--succinct", "--verbose", "--no-progress-bar"])
        .arg(format!("--param=plugin={}", plugin().display()))
        .arg(format!("--param=llvm_bin={}", LLVM_BIN.display()))
        .arg(format!("--param=llvm_major={}", *LLVM))
        .arg(format!("--param=scratch={}", scratch.path().display()))
        .args(arguments)
        .arg(checkout().join(suite))
        .succeeds();
    // The report says which tests were skipped, and the test harness would swallow `eprint!`.
    stderr().write_all(report.as_bytes()).unwrap();
    assert!(report.contains("  Passed") || report.contains("  Expectedly Failed"), "lit skipped every test");
}

#[test]
fn own_suite() {
    lit("test/lit", &["--show-unsupported"]);
}

/// Upstream's files are in LLVM 22's syntax.
#[cfg(feature = "llvm22")]
mod upstream {
    fn run(check: &str) {
        let tests = format!("--param=tests={}", test_support::upstream_tests().display());
        super::lit("test/upstream", &[&tests, &format!("--param=check={check}")]);
    }

    #[test]
    #[ignore = "needs LLVM's tests"]
    fn replaced() {
        run("replaced");
    }

    #[test]
    #[ignore = "needs LLVM's tests"]
    fn verified() {
        run("verified");
    }
}
