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
    /// Loads become read-only, and are not repeated.
    Loads,
    /// Arithmetic moves up to its inputs.
    Arithmetic,
}

#[derive(Clone, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decisions {
    pub format: u32,
    #[serde(default, rename = "kernel", skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Decision>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub symbol: String,
    /// The processor, such as `sm_90`.
    pub arch: String,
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
    /// The error names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
        text.and_then(|text| Self::parse(&text)).map_err(|error| format!("{}: {}", path.display(), error.trim_end()))
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        match toml::from_str::<Header>(text).map_err(|error| error.to_string())?.format {
            FORMAT => toml::from_str(text).map_err(|error| error.to_string()),
            other => Err(format!("the file has format {other}, and this Spacefold reads format {FORMAT}")),
        }
    }
}
