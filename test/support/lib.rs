//! Where the tests find what cargo has just built, LLVM's tools and LLVM's own tests.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Cargo leaves the library beside the test programs.
pub fn plugin() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libspacefold.so")
}

/// The `spacefold` command. Cargo builds it only for the test programs that `cli/Cargo.toml` lists.
pub fn command() -> PathBuf {
    plugin().parent().unwrap().with_file_name("spacefold")
}

/// The major version of LLVM that the plugin was built for.
pub static LLVM: LazyLock<u32> = LazyLock::new(|| {
    let stamp = Command::new("grep").args(["-aoE", "-m1", "Spacefold for LLVM [0-9]+"]).arg(plugin()).succeeds();
    stamp.split_whitespace().next_back().unwrap().parse().unwrap()
});

pub static LLVM_BIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let config = env::var_os("LLVM_CONFIG").unwrap_or_else(|| format!("llvm-config-{}", *LLVM).into());
    Command::new(config).arg("--bindir").succeeds().trim().into()
});

/// LLVM's `llvm/test` directory. A test that needs it is `#[ignore]`d, and fails if it is run without.
pub fn upstream_tests() -> PathBuf {
    let path = env::var_os("LLVM_TEST_DIR").map_or_else(|| "../shared/upstream".into(), PathBuf::from);
    checkout().join(&path).canonicalize().unwrap_or_else(|error| {
        panic!("{}: {error}; set LLVM_TEST_DIR to the llvm/test directory of an LLVM 22 checkout", path.display())
    })
}

pub trait Outcome {
    /// Asserts the status, and returns standard output and standard error.
    fn exits(&mut self, status: i32) -> (String, String);

    fn succeeds(&mut self) -> String {
        self.exits(0).0
    }

    /// The same, with a file that holds `input` as the last argument.
    fn succeeds_on(&mut self, input: &str) -> String;
}

impl Outcome for Command {
    fn exits(&mut self, expected: i32) -> (String, String) {
        let Output { status, stdout, stderr } = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(status.code(), Some(expected), "{self:?}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    fn succeeds_on(&mut self, input: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, input).unwrap();
        self.arg(file.path()).succeeds()
    }
}

pub fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// What `spacefold count` finds in PTX or AMDGPU assembly.
pub fn count(assembly: &str) -> Value {
    json(&Command::new(command()).arg("count").succeeds_on(assembly))
}

/// In all functions, whether or not a kernel reaches them.
pub fn generic_accesses(assembly: &str) -> u64 {
    let counted = count(assembly);
    counted["symbols"].as_object().unwrap().values().map(|symbol| symbol["generic_accesses"].as_u64().unwrap()).sum()
}
