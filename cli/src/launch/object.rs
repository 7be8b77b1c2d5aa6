//! Makes clang's host object fit among nvcc's.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};

use crate::process::{self, Place};

/// Clang puts this before the name of the host function that launches a kernel, and nvcc does not. A kernel that one
/// compiles could then not be launched from a file that the other does.
const STUB: &str = "__device_stub__";

pub fn finish(place: &Place, object: &Path, output: &str) -> Result<()> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes).context("cannot read clang's object")?;
    let symbols: Vec<_> = file.symbols().filter(|it| it.is_global()).filter_map(|it| it.name().ok()).collect();
    ensure!(
        !symbols.iter().any(|name| name.starts_with("__kmpc_")),
        "its host code uses OpenMP, for which clang needs another runtime"
    );
    let renamed = symbols.iter().filter_map(|name| Some(format!("{name} {}\n", without_stub(name)?)));
    let (list, renamed) = (object.with_extension("names"), renamed.collect::<String>());
    let mut objcopy = place.command("objcopy");
    if !renamed.is_empty() {
        fs::write(&list, renamed)?;
        objcopy.arg(process::joined("--redefine-syms=", list));
    }
    process::run(objcopy.arg(object))?;
    fs::copy(object, output).with_context(|| format!("cannot write {output}")).map(drop)
}

/// A mangled name gives each identifier's length before it.
fn without_stub(symbol: &str) -> Option<String> {
    let (before, after) = symbol.split_once(STUB)?;
    if before.is_empty() {
        return Some(after.to_owned());
    }
    // The namespace before it may end in a digit.
    let digits = (2..=3).filter_map(|count| before.len().checked_sub(count));
    let mut lengths = digits.filter_map(|at| Some((at, before.get(at..)?.parse::<usize>().ok()?)));
    let fits = |length: usize| length > STUB.len() && length - STUB.len() <= after.len();
    let (at, length) = lengths.rfind(|&(at, length)| fits(length) && is_boundary(&before[..at]))?;
    let rest = without_stub(after).filter(|_| !after.starts_with(STUB)).unwrap_or_else(|| after.to_owned());
    Some(format!("{}{}{rest}", &before[..at], length - STUB.len()))
}

/// Whether the start of a mangled name ends between two of its identifiers.
fn is_boundary(mut start: &str) -> bool {
    while let Some(at) = start.find(|c: char| c.is_ascii_digit()) {
        let digits = start[at..].chars().take_while(char::is_ascii_digit).count();
        let length = start[at..at + digits].parse::<usize>().unwrap_or(usize::MAX);
        let Some(rest) = start[at + digits..].get(length..) else { return false };
        start = rest;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_gets_its_kernel_s_name() {
        for (stub, kernel) in [
            ("__device_stub__scale", "scale"),
            ("_Z20__device_stub__scalePf", "_Z5scalePf"),
            ("_ZN2v120__device_stub__scaleIfEEvPT_", "_ZN2v15scaleIfEEvPT_"),
        ] {
            assert_eq!(without_stub(stub).as_deref(), Some(kernel));
        }
        let long = "k".repeat(100);
        assert_eq!(without_stub(&format!("_Z115{STUB}{long}v")), Some(format!("_Z100{long}v")));
        assert_eq!(without_stub("_Z5scalePf"), None);
    }
}
