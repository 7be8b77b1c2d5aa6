//! What remains, from the plugin's missed-optimisation remarks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{advice, demangle};
use crate::assembly::{Assembly, Reached};

/// The pass that says why an access stays generic.
const ACCESS_PASS: &str = "spacefold-propagate";

#[derive(Deserialize)]
enum Document {
    Missed(Remark),
    Passed(IgnoredAny),
    Analysis(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Remark {
    pass: String,
    name: String,
    debug_loc: Option<Location>,
    function: String,
    #[serde(default)]
    args: Vec<Piece>,
}

#[derive(Deserialize)]
struct Piece {
    #[serde(rename = "String", default)]
    text: String,
}

#[derive(Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all(deserialize = "PascalCase"))]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The fields are in the order in which entries are listed.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remaining {
    pub location: Option<Location>,
    pub function: String,
    pub cause: String,
    pub message: String,
    pub advice: Option<&'static str>,
}

/// The remarks in an optimisation record that still apply to the finished code, each once.
pub fn remaining(record: &str, code: &Assembly) -> Result<Vec<Remaining>> {
    // NVPTX spells the dots in a private name as "_$_".
    let reached: BTreeMap<_, _> = code.reached.iter().map(|(name, &it)| (name.replace("_$_", "."), it)).collect();
    let counts = reached.iter().map(|(name, function)| (name, function.generic_accesses));
    let mut unexplained: BTreeMap<_, _> = counts.filter(|&(_, count)| count > 0).collect();
    let mut remaining = BTreeSet::new();
    for remark in missed(record)? {
        // Code that no kernel reaches never runs.
        if !reached.get(&remark.function).is_some_and(|function| still_costs(&remark.pass, function)) {
            continue;
        }
        if remark.pass == ACCESS_PASS {
            unexplained.remove(&remark.function);
        }
        remaining.insert(Remaining {
            location: remark.debug_loc.filter(|location| location.line > 0),
            function: demangle(&remark.function),
            advice: advice::for_cause(&remark.name),
            cause: remark.name,
            message: demangle_words(&remark.args.into_iter().map(|piece| piece.text).collect::<String>()),
        });
    }
    remaining.extend(unexplained.into_iter().map(|(function, count)| Remaining {
        location: None,
        function: demangle(function),
        cause: advice::UNEXPLAINED.to_owned(),
        message: format!(
            "{count} generic access{}, on which the plugin made no remark",
            if count == 1 { "" } else { "es" }
        ),
        advice: advice::for_cause(advice::UNEXPLAINED),
    }));
    Ok(remaining.into_iter().collect())
}

/// Whether the finished code has what this pass removes. Later passes and the back end resolve some of it themselves.
fn still_costs(pass: &str, function: &Reached) -> bool {
    match pass {
        ACCESS_PASS => function.generic_accesses > 0,
        "spacefold-load-casts" => false,
        _ if ["spacefold-copies", "spacefold-forward"].iter().any(|name| pass.starts_with(name)) => function.has_stack,
        _ => true,
    }
}

/// A message names functions and variables by their symbols.
fn demangle_words(message: &str) -> String {
    let ends_word = |c: char| !c.is_alphanumeric() && !"_$.".contains(c);
    let pieces = message.split_inclusive(ends_word).map(|piece| {
        let word = piece.trim_end_matches(ends_word);
        if word.starts_with('_') { demangle(word) + &piece[word.len()..] } else { piece.to_owned() }
    });
    pieces.collect()
}

fn missed(record: &str) -> Result<Vec<Remark>> {
    let mut remarks = Vec::new();
    for document in serde_norway::Deserializer::from_str(record) {
        if let Some(Document::Missed(remark)) = Option::deserialize(document).context("cannot read the remarks")? {
            remarks.push(remark);
        }
    }
    Ok(remarks)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remark(kind: &str, name: &str, function: &str, line: u32) -> String {
        format!(
            "--- !{kind}\nPass: spacefold-propagate\nName: {name}\nDebugLoc: {{ File: 'a b.cu', Line: {line}, \
             Column: 3 }}\nFunction: {function}\nArgs:\n  - String: 'it''s _Z1gv.2, in _x'\n...\n"
        )
    }

    #[test]
    fn only_remarks_on_code_that_runs_are_listed() {
        let record = [
            remark("Missed", "Novel", "_Z1fPi.1", 9),
            remark("Missed", "MixedSpaces", "_Z1fPi.1", 4),
            remark("Missed", "MixedSpaces", "_Z1fPi.1", 4),
            remark("Passed", "Moved", "silent", 5),
            remark("Missed", "UnknownCaller", "unreached", 6),
            remark("Missed", "Escapes", "silent", 8).replace("propagate", "forward"),
            remark("Missed", "Budget", "resolved_later", 7),
        ];
        let reached = [("_Z1fPi_$_1", 2), ("silent", 1), ("resolved_later", 0)];
        let reached = reached
            .into_iter()
            .map(|(name, generic_accesses)| (name.to_owned(), Reached { generic_accesses, has_stack: false }))
            .collect();
        let listed = remaining(&record.concat(), &Assembly { kernels: Default::default(), reached }).unwrap();
        let summary: Vec<_> = listed
            .iter()
            .map(|entry| (entry.function.as_str(), entry.cause.as_str(), entry.advice.is_some()))
            .collect();
        assert_eq!(
            summary,
            [("silent", "Unexplained", true), ("f(int*)", "MixedSpaces", true), ("f(int*)", "Novel", false)]
        );
        assert_eq!(listed[1].message, "it's g(), in _x");
    }
}
