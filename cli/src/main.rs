//! The `spacefold` command. It drives the real clang, opt and llc, and links no LLVM of its own.

mod assembly;
mod count;
mod flags;
mod inputs;
mod interrupt;
mod launch;
mod names;
mod nvcc;
mod process;
mod program;
mod report;
mod sandbox;
mod toolchain;
mod tune;
mod unit;
mod verdict;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// The status when a kernel is over a limit, or worse than it may be.
const OVER_LIMIT: u8 = 1;
/// The status when something could not be done. Clap gives a wrong argument the same.
const FAILED: u8 = 2;

/// Shows what the Spacefold plugin does to CUDA, HIP and OpenCL code, and prints the flags that load it.
#[derive(Parser)]
#[command(name = "spacefold", version)]
enum Cli {
    /// Compile with and without the plugin, compare each kernel, and explain what remains
    Report(report::Arguments),
    /// Compile a few variants of each kernel, and record the best in a decisions file
    Tune(tune::Arguments),
    /// Run an nvcc command, with clang and the plugin in nvcc's place where they can do the job
    Launch(launch::Arguments),
    /// Print the clang flags that load the plugin, after checking that clang can load it
    Flags(flags::Arguments),
    /// Print as JSON what a file of assembly holds
    #[command(hide = true)]
    Count(count::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse() {
        Cli::Report(arguments) => report::run(&arguments),
        Cli::Tune(arguments) => tune::run(&arguments),
        Cli::Launch(arguments) => launch::run(&arguments),
        Cli::Flags(arguments) => flags::run(&arguments),
        Cli::Count(arguments) => count::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        say(&format!("error: {error:#}"));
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

/// Writes a message to standard error. If that is closed, there is nobody to tell.
fn say(message: &str) {
    _ = io::stderr().write_all(format!("spacefold: {}\n", names::printable(message)).as_bytes());
}

fn status(has_failed: bool, is_over_limit: bool) -> ExitCode {
    ExitCode::from(if has_failed {
        FAILED
    } else if is_over_limit {
        OVER_LIMIT
    } else {
        0
    })
}
