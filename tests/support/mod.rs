//! Where the tests find the plugin, LLVM's tools and LLVM's own tests.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::env;
use std::io::{Write, stderr};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub const LLVM_BIN: &str = env!("SPACEFOLD_LLVM_BIN");
pub const LLVM_MAJOR: &str = env!("SPACEFOLD_LLVM_MAJOR");

/// A path in the checkout.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo leaves the library beside the test programs.
pub fn plugin() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("libspacefold.so"))
}

/// LLVM's `llvm/test` directory. If there is none, this says that `test` is skipped.
pub fn upstream_tests(test: &str) -> Result<Option<PathBuf>> {
    if let Some(named) = env::var_os("LLVM_TEST_DIR") {
        let found = Path::new(&named).canonicalize();
        return found.map(Some).with_context(|| format!("LLVM_TEST_DIR names {}", named.display()));
    }
    let beside = source("../shared/upstream").canonicalize().ok();
    if beside.is_none() {
        // The test harness would swallow `eprintln!`.
        writeln!(stderr(), "skipped {test}: set LLVM_TEST_DIR to the llvm/test directory of an LLVM 22 checkout")?;
    }
    Ok(beside)
}
