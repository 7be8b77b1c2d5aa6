//! The few functions of the device runtimes that are trusted without a body.
//!
//! They are known by name, never by attributes: `__kmpc_alloc_shared` looks like `malloc` and returns shared memory.

use super::Gpu;
use crate::ir::Function;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Runtime {
    /// Returns a block of the device heap, which is global memory.
    Allocate,
    /// Keeps no pointer where device code could find it, writes nothing that it can read, and calls none of it.
    Inert,
}

impl Runtime {
    pub fn of(function: Function, gpu: Gpu) -> Option<Self> {
        if !function.is_declaration() {
            return None;
        }
        match (function.name().as_str(), gpu) {
            ("malloc", _) => function.value_type().result().space().map(|_| Self::Allocate),
            ("free" | "printf" | "__assert_fail", _) | ("vprintf" | "__assertfail" | "__nvvm_reflect", Gpu::Nvptx) => {
                Some(Self::Inert)
            }
            _ => None,
        }
    }
}
