//! `spacefold count`, through which the benchmark and the tests read assembly. Its output is not promised to users.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::{assembly, process};

#[derive(clap::Args)]
pub struct Arguments {
    /// PTX, AMDGPU assembly, or what `llvm-objdump -d` prints for an AMDGPU object
    file: PathBuf,
}

pub fn run(Arguments { file }: &Arguments) -> Result<ExitCode> {
    let json = serde_json::to_string_pretty(&assembly::count(&process::read_text(file)?)?)?;
    crate::print(&format!("{json}\n"))?;
    Ok(ExitCode::SUCCESS)
}
