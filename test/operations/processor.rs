//! The tools that compile for a processor. `main.rs` lists the processors.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use test_support::{LLVM, LLVM_BIN, plugin};

#[derive(Clone, Copy, PartialEq)]
pub struct Processor(pub &'static str);

/// The output of a tool, or its complaint.
pub type Outcome = Result<String, String>;

impl Processor {
    pub fn is_nvidia(self) -> bool {
        self.0.starts_with("sm_")
    }

    pub fn has_clusters(self) -> bool {
        self.0
            .strip_prefix("sm_")
            .is_some_and(|number| number.trim_end_matches(['a', 'f']).parse::<u32>().unwrap() >= 90)
    }

    /// Those that this LLVM knows for the same target.
    pub fn all_of_its_target(self) -> Vec<Self> {
        let listing = self.tool("llc").args(["-mcpu=help", "/dev/null", "-o", "-"]).output().unwrap().stderr;
        let listing = String::from_utf8(listing).unwrap().leak();
        let names = listing.lines().filter(|line| line.ends_with(" processor."));
        let names: BTreeSet<_> = names.filter_map(|line| line.split_whitespace().next()).collect();
        names.into_iter().filter(|name| name.starts_with(&self.0[..3])).map(Self).collect()
    }

    fn tool(self, name: &str) -> Command {
        let mut tool = Command::new(LLVM_BIN.join(name));
        if self.is_nvidia() {
            let ptx = if *LLVM >= 21 { "-mattr=+ptx88" } else { "-mattr=+ptx85" };
            tool.args(["-mtriple=nvptx64-nvidia-cuda", ptx]);
        } else {
            tool.arg("-mtriple=amdgcn-amd-amdhsa");
        }
        // Many runs crash, and naming their frames would take most of the time.
        tool.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        tool
    }

    fn run(self, name: &str, arguments: &[&str], module: &str) -> Outcome {
        let input = tempfile::NamedTempFile::new().unwrap();
        fs::write(&input, module).unwrap();
        let mut tool = self.tool(name);
        // Every function may be copied for every space, and AMDGPU's volatile accesses move too.
        tool.env("SPACEFOLD_OPTIONS", "max-growth=10000,volatile");
        outcome(tool.arg(format!("-mcpu={}", self.0)).args(arguments).arg(input.path()).args(["-o", "-"]))
    }

    pub fn optimise(self, module: &str, passes: &str, with_plugin: bool) -> Outcome {
        let load = format!("-load-pass-plugin={}", plugin().display());
        self.run("opt", &["-S", "-passes", passes, &load][..3 + usize::from(with_plugin)], module)
    }

    /// The assembly. If `PTXAS` names NVIDIA's assembler, that must accept it too.
    pub fn generate_code(self, module: &str) -> Outcome {
        let assembly = self.run("llc", &[], module)?;
        if let Some(ptxas) = std::env::var_os("PTXAS").filter(|_| self.is_nvidia()) {
            let scratch = tempfile::tempdir().unwrap();
            let (input, output) = (scratch.path().join("in.ptx"), scratch.path().join("out.cubin"));
            fs::write(&input, &assembly).unwrap();
            outcome(Command::new(ptxas).args(["-O0", "-c", "-arch", self.0]).arg(input).arg("-o").arg(output))?;
        }
        Ok(assembly)
    }
}

fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
