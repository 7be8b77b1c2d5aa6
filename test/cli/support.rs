//! A scratch directory to work in.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
pub use test_support::*;

/// Flags that compile device code, whether or not a toolkit is installed.
pub const CUDA: &[&str] = &["-xcuda", "--offload-arch=sm_80", "--cuda-feature=+ptx80", "-nogpuinc", "-nogpulib", "-O3"];
pub const HIP: &[&str] = &["-xhip", "--offload-arch=gfx942", "-nogpuinc", "-nogpulib", "-O3"];
pub const OPENCL: &[&str] = &["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O3"];

/// Its name has a space and a letter outside ASCII, so that every test tries both.
pub struct Scratch(TempDir);

impl Scratch {
    /// Holds a copy of `inputs`.
    pub fn new() -> Self {
        let scratch = Self(tempfile::Builder::new().prefix("spacefold tëst ").tempdir().unwrap());
        for input in fs::read_dir(checkout().join("test/cli/inputs")).unwrap().map(Result::unwrap) {
            fs::copy(input.path(), scratch.path(input.file_name())).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        // A file that this process had open for writing could still be busy in another test's child.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path("script.txt"), fs::Permissions::from_mode(0o755)).unwrap();
        self.command("cp").args(["script.txt", name]).succeeds();
    }

    /// A command that runs here, finds LLVM's tools first, and sees none of the user's Spacefold settings.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let rest = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths([LLVM_BIN.clone()].into_iter().chain(std::env::split_paths(&rest))).unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("PATH", path);
        for name in ["SPACEFOLD_OPTIONS", "SPACEFOLD_CLANG", "SPACEFOLD_PLUGIN"] {
            command.env_remove(name);
        }
        command
    }

    pub fn spacefold(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(command());
        command.env("SPACEFOLD_PLUGIN", plugin()).args(arguments);
        command
    }

    pub fn report(&self, arguments: &[&str]) -> Value {
        json(&self.spacefold(&["report", "--json", "--no-ptxas"]).args(arguments).succeeds())
    }

    /// A decisions file that leaves the first kernel of a file as stock LLVM has it.
    pub fn stock_decision(&self, language: &[&str], file: &str, symbol: &str) -> String {
        self.write("none.toml", "format = 1");
        let mut clang = self.command("clang");
        clang.args(language).args(self.flags(&["--compile", "--decisions=none.toml"]));
        let (_, remarks) =
            clang.args(["--offload-device-only", "-Rpass=spacefold-decisions", "-S", "-o-", file]).exits(0);
        let words: Vec<_> = remarks.split_once("remark: ").unwrap().1.split(' ').collect();
        format!(
            "format = 1\n[[unit]]\nfile = '{file}'\narch = '{}'\n\
             kernel = [{{ symbol = '{symbol}', fingerprint = '{}', stock = true }}]\n",
            words[2], words[0]
        )
    }

    /// Writes a `ptxas` by which each kernel has 60 registers, or 72 if its PTX matches the pattern. It fails from its
    /// ninth run in one command.
    pub fn write_ptxas(&self, costly: &str) {
        let script = r#"echo >>"$TMPDIR/runs" && [ "$(wc -l <"$TMPDIR/runs")" -le 8 ] || exit 1
            for word; do case $word in *.s) ptx=$word ;; esac; done
            awk '/\.entry/ { name = $NF; sub(/\(.*/, "", name); used[name] = 60 } name && /COSTLY/ { used[name] = 72 }
                 END { for (name in used) printf "Compiling entry function \047%s\047\nUsed %d registers\n", name, used[name] }
            ' "$ptx" >&2"#;
        self.write_script("ptxas", &format!("[ \"$1\" != --version ] || exit 0\n{}", script.replace("COSTLY", costly)));
    }

    /// What `spacefold flags` prints, as a shell would split it.
    pub fn flags(&self, arguments: &[&str]) -> Vec<String> {
        shlex::split(&self.spacefold(&["flags"]).args(arguments).succeeds()).unwrap()
    }
}

/// A figure of a unit's first kernel, before and after.
pub fn change(unit: &Value, figure: &str) -> (u64, u64) {
    let at = |time: &str| unit["kernels"][0][time][figure].as_u64().unwrap_or_else(|| panic!("no {figure} in {unit}"));
    (at("before"), at("after"))
}

#[track_caller]
pub fn assert_no_generic_access_is_left(unit: &Value) {
    let (before, after) = change(unit, "generic_accesses");
    assert!(before > 0 && after == 0, "{unit:#}");
}

/// The CUDA toolkit. A test that needs it is `#[ignore]`d, and fails if it is run without.
pub fn toolkit() -> PathBuf {
    std::env::var_os("CUDA_PATH").expect("set CUDA_PATH to what scripts/toolkit prints").into()
}
