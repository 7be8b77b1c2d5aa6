//! The few functions of the device runtimes that are trusted without a body.
//!
//! They are known by name, never by attributes: `__kmpc_alloc_shared` looks like `malloc` and returns shared memory.

use super::Gpu;
use crate::ir::{Call, Slot};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Runtime {
    /// Returns a block of the device heap, whose size is the product of the arguments.
    Allocate {
        zeroed: bool,
    },
    Free,
    /// Keeps no pointer where device code could find it, writes nothing that it can read, and calls none of it.
    Inert,
}

impl Runtime {
    pub fn of(call: Call) -> Option<Self> {
        let callee = call.callee().filter(|callee| callee.is_declaration() && call.is_plain())?;
        let returns_pointer = call.space().is_some();
        // `nobuiltin` says that the name is not the library's.
        let is_library = || !call.has(Slot::Function, "nobuiltin");
        match (callee.name().as_str(), call.argument_count()) {
            ("malloc", 1) if returns_pointer && is_library() => Some(Self::Allocate { zeroed: false }),
            ("calloc", 2) if returns_pointer && is_library() => Some(Self::Allocate { zeroed: true }),
            ("free", 1) if is_library() => Some(Self::Free),
            ("printf" | "__assert_fail", _) => Some(Self::Inert),
            ("vprintf" | "__assertfail" | "__nvvm_reflect", _) if Gpu::of(callee.module()) == Some(Gpu::Nvptx) => {
                Some(Self::Inert)
            }
            _ => None,
        }
    }
}
