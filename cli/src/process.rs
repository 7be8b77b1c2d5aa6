//! Running a tool, and turning its failure into one message.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow};

use crate::sandbox;

/// The most lines of a tool's complaint that are passed on. The first error is the one to fix.
const COMPLAINT_LINES: usize = 20;

/// What a tool wrote.
pub struct Printed {
    pub stdout: String,
    /// Not decoded, as it may hold paths.
    pub stderr: Vec<u8>,
}

/// Where and with which variables a build runs its compiler.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub directory: PathBuf,
    pub variables: Vec<(String, String)>,
}

impl Place {
    pub fn here() -> Self {
        Self { directory: ".".into(), variables: Vec::new() }
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).envs(self.variables.iter().cloned());
        command
    }

    /// The last value that is given to a variable here.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().rfind(|variable| variable.0 == name).map(|variable| variable.1.as_str())
    }

    /// The program that a shell would run here.
    pub fn find(&self, program: &Path) -> Option<PathBuf> {
        let path = self.variable("PATH").map(OsString::from).or_else(|| std::env::var_os("PATH"));
        which::which_in(program, path, std::path::absolute(&self.directory).ok()?).ok()
    }
}

pub fn run(command: &mut Command) -> Result<Printed> {
    let (printed, outcome) = attempt(command)?;
    outcome.map(|()| printed)
}

/// What a tool wrote, whether or not it succeeded.
pub fn attempt(command: &mut Command) -> Result<(Printed, Result<()>)> {
    let program = Path::new(command.get_program()).to_owned();
    let output =
        sandbox::output(command.stdin(Stdio::null())).with_context(|| format!("cannot run {}", program.display()))?;
    let name = program.file_name().unwrap_or_default().display();
    let outcome = match complaint(&String::from_utf8_lossy(&output.stderr)) {
        _ if output.status.success() => Ok(()),
        said if said.is_empty() => Err(anyhow!("{name} failed ({})", output.status)),
        said => Err(anyhow!("{name} failed:\n{said}")),
    };
    Ok((Printed { stdout: String::from_utf8_lossy(&output.stdout).into_owned(), stderr: output.stderr }, outcome))
}

/// The line of a failure that says most.
pub fn first_error(error: &anyhow::Error) -> String {
    let text = format!("{error:#}");
    let mut lines = text.lines();
    let start = lines.next().unwrap_or_default();
    let cause = lines.clone().find(|line| line.contains("error") || line.contains("fatal")).or(lines.next());
    cause.map_or_else(|| start.to_owned(), |cause| format!("{start} {}", cause.trim()))
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A flag and its value as one word.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    [flag.as_ref(), value.as_ref()].into_iter().collect()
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
