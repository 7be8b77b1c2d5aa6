//! What remains: the plugin's missed-optimisation remarks, held against the finished code.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::advice;
use crate::assembly::{self, Gpu, Kernel};
use crate::names::demangle;
use crate::program::remarks::{FINGERPRINT, HIDDEN_COSTS, Location, Remark};

/// The pass that gives each stack object its cause.
const EXPLAIN: &str = "spacefold-explain";

/// Remarks that explain a generic access only if no other does.
const SUSPECTS: [&str; 3] = ["Intrinsic", "HeldBack", "LeftAlone"];

/// The fields are in the order in which entries are listed.
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remaining {
    pub location: Option<Location>,
    pub function: String,
    pub cause: String,
    pub message: String,
    pub advice: Option<&'static str>,
}

/// A function that a kernel reaches.
#[derive(Default)]
struct Function<'a> {
    /// Not counting its callees'.
    generic_accesses: u64,
    /// The most that a kernel which reaches it has.
    stack_bytes: u64,
    /// A kernel that reaches it is worse than stock.
    is_losing: bool,
    remarks: Vec<&'a Remark>,
}

/// What a remark is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Access,
    Stack,
    Other,
}

/// The entries for some kernels, each once. Code that none of them reaches never runs, and has none. `losing` has the
/// symbols of those that are worse than stock.
pub fn of(gpu: Gpu, kernels: &[(&String, &Kernel)], losing: &BTreeSet<&str>, remarks: &[Remark]) -> Vec<Remaining> {
    // NVPTX spells the dots in a private name as "_$_", and AMDGPU hides one behind ".L".
    let in_ir = |name: &str| name.trim_start_matches(".L").replace("_$_", ".");
    let mut functions: BTreeMap<_, Function> = BTreeMap::new();
    for (symbol, kernel) in kernels {
        for (name, generic_accesses) in &kernel.reaches {
            let function = functions.entry(in_ir(name)).or_default();
            function.generic_accesses = *generic_accesses.max(&function.generic_accesses);
            function.stack_bytes = function.stack_bytes.max(kernel.cost.stack_bytes);
            function.is_losing |= losing.contains(symbol.as_str());
        }
    }
    for remark in remarks {
        functions.get_mut(&remark.function).into_iter().for_each(|function| function.remarks.push(remark));
    }

    let (mut remaining, mut has_object) = (BTreeSet::new(), BTreeSet::new());
    for (name, function) in &functions {
        let mut kept: Vec<_> =
            function.remarks.iter().filter_map(|it| Some((*it, function.subject(gpu, it)?))).collect();
        if function.generic_accesses > 0 && kept.iter().all(|it| it.1 != Subject::Access) {
            let suspects = function.remarks.iter().filter(|it| SUSPECTS.contains(&it.name.as_str()));
            kept.extend(suspects.map(|remark| (*remark, Subject::Access)));
            if kept.iter().all(|it| it.1 != Subject::Access) {
                let plural = if function.generic_accesses == 1 { "" } else { "es" };
                let message =
                    format!("{} generic access{plural}, on which the plugin made no remark", function.generic_accesses);
                remaining.insert(entry(function.location(), name, "Unexplained", &message));
            }
        }
        has_object.extend(kept.iter().any(|it| it.1 == Subject::Stack).then_some(name));
        remaining.extend(
            kept.iter().map(|(it, _)| entry(it.location().or(function.location()), name, &it.name, &it.message())),
        );
    }
    for (name, kernel) in kernels {
        let (location, spills) = (functions[&in_ir(name)].location(), kernel.cost.spill_bytes.unwrap_or(0));
        if spills > 0 {
            remaining.insert(entry(
                location,
                name,
                "Spills",
                &format!("the back end spills {spills} bytes of registers"),
            ));
        } else if kernel.cost.stack_bytes > 0 && !kernel.reaches.iter().any(|it| has_object.contains(&in_ir(&it.0))) {
            let message =
                format!("the back end needs {} bytes of stack for parameters and calls", kernel.cost.stack_bytes);
            remaining.insert(entry(location, name, "CallFrames", &message));
        }
    }
    remaining.into_iter().collect()
}

