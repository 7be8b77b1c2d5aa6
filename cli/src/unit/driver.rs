//! Asks clang's driver what a command means. `clang -###` lists its jobs without running any.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::outputs;
use crate::assembly::Gpu;
use crate::process::{self, Place};

/// A program and its arguments.
pub struct Job(pub Vec<OsString>);

pub struct Listing {
    pub jobs: Vec<Job>,
    /// The driver lists the jobs even after most errors.
    pub outcome: Result<()>,
}

pub fn list(compiler: &Path, arguments: &[OsString], place: &Place) -> Result<Listing> {
    let mut driver = place.command(compiler);
    driver.args(["-###", "-w"]).args(arguments);
    let edits = outputs::driver_edits(place.variable("CCC_OVERRIDE_OPTIONS"));
    let (printed, outcome) = process::attempt(driver.env("CCC_OVERRIDE_OPTIONS", edits))?;
    let (mut jobs, mut text) = (Vec::new(), Vec::new());
    for line in printed.stderr.split_inclusive(|&byte| byte == b'\n') {
        // An argument may hold a newline, so a job ends only where its quotes do.
        if !text.is_empty() || line.starts_with(b" \"") {
            text.extend(line);
            if let Some(words) = shlex::bytes::split(&text) {
                jobs.push(Job(words.into_iter().map(OsString::from_vec).collect()));
                text.clear();
            }
        }
    }
    Ok(Listing { jobs, outcome })
}

/// The clang behind a compiler, which may be a wrapper such as `hipcc` that adds flags of its own.
pub fn front_end(compiler: &Path) -> PathBuf {
    let arguments = ["-fsyntax-only", "-xc", "/dev/null"].map(OsString::from);
    let jobs = list(compiler, &arguments, &Place::here()).map(|listing| listing.jobs).unwrap_or_default();
    jobs.iter().find(|job| job.compiles()).map_or(compiler, Job::program).to_owned()
}

impl Job {
    pub fn program(&self) -> &Path {
        Path::new(&self.0[0])
    }

    pub fn compiles(&self) -> bool {
        self.0.get(1).is_some_and(|mode| mode == "-cc1")
    }

    pub fn gpu(&self) -> Option<Gpu> {
        self.value("-triple").filter(|_| self.compiles()).and_then(Gpu::of_triple)
    }

    pub fn has(&self, flag: impl AsRef<OsStr>) -> bool {
        self.0.iter().any(|word| word == flag.as_ref())
    }

    /// What follows each use of a flag.
    pub fn values<'a>(&'a self, flag: &str) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        self.values(flag).next_back()?.to_str()
    }

    /// The last flag that starts so.
    pub fn last(&self, start: &str) -> Option<&str> {
        self.0.iter().rev().filter_map(|word| word.to_str()).find(|word| word.starts_with(start))
    }
}
