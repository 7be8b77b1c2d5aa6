//! The decisions file on disk.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use spacefold_decisions::Decisions;

pub struct File {
    /// Absolute, with no link in it.
    pub path: PathBuf,
    pub decisions: Decisions,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let decisions = Decisions::read(path).map_err(anyhow::Error::msg)?;
        Ok(Self { path: path.canonicalize()?, decisions })
    }

    /// A file that is there must be valid, as it is about to be replaced.
    pub(super) fn open_or_start(path: &Path) -> Result<Self> {
        if path.exists() {
            return Self::open(path);
        }
        let cannot = || format!("cannot write {}", path.display());
        let directory = std::path::absolute(path)?.with_file_name("").canonicalize().with_context(cannot)?;
        Ok(Self { path: directory.join(path.file_name().with_context(cannot)?), decisions: Decisions::new(Vec::new()) })
    }

    fn directory(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// How the file names a source, whose path is absolute.
    pub(super) fn name_of(&self, source: &Path) -> String {
        pathdiff::diff_paths(source, self.directory()).as_deref().unwrap_or(source).display().to_string()
    }

    /// One command compiles for every GPU, so the decision for one of them is enough.
    pub fn leaves_to_nvcc(&self, source: &Path) -> bool {
        let name = self.name_of(source);
        self.decisions.units.iter().any(|unit| unit.nvcc && unit.file == name)
    }

    /// Replaces the file in one step. One that is up to date keeps its time, so that nothing is rebuilt.
    pub(super) fn write(&self, decisions: &Decisions) -> Result<()> {
        if Decisions::read(&self.path).is_ok_and(|old| old == *decisions) {
            return Ok(());
        }
        let write = || -> std::io::Result<()> {
            let permissions = self.path.metadata().map_or(Permissions::from_mode(0o666), |it| it.permissions());
            let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(self.directory())?;
            file.write_all(decisions.to_text().as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(&self.path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}
