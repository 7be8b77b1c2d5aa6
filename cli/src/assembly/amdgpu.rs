//! Reads AMDGPU assembly, and the code object's metadata at its end.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::loops::Flow;
use super::{Cost, Counts, Kernel, Parsed, Symbol, occupancy};

const OPTIONAL_ARGUMENTS: [&str; 6] = [
    "hidden_completion_action",
    "hidden_default_queue",
    "hidden_heap_v1",
    "hidden_hostcall_buffer",
    "hidden_multigrid_sync_arg",
    "hidden_queue_ptr",
];

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

/// The stack and the registers include what the kernel's callees need.
#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
    #[serde(rename = ".private_segment_fixed_size")]
    stack_bytes: u64,
    #[serde(rename = ".vgpr_count")]
    registers: u64,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u64,
    #[serde(rename = ".max_flat_workgroup_size")]
    widest_launch: u64,
    #[serde(rename = ".uses_dynamic_stack", default)]
    has_dynamic_stack: bool,
}

#[derive(Deserialize)]
struct Argument {
    #[serde(rename = ".value_kind")]
    kind: String,
}

pub(super) fn parse(text: &str) -> Result<Parsed<'_>> {
    let (code, metadata) = text
        .split_once("\t.amdgpu_metadata\n")
        .and_then(|(code, rest)| Some((code, rest.split_once("\t.end_amdgpu_metadata")?.0)))
        .context("the code has no HSA metadata; of AMDGPU's targets, only amdgcn-amd-amdhsa can be measured")?;
    let mut parsed = Parsed::default();
    let (mut current, mut last, mut flow) = (None, "", Flow::default());
    let mut occupancies = HashMap::new();
    for line in code.lines() {
        let (line, comment) = line.split_once(';').unwrap_or((line, ""));
        let line = line.trim();
        let (opcode, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let alias = if opcode == ".set" { operands.split_once(',') } else { line.split_once(" = ") };
        if let Some(waves) = comment.strip_prefix(" Occupancy: ") {
            occupancies.insert(last, waves);
        } else if let Some((name, value)) = alias {
            match name.trim_matches('"').strip_suffix(".has_indirect_call") {
                Some(_) => parsed.symbols.entry(last).or_default().has_indirect_call |= value.trim() == "1",
                None => parsed.symbols.entry(name.trim_matches('"')).or_default().mention(words(value), true),
            }
        } else if opcode == ".type" {
            current = words(operands).next();
            last = current.unwrap_or_default();
        } else if let Some(name) = current {
            let symbol = parsed.symbols.entry(name).or_default();
            if opcode == ".size" {
                finish(std::mem::take(&mut flow), symbol);
                current = None;
                continue;
            }
            read_instruction(opcode, operands, symbol, &mut flow);
            symbol.counts.spill_bytes += spilled_bytes(comment).unwrap_or(0);
        }
    }
    // A callee looks like a variable, but only a function that calls can have one. The device library's settings are none.
    let callers = parsed.symbols.values().filter(|symbol| symbol.counts.calls > 0);
    parsed.imports = callers
        .flat_map(|symbol| &symbol.mentions)
        .filter(|it| it.is_call && !it.name.starts_with("__oclc_"))
        .map(|it| it.name)
        .collect();
    let metadata: Metadata = serde_norway::from_str(metadata).context("cannot read the code's HSA metadata")?;
    for kernel in metadata.kernels {
        let is_hidden = |argument: &&Argument| argument.kind.starts_with("hidden_") && argument.kind != "hidden_none";
        let cost = Cost {
            stack_bytes: kernel.stack_bytes,
            hidden_arguments: Some(kernel.arguments.iter().filter(is_hidden).count() as u64),
            registers: Some(kernel.registers),
            occupancy: occupancies
                .get(kernel.name.as_str())
                .and_then(|stated| occupancy::of_amdgpu(stated, kernel.registers, kernel.scalar_registers)),
            widest_launch: Some(kernel.widest_launch),
            spill_bytes: Some(0),
            ..Cost::default()
        };
        if let Some(symbol) = parsed.symbols.get_mut(kernel.name.as_str()) {
            symbol.has_dynamic_stack = kernel.has_dynamic_stack;
        }
        let kinds = kernel.arguments.into_iter().map(|argument| argument.kind);
        let optional_arguments = kinds.filter(|kind| OPTIONAL_ARGUMENTS.contains(&kind.as_str())).collect();
        parsed.kernels.insert(kernel.name, Kernel { cost, optional_arguments, ..Kernel::default() });
    }
    Ok(parsed)
}

