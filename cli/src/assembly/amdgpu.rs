//! Reads AMDGPU assembly, and the code object's metadata at its end.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Cost, Counts, Kernel, Parsed};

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
    let mut current = None;
    for line in code.lines() {
        let (line, comment) = line.split_once(';').unwrap_or((line, ""));
        let line = line.trim();
        let (opcode, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let alias = if opcode == ".set" { operands.split_once(',') } else { line.split_once(" = ") };
        if let Some((name, value)) = alias {
            parsed.symbols.entry(name.trim_matches('"')).or_default().mentions.extend(words(value));
        } else if opcode == ".type" {
            current = words(operands).next();
        } else if opcode == ".size" {
            current = None;
        } else if let Some(name) = current {
            let symbol = parsed.symbols.entry(name).or_default();
            count_instruction(opcode, &mut symbol.counts);
            symbol.counts.spill_bytes += spilled_bytes(comment).unwrap_or(0);
            // Code names a symbol through a relocation, and data as an address.
            if operands.contains('@') || [".quad", ".long"].contains(&opcode) {
                symbol.mentions.extend(words(operands));
            }
        }
    }
    let metadata: Metadata = serde_norway::from_str(metadata).context("cannot read the code's HSA metadata")?;
    for kernel in metadata.kernels {
        let is_hidden = |argument: &&Argument| argument.kind.starts_with("hidden_") && argument.kind != "hidden_none";
        let cost = Cost {
            generic_accesses: 0,
            stack_bytes: kernel.stack_bytes,
            hidden_arguments: Some(kernel.arguments.iter().filter(is_hidden).count() as u64),
            registers: Some(kernel.registers),
        };
        let kinds = kernel.arguments.into_iter().map(|argument| argument.kind);
        let optional_arguments = kinds.filter(|kind| OPTIONAL_ARGUMENTS.contains(&kind.as_str())).collect();
        parsed.kernels.insert(kernel.name, Kernel { cost, optional_arguments, ..Kernel::default() });
    }
    Ok(parsed)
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
