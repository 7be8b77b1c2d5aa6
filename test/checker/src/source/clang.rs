//! Runs the real clang. Starting it costs more than compiling a small program, so one process compiles all of a
//! program's files, and `shim/tap.cpp` takes the reference from that same process.

use super::Build;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const CLANG: &str = concat!(env!("LLVM_BIN"), "/clang");
/// The exit status of `timeout` when the time ran out.
const TIMED_OUT: i32 = 124;

/// Bitcode, for each file.
pub struct Compiled {
    /// Before any pass.
    pub front_end: Vec<Vec<u8>>,
    /// What clang writes, or gives to its back end.
    pub optimised: Vec<Vec<u8>>,
}

pub struct Clang {
    /// Holds the sources.
    folder: PathBuf,
    seconds: u64,
    /// What the driver makes of each list of flags.
    jobs: HashMap<Vec<String>, Vec<String>>,
}

impl Clang {
    pub fn new(folder: &Path, seconds: u64) -> Self {
        Self { folder: folder.to_owned(), seconds, jobs: HashMap::new() }
    }

    /// The arguments that the driver gives `clang -cc1`, without those that name one file.
    fn job(&mut self, build: Build) -> Result<Vec<String>> {
        let flags = build.flags();
        if let Some(known) = self.jobs.get(&flags) {
            return Ok(known.clone());
        }
        let output = Command::new(CLANG).args(&flags).args(["-###", "/dev/null"]).output();
        let text = String::from_utf8_lossy(&output.with_context(|| format!("cannot run {CLANG}"))?.stderr).into_owned();
        let line = text.lines().find(|line| line.contains("\"-cc1\"")).with_context(|| format!("clang says {text}"))?;
        let (mut words, mut job) = (line.trim().trim_matches('"').split("\" \"").skip(1), Vec::new());
        while let Some(word) = words.next() {
            match word {
                "-o" | "-main-file-name" => _ = words.next(),
                "/dev/null" | "-clear-ast-before-backend" => {}
                _ => job.push(word.to_owned()),
            }
        }
        self.jobs.insert(flags, job.clone());
        Ok(job)
    }

    /// The inner error is clang's own failure, as "KIND: DETAIL".
    pub fn compile(&mut self, build: Build, plugin: Option<&Path>) -> Result<Result<Compiled, String>> {
        let mut command = Command::new("timeout");
        command.arg("--foreground").arg(self.seconds.to_string()).arg(CLANG).args(self.job(build)?);
        for plugin in plugin.into_iter().chain([Path::new(env!("TAP_PLUGIN"))]) {
            command.arg(["-fpass-plugin=".as_ref(), plugin.as_os_str()].join("".as_ref()));
        }
        command.args(build.files()).current_dir(&self.folder).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let output = command.output().context("cannot run clang under timeout")?;
        if output.status.code() == Some(TIMED_OUT) {
            return Ok(Err(format!("hang: clang has no end after {} s", self.seconds)));
        }
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            let cause = errors.lines().find(|line| line.contains("error") || line.contains("panicked"));
            return Ok(Err(format!("clang fails: {}", cause.map_or(output.status.to_string(), str::to_owned))));
        }
        let take = |name: String| {
            let path = self.folder.join(name);
            let bitcode = std::fs::read(&path).with_context(|| format!("clang did not write {}", path.display()))?;
            ensure!(bitcode.starts_with(b"BC"), "{} is not bitcode", path.display());
            std::fs::remove_file(path)?;
            Ok(bitcode)
        };
        let files = build.files().iter();
        Ok(Ok(Compiled {
            front_end: files.clone().map(|file| take(format!("{file}.front.bc"))).collect::<Result<_>>()?,
            optimised: files.map(|file| take(build.output(file))).collect::<Result<_>>()?,
        }))
    }
}