fn read_instruction<'a>(opcode: &'a str, operands: &'a str, symbol: &mut Symbol<'a>, flow: &mut Flow<'a>) {
    count_instruction(opcode, &mut symbol.counts);
    // Before gfx940 the stack is a buffer, which these registers describe.
    symbol.counts.stack_accesses += u64::from(opcode.starts_with("buffer_") && operands.contains("s[0:3]"));
    if let Some(label) = opcode.strip_suffix(':') {
        flow.label(label, symbol);
    } else if [".quad", ".long"].contains(&opcode) {
        symbol.mention(words(operands), false);
    } else if let Some((before, relocation)) = operands.split_once('@').filter(|_| !opcode.starts_with('.')) {
        symbol.mention(words(before).last().into_iter(), !relocation.starts_with("abs"));
    } else if opcode == "s_endpgm" || opcode.starts_with("s_setpc") || opcode.starts_with("s_set_pc") {
        flow.branch(std::iter::empty(), false, symbol);
    } else if operands.contains(".LBB") {
        // A far branch computes its target first, and then sets the counter.
        flow.branch(words(operands), opcode != "s_branch", symbol);
    }
    symbol.counts.calls += u64::from(opcode.starts_with("s_swappc") || opcode.starts_with("s_swap_pc"));
}

/// A callee's address is computed before the loop, so a call in a loop may be of any function that is named.
fn finish<'a>(flow: Flow<'a>, symbol: &mut Symbol<'a>) {
    if flow.finish(symbol) {
        symbol.mentions.iter_mut().for_each(|mention| mention.in_loop = true);
    }
}

pub(super) fn count_fragment(text: &str) -> Counts {
    let mut counts = Counts::default();
    text.lines()
        .filter_map(|line| line.split_whitespace().next())
        .for_each(|opcode| count_instruction(opcode, &mut counts));
    counts
}

/// A disassembly has no metadata, and so no kernels.
pub(super) fn parse_disassembly(text: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    for line in text.lines() {
        if let Some((_, name)) = line.strip_suffix(">:").and_then(|label| label.split_once('<')) {
            parsed.symbols.entry(name).or_default();
        } else if let Some((opcode, (_, symbol))) = line.split_whitespace().next().zip(parsed.symbols.last_mut()) {
            count_instruction(opcode, &mut symbol.counts);
        }
    }
    parsed
}

/// Counts nothing for a label or a directive.
fn count_instruction(opcode: &str, counts: &mut Counts) {
    let Some((family, operation)) = opcode.split_once('_') else { return };
    if !family.starts_with(|c: char| c.is_ascii_lowercase()) || opcode.contains(':') {
        return;
    }
    let is = |starts: &[&str]| {
        matches!(family, "flat" | "global" | "ds") && starts.iter().any(|start| operation.starts_with(start))
    };
    counts.instructions += 1;
    counts.generic_accesses += u64::from(family == "flat");
    counts.stack_accesses += u64::from(family == "scratch");
    counts.reads += u64::from(is(&["load", "read"]));
    counts.writes += u64::from(is(&["store", "write", "atomic", "add"]));
}

/// Reads the comment `4-byte Folded Spill`.
fn spilled_bytes(comment: &str) -> Option<u64> {
    let (bytes, kind) = comment.rsplit(';').next()?.trim().split_once("-byte ")?;
    kind.ends_with("Spill").then(|| bytes.parse().ok())?
}

/// Identifiers. One with unusual characters stands in quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split('"').enumerate().flat_map(|(index, piece)| {
        let quoted = index % 2 == 1;
        piece.split(move |c: char| !quoted && !c.is_alphanumeric() && !"_$.".contains(c))
    });
    pieces.filter(|word| !word.is_empty())
}
