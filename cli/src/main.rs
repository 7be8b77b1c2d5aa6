//! The `spacefold` command. It drives the real clang, opt and llc, and links no LLVM of its own.

mod assembly;
mod count;
mod flags;
mod process;
mod report;
mod sandbox;
mod toolchain;
mod unit;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// The status when a kernel is over `--max-generic` or `--max-stack`.
const OVER_LIMIT: u8 = 1;
/// The status when something could not be done. Clap gives a wrong argument the same.
const FAILED: u8 = 2;

/// Shows what the Spacefold plugin does to CUDA, HIP and OpenCL code, and prints the flags that load it.
#[derive(Parser)]
#[command(name = "spacefold", version)]
enum Cli {
    /// Compile with and without the plugin, compare each kernel, and explain what remains
    Report(report::Arguments),
    /// Print the clang flags that load the plugin, after checking that clang can load it
    Flags(flags::Arguments),
    /// Print as JSON what a file of assembly holds
    #[command(hide = true)]
    Count(count::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Report(arguments) => report::run(&arguments),
        Cli::Flags(arguments) => flags::run(&arguments),
        Cli::Count(arguments) => count::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("spacefold: error: {error:#}");
        ExitCode::from(FAILED)
    })
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
