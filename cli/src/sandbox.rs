//! Keeps the tools that a report runs from writing or deleting outside its temporary directory.
//!
//! `unit::outputs` removes the flags that ask for files. No list of them is complete, as plugins and wrappers have
//! their own, so the kernel enforces the rule too, where it has Landlock (Linux 5.13 and later).

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use tempfile::TempDir;

use crate::interrupt;

static DIRECTORY: OnceLock<PathBuf> = OnceLock::new();

/// Environment variables that make clang write a file.
const LOGS: [&str; 9] = [
    "AS_SECURE_LOG_FILE",
    "CC_LOG_DIAGNOSTICS",
    "CC_PRINT_HEADERS",
    "CC_PRINT_HEADERS_FORMAT",
    "CC_PRINT_INTERNAL_STAT",
    "CC_PRINT_OPTIONS",
    "CC_PRINT_PROC_STAT",
    "CLANG_CRASH_DIAGNOSTICS_DIR",
    "FORCE_CLANG_DIAGNOSTICS_CRASH",
];

/// Makes the process's temporary directory. Every tool that starts from now on is confined to it.
pub fn create() -> Result<TempDir> {
    let directory = temporary_directory()?;
    DIRECTORY.get_or_init(|| directory.path().to_owned());
    Ok(directory)
}

/// One that goes when the command is interrupted, too.
pub fn temporary_directory() -> Result<TempDir> {
    // Tools run in other directories, and TMPDIR may be relative.
    let directory = std::path::absolute(std::env::temp_dir()).and_then(tempfile::tempdir_in);
    let directory = directory.context("cannot make a temporary directory")?;
    interrupt::clean_up_on_signal(directory.path().to_owned()).context("cannot handle signals")?;
    Ok(directory)
}

/// A new directory in which tools may write.
pub fn subdirectory() -> Result<TempDir> {
    let parent = DIRECTORY.get().context("there is no temporary directory")?;
    tempfile::tempdir_in(parent).context("cannot make a temporary directory")
}

/// Runs a command to its end.
pub fn output(command: &mut Command) -> Result<Output> {
    for name in LOGS {
        command.env_remove(name);
    }
    // ccache may stand in for the compiler, under its name.
    command.env("CCACHE_DISABLE", "1");
    let Some(directory) = DIRECTORY.get() else { return Ok(interrupt::output(command)?) };
    if !command
        .get_envs()
        .any(|(name, value)| name == "TMPDIR" && value.is_some_and(|it| Path::new(it).starts_with(directory)))
    {
        command.env("TMPDIR", directory);
    }
    // Landlock binds a thread for good, and all that it starts.
    let confined = || confine_thread(directory).and_then(|()| Ok(interrupt::output(command)?));
    std::thread::scope(|scope| scope.spawn(confined).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Does as much as the kernel can, which may be nothing.
fn confine_thread(directory: &Path) -> Result<()> {
    let changes = AccessFs::from_write(ABI::V3);
    // Scripts write to /dev/null, and `--offload-arch=native` opens the GPU.
    let entries = ["/dev", "/dev/dri"].into_iter().flat_map(fs::read_dir).flatten().flatten();
    let devices = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_char_device()));
    Ruleset::default()
        .handle_access(changes)?
        .create()?
        .add_rules(path_beneath_rules([directory], changes))?
        .add_rules(path_beneath_rules(devices.map(|device| device.path()), AccessFs::WriteFile))?
        .restrict_self()?;
    Ok(())
}
