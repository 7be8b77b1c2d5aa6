//! The plugin's remarks, from LLVM's optimisation record.

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
enum Document {
    Missed(Remark),
    Passed(Remark),
    Analysis(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Remark {
    pub pass: String,
    pub name: String,
    debug_loc: Option<Location>,
    pub function: String,
    #[serde(default)]
    args: Vec<Piece>,
    /// Which of the program's units was being compiled.
    #[serde(skip)]
    pub unit: usize,
}

#[derive(Deserialize)]
struct Piece {
    #[serde(rename = "String", default)]
    text: String,
}

#[derive(Clone, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all(deserialize = "PascalCase"))]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// There is one for each kernel and exported function.
pub const FINGERPRINT: &str = "Fingerprint";
/// Remarks of rewrites that were made, and that can cost a kernel registers while no other figure shows them.
pub const HIDDEN_COSTS: [&str; 2] = ["WholeRecord", "GuardedFence"];

impl Remark {
    pub fn message(&self) -> String {
        self.args.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub fn location(&self) -> Option<Location> {
        self.debug_loc.clone().filter(|location| location.line > 0)
    }
}

/// A compile that does not optimise may write no record.
pub fn read(record: &Path, unit: usize) -> Result<Vec<Remark>> {
    if record.exists() { parse(&crate::process::read_text(record)?, unit) } else { Ok(Vec::new()) }
}

pub fn parse(record: &str, unit: usize) -> Result<Vec<Remark>> {
    let mut remarks = Vec::new();
    let is_kept = |name: &str| name == FINGERPRINT || HIDDEN_COSTS.contains(&name);
    for document in serde_norway::Deserializer::from_str(record) {
        match Option::deserialize(document).context("cannot read the remarks")? {
            Some(Document::Missed(remark)) => remarks.push(Remark { unit, ..remark }),
            Some(Document::Passed(remark)) if is_kept(&remark.name) => remarks.push(Remark { unit, ..remark }),
            _ => {}
        }
    }
    Ok(remarks)
}
