//! Reads AMDGPU assembly, and the code object's metadata at its end.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Cost, Parsed};

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

/// The stack and the registers include what the kernel's callees need.
#[derive(Deserialize)]
struct Kernel {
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
        let line = line.split_once(';').map_or(line, |(code, _)| code).trim();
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
            symbol.generic_accesses += u64::from(opcode.starts_with("flat_"));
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
        parsed.kernels.insert(kernel.name, cost);
    }
    Ok(parsed)
}

/// Identifiers. One with unusual characters stands in quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split('"').enumerate().flat_map(|(index, piece)| {
        let quoted = index % 2 == 1;
        piece.split(move |c: char| !quoted && !c.is_alphanumeric() && !"_$.".contains(c))
    });
    pieces.filter(|word| !word.is_empty())
}
