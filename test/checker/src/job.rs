//! What the host does with a module: fill memory, launch kernels, read results.
//!
//! The JSON form is documented in `docs/checker.md`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    /// Global memory that the host allocates.
    pub buffers: Vec<Region>,
    /// Variables of the module that the host fills.
    #[serde(default)]
    pub variables: Vec<Region>,
    /// Run one after another, on the same memory.
    pub launches: Vec<Launch>,
    /// IR of another module, linked in after the passes ran: the code that they cannot see.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub name: String,
    pub data: Data,
    /// Whether its final bytes are a result. Memory that holds addresses is not.
    pub compare: bool,
}

/// Bytes, with the places where the host writes the address of a buffer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Data {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    #[serde(default)]
    pub pointers: Vec<HostPointer>,
}

/// The 8 bytes at `offset` hold the address of `buffer`, plus `addend`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HostPointer {
    pub offset: usize,
    pub buffer: String,
    pub addend: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory.
    #[serde(default)]
    pub shared_bytes: u64,
    /// One for each parameter. A shared-space pointer is an offset into dynamic shared memory.
    pub arguments: Vec<Data>,
}

impl Data {
    pub fn plain(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), pointers: Vec::new() }
    }

    /// The address of the start of `buffer`.
    pub fn address_of(buffer: &str) -> Self {
        Self::plain([0; 8]).with_pointer(0, buffer, 0)
    }

    #[must_use]
    pub fn with_pointer(mut self, offset: usize, buffer: &str, addend: u64) -> Self {
        self.pointers.push(HostPointer { offset, buffer: buffer.to_owned(), addend });
        self
    }
}