fn entry(location: Option<Location>, function: &str, cause: &str, message: &str) -> Remaining {
    let message = demangle_words(&message.split_whitespace().collect::<Vec<_>>().join(" "));
    Remaining {
        location,
        function: demangle(function),
        cause: cause.to_owned(),
        message,
        advice: advice::for_cause(cause),
    }
}

impl Function<'_> {
    fn location(&self) -> Option<Location> {
        self.remarks.iter().find(|remark| remark.name == FINGERPRINT)?.location()
    }

    /// Nothing, if the finished code lacks what the remark speaks of: later passes and the back end resolve some of it
    /// themselves. Of two remarks on one object, the one that fits it stays.
    fn subject(&self, gpu: Gpu, remark: &Remark) -> Option<Subject> {
        let (message, has_generic) = (remark.message(), self.generic_accesses > 0);
        let size = size(&message);
        let has_stack = self.stack_bytes >= size.unwrap_or(1);
        let of_size = |is_named: &dyn Fn(&Remark) -> bool| {
            self.remarks.iter().any(|other| is_named(other) && self::size(&other.message()) == size)
        };
        let (subject, holds) = match (remark.pass.as_str(), remark.name.as_str()) {
            ("spacefold-load-casts", _) | (_, FINGERPRINT | "Intrinsic" | "HeldBack" | "Escapes") => return None,
            (_, "InlineAssembly") => {
                (Subject::Access, has_generic && assembly::generic_accesses(gpu, message.split_once(": ")?.1) > 0)
            }
            (_, name) if HIDDEN_COSTS.contains(&name) => (Subject::Other, self.is_losing),
            (_, "DynamicStack") => (Subject::Stack, true),
            (_, "IndexedCopy") => (Subject::Stack, has_stack && !of_size(&|it| it.name == "KeptCopy")),
            (_, "KeptCopy") => {
                let is_copy = of_size(&|it| it.name == "IndexedCopy") || !of_size(&|it| it.pass == EXPLAIN);
                (Subject::Stack, has_stack && is_copy)
            }
            (EXPLAIN, _) => (Subject::Stack, has_stack),
            // These two add to the cause of an object or an access.
            (_, "StaysOnStack") => (Subject::Other, has_stack),
            (_, "OneVersion") => (Subject::Other, has_generic),
            ("spacefold-propagate", _) => (Subject::Access, has_generic),
            (pass, _) => (Subject::Other, has_stack || !pass.starts_with("spacefold-forward")),
        };
        holds.then_some(subject)
    }
}

/// Reads `stack object of 64 bytes stays` and `64 bytes stay on the stack`.
fn size(message: &str) -> Option<u64> {
    message.split_once(" bytes stay")?.0.rsplit(' ').next()?.parse().ok()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::remarks::parse;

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
            remark("Missed", "TooManyPaths", "silent", 8).replace("propagate", "forward"),
            remark("Missed", "Budget", "resolved_later", 7),
        ];
        let mut kernel = Kernel::default();
        kernel.reaches = [("_Z1fPi_$_1", 2), ("silent", 1), ("resolved_later", 0)].map(|it| (it.0.into(), it.1)).into();
        let listed =
            of(Gpu::Nvptx, &[(&"silent".into(), &kernel)], &BTreeSet::new(), &parse(&record.concat(), 0).unwrap());
        let summary: Vec<_> =
            listed.iter().map(|it| (it.function.as_str(), it.cause.as_str(), it.advice.is_some())).collect();
        assert_eq!(
            summary,
            [("silent", "Unexplained", true), ("f(int*)", "MixedSpaces", true), ("f(int*)", "Novel", false)]
        );
        assert_eq!(listed[1].message, "it's g(), in _x");
    }
}
