//! The decisions file: for each kernel, which costly rewrites are held back or pushed further.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// A kind of rewrite that can cost registers. Each is sound whether or not it is made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize, strum::AsRefStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rewrite {
    /// Accesses name their space.
    Spaces,
    /// Stack objects go, into registers or to the memory that they copy.
    Stack,
    /// Loads become read-only or wider, and are not repeated.
    Loads,
    /// Arithmetic moves up to its inputs.
    Arithmetic,
}

impl Rewrite {
    pub const ALL: [Self; 4] = [Self::Spaces, Self::Stack, Self::Loads, Self::Arithmetic];
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decisions {
    format: u32,
    #[serde(default, rename = "unit", skip_serializing_if = "Vec::is_empty")]
    pub units: Vec<Unit>,
}

/// One file for one GPU.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// From the directory of the decisions file.
    pub file: String,
    /// The processor, such as `sm_90`.
    pub arch: String,
    /// Of the code, flags and tools that it was tuned with. Only `spacefold tune` reads it.
    #[serde(default)]
    pub digest: String,
    /// The name of the source file, if `file` is IR that was made from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// `spacefold launch` leaves the file to nvcc.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nvcc: bool,
    /// Those for which the default was not the best.
    #[serde(default, rename = "kernel", skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Decision>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The [lasting name](lasting_name) of a kernel, or of a function that a kernel in another file calls.
    pub symbol: String,
    /// Of the kernel and its callees, before any optimisation.
    pub fingerprint: String,
    /// The plugin leaves the kernel alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stock: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hold: Vec<Rewrite>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub push: Vec<Rewrite>,
}

impl Decisions {
    /// Sorts them, so that the same decisions give the same file.
    pub fn new(mut units: Vec<Unit>) -> Self {
        units.iter_mut().for_each(|unit| unit.kernels.sort());
        units.sort();
        units.dedup();
        Self { format: FORMAT, units }
    }

    /// The error names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
        let named = |error: String| format!("cannot read the decisions in {}: {}", path.display(), error.trim_end());
        text.and_then(|text| Self::parse(&text)).map_err(named)
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let decisions: Self = match toml::from_str::<Header>(text).map_err(|error| error.to_string())?.format {
            FORMAT => toml::from_str(text).map_err(|error| error.to_string())?,
            other => return Err(format!("the file has format {other}, and this Spacefold reads format {FORMAT}")),
        };
        for kernel in decisions.units.iter().flat_map(|unit| &unit.kernels) {
            if let Some(both) = kernel.hold.iter().find(|rewrite| kernel.push.contains(rewrite)) {
                return Err(format!("{} both holds and pushes '{}'", kernel.symbol, both.as_ref()));
            }
        }
        Ok(decisions)
    }

    pub fn to_text(&self) -> String {
        let body = toml::to_string(self).expect("TOML has strings, lists and tables");
        format!("# Written by `spacefold tune`.\n{body}")
    }
}

impl Unit {
    /// Whether the unit is compiled from a file of this name. The directory differs from one build to the next.
    pub fn is_of(&self, source: &Path) -> bool {
        Path::new(self.source.as_ref().unwrap_or(&self.file)).file_name() == source.file_name()
    }
}

/// A symbol without what changes from one checkout or command to the next: the device and inode of an OpenMP kernel's
/// file, and the hash of the command line that a `static` kernel has in relocatable code.
pub fn lasting_name(symbol: &str) -> &str {
    if let Some(name) = symbol.strip_prefix("__omp_offloading_").and_then(|rest| rest.splitn(3, '_').nth(2)) {
        return name;
    }
    let marks = ["__intern__", "__static__", ".intern.", ".static."].into_iter();
    let hashed = marks.filter_map(|mark| symbol.rsplit_once(mark));
    let mut hashed =
        hashed.filter(|(_, hash)| !hash.is_empty() && hash.chars().all(|c| c.is_ascii_hexdigit() || c == '_'));
    hashed.next().map_or(symbol, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_sorted_and_reads_back() {
        let kernel =
            |symbol: &str| Decision { symbol: symbol.into(), hold: vec![Rewrite::Loads], ..Decision::default() };
        let unit =
            |file: &str| Unit { file: file.into(), kernels: vec![kernel("z"), kernel("a\"\n")], ..Unit::default() };
        let decisions = Decisions::new(vec![unit("b.cu"), unit("a \\.cu")]);
        assert_eq!((&*decisions.units[0].file, &*decisions.units[0].kernels[1].symbol), ("a \\.cu", "z"));
        assert_eq!(Decisions::parse(&decisions.to_text()).unwrap(), decisions);
    }

    #[test]
    fn a_name_loses_only_the_hash_of_its_command() {
        assert_eq!(lasting_name("_ZL1kPi__intern__5f3a09c1"), "_ZL1kPi");
        assert_eq!(lasting_name("_ZL1kPi.intern.5f3a09c1"), "_ZL1kPi");
        assert_eq!(lasting_name("__omp_offloading_fe00_9a8368_run_l6"), "run_l6");
        assert_eq!(lasting_name("my__static__kernel"), "my__static__kernel");
    }
}
