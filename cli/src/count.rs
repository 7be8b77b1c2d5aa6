//! `spacefold count`, through which the benchmark and the tests read assembly. Its output is not promised to users.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::assembly;

#[derive(clap::Args)]
pub struct Arguments {
    /// PTX, AMDGPU assembly, or what `llvm-objdump -d` prints for an AMDGPU object
    file: PathBuf,
}

pub fn run(Arguments { file }: &Arguments) -> Result<ExitCode> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let json = serde_json::to_string_pretty(&assembly::count(&String::from_utf8_lossy(&bytes))?)?;
    crate::print(&format!("{json}\n"))?;
    Ok(ExitCode::SUCCESS)
}
