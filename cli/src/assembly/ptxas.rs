//! Asks NVIDIA's assembler for what PTX does not say: registers, and the stack after inlining and spilling.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::Cost;
use crate::process;

/// The kernels of the file `ptx`, with ptxas's figures in place of the estimates.
pub fn refine(
    ptxas: &Path,
    arch: &str,
    ptx: &Path,
    relocatable: bool,
    kernels: &IndexMap<String, Cost>,
) -> Result<IndexMap<String, Cost>> {
    let mut command = Command::new(ptxas);
    command.args(["--verbose", "--gpu-name", arch]).args(relocatable.then_some("--compile-only"));
    let log = process::run(command.arg(ptx).arg("--output-file").arg(ptx.with_extension("cubin")))?.stderr;
    apply(&String::from_utf8_lossy(&log), kernels)
}

fn apply(log: &str, kernels: &IndexMap<String, Cost>) -> Result<IndexMap<String, Cost>> {
    let entries: IndexMap<_, _> =
        log.split("Compiling entry function '").skip(1).filter_map(|entry| entry.split_once('\'')).collect();
    let refined = |name: &str, cost: &Cost| {
        let entry = entries.get(name)?;
        // With recursion there is no cumulative size, and only the kernel's own frame is known.
        let stack = number_before(entry, " bytes cumulative stack size").or(number_before(entry, " bytes stack frame"));
        Some(Cost { stack_bytes: stack?, registers: Some(number_before(entry, " registers")?), ..*cost })
    };
    let kernels = kernels.iter().map(|(name, cost)| {
        Ok((name.clone(), refined(name, cost).with_context(|| format!("ptxas gave no figures for {name}"))?))
    });
    kernels.collect()
}

fn number_before(text: &str, label: &str) -> Option<u64> {
    text.split_once(label)?.0.split_whitespace().next_back()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kernel_gets_its_own_figures() {
        let log = "ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'second' for 'sm_90'
ptxas info    : Function properties for second
    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 12 registers, used 0 barriers
ptxas info    : Compiling entry function 'first' for 'sm_90'
ptxas info    : Function properties for first
    64 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 96 bytes cumulative stack size
";
        let kernels = |names: &[&str]| names.iter().map(|name| (name.to_string(), Cost::default())).collect();
        let refined = apply(log, &kernels(&["first", "second"])).unwrap();
        let figures: Vec<_> = refined.values().map(|cost| (cost.stack_bytes, cost.registers)).collect();
        assert_eq!(figures, [(96, Some(32)), (8, Some(12))]);
        assert!(apply(log, &kernels(&["third"])).is_err());
    }
}
