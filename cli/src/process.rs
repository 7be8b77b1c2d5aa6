//! Running a tool, and turning its failure into one message.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::sandbox;

/// The most lines of a tool's complaint that are passed on. The first error is the one to fix.
const COMPLAINT_LINES: usize = 20;

/// What a tool that succeeded wrote.
pub struct Printed {
    pub stdout: String,
    /// Not decoded, as it may hold paths.
    pub stderr: Vec<u8>,
}

pub fn run(command: &mut Command) -> Result<Printed> {
    let program = Path::new(command.get_program()).to_owned();
    let output =
        sandbox::output(command.stdin(Stdio::null())).with_context(|| format!("cannot run {}", program.display()))?;
    if !output.status.success() {
        let name = program.file_name().unwrap_or_default().display();
        match complaint(&String::from_utf8_lossy(&output.stderr)) {
            said if said.is_empty() => bail!("{name} failed ({})", output.status),
            said => bail!("{name} failed:\n{said}"),
        }
    }
    Ok(Printed { stdout: String::from_utf8_lossy(&output.stdout).into_owned(), stderr: output.stderr })
}

/// The diagnostics, without the banner and commands of `clang -###` or the stack dump after a fatal error.
fn complaint(stderr: &str) -> String {
    const BANNER: [&str; 6] =
        ["Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", " \"", " (in-process)"];
    let is_banner = |line: &str| line.contains("clang version ") || BANNER.iter().any(|start| line.starts_with(start));
    let lines = stderr.lines().take_while(|line| !line.starts_with("PLEASE submit a bug report"));
    let mut lines: Vec<_> = lines.filter(|line| !is_banner(line)).take(COMPLAINT_LINES + 1).collect();
    if let Some(excess) = lines.get_mut(COMPLAINT_LINES) {
        *excess = "...";
    }
    lines.join("\n").trim_end().to_owned()
}
