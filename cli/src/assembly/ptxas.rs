//! Reads from the logs of `ptxas` and `nvlink` what PTX does not say: registers, spills, and the stack after inlining.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::{Kernels, Logs, Parsed, graph, occupancy};

const FRAME: &str = " bytes stack frame";
const SPILLS: &str = " bytes spill stores";

pub(super) fn refine(files: &mut [Parsed], logs: &Logs) -> Result<Kernels> {
    if logs.is_relocatable {
        for (file, log) in files.iter_mut().zip(&logs.ptxas) {
            describe_functions(file, log);
        }
    }
    let mut kernels = graph::charge_kernels(files)?;
    let entries: Vec<_> = logs.ptxas.iter().map(|log| parts(log, "Compiling entry function '", '\'')).collect();
    let linked = logs.nvlink.as_ref().map(|log| parts(log, "Function properties for '", '\''));
    for (name, kernel) in &mut kernels {
        let unknown = || format!("ptxas gave no figures for {name}");
        let (cost, entry) = (&mut kernel.cost, entries[kernel.file].get(name.as_str()).with_context(unknown)?);
        if logs.is_relocatable {
            // Only the link tells the callees' registers.
            let entry = linked.as_ref().and_then(|linked| linked.get(name.as_str()));
            cost.registers = entry.and_then(|entry| numbers_before(entry, " registers").next());
            cost.stack_bytes =
                cost.stack_bytes.max(entry.and_then(|it| numbers_before(it, " stack,").next()).unwrap_or(0));
        } else {
            // The entry also lists the kernel's own copy of each callee. With recursion it has no cumulative size.
            let cumulative = numbers_before(entry, " bytes cumulative stack size").next();
            cost.stack_bytes = cumulative.unwrap_or_else(|| numbers_before(entry, FRAME).sum());
            cost.spill_bytes = Some(numbers_before(entry, SPILLS).sum());
            cost.registers = Some(numbers_before(entry, " registers").next().with_context(unknown)?);
        }
        cost.occupancy = cost.registers.map(|registers| occupancy::of_nvptx(logs.arch, registers));
        cost.widest_launch = cost.registers.map(|registers| occupancy::widest_launch(registers, cost.widest_launch));
    }
    Ok(kernels)
}

/// In relocatable code each function is assembled once, by itself.
fn describe_functions(file: &mut Parsed, log: &str) {
    let described = parts(log, "Function properties for ", '\n');
    for (name, symbol) in &mut file.symbols {
        // One that is not listed was inlined.
        let figure = |label| described.get(name).and_then(|part| numbers_before(part, label).next()).unwrap_or(0);
        (symbol.frame_bytes, symbol.counts.spill_bytes) = (figure(FRAME), figure(SPILLS));
    }
    file.kernels.values_mut().for_each(|kernel| kernel.cost.spill_bytes = Some(0));
}

/// The text from each heading to the next, by the name that follows the heading.
fn parts<'a>(log: &'a str, heading: &str, end: char) -> HashMap<&'a str, &'a str> {
    log.split(heading).skip(1).filter_map(|part| part.split_once(end)).collect()
}

fn numbers_before<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = u64> {
    text.match_indices(label).filter_map(|(at, _)| text[..at].split_whitespace().next_back()?.parse().ok())
}
