//! What each intrinsic does with its pointers, and whether it runs code.
//!
//! They are known by name, as their attributes mislead: `llvm.nvvm.mapa` claims not to capture its operand.

use crate::ir::{Call, Slot};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    /// A `memcpy` or `memmove`.
    Transfer,
    /// A `memset`.
    Fill,
    /// Marks the start or end of an object's life.
    Lifetime,
    /// Neither accesses memory for the program nor gives an address away.
    Inert,
    /// The same, but it looks at the address itself.
    Query,
    /// Returns its first argument.
    Identity,
    /// Returns its first argument as another lane has it.
    FromAnotherLane,
    /// `llvm.ptrmask`.
    Mask,
    /// Runs other code, or reads the registers that generic addresses are made from.
    UnknownCode,
    /// One of the GPUs' own that is none of the above. It is an instruction, whatever its attributes.
    Instruction,
    /// Any other. It can do no more than its attributes and operands allow.
    Other,
}

impl Intrinsic {
    pub fn of(call: Call) -> Option<Self> {
        let name = call.intrinsic()?.strip_prefix("llvm.")?;
        let is_in = |families: &[&str]| families.iter().any(|family| name.starts_with(family));
        Some(match name {
            "memcpy" | "memcpy.inline" | "memmove" => Self::Transfer,
            "memset" | "memset.inline" => Self::Fill,
            "lifetime.start" | "lifetime.end" => Self::Lifetime,
            "experimental.noalias.scope.decl" | "fake.use" | "prefetch" | "stackrestore" | "var.annotation" => {
                Self::Inert
            }
            "assume" | "is.constant" | "objectsize" | "amdgcn.is.private" | "amdgcn.is.shared" => Self::Query,
            "launder.invariant.group" | "strip.invariant.group" | "threadlocal.address" => Self::Identity,
            "annotation" | "ptr.annotation" => Self::Identity,
            "amdgcn.readfirstlane" | "amdgcn.readlane" => Self::FromAnotherLane,
            "ptrmask" => Self::Mask,
            "read_register" | "read_volatile_register" => Self::UnknownCode,
            "trap" | "debugtrap" | "ubsantrap" => Self::Other,
            _ if is_in(&["dbg.", "invariant.", "nvvm.prefetch"]) => Self::Inert,
            _ if is_in(&["nvvm.isspacep."]) => Self::Query,
            _ if is_in(&["amdgcn.call.", "amdgcn.cs.chain", "coro.", "experimental.gc.", "icall."]) => {
                Self::UnknownCode
            }
            _ if is_in(&["amdgcn.", "nvvm."]) => Self::Instruction,
            _ if call.has(Slot::Function, "nocallback") => Self::Other,
            _ => Self::UnknownCode,
        })
    }

    /// Whether the call gives a thread's index in its block or warp.
    pub fn is_thread_index(call: Call) -> bool {
        let families = ["llvm.nvvm.read.ptx.sreg.tid.", "llvm.nvvm.read.ptx.sreg.laneid", "llvm.amdgcn.workitem.id."];
        call.intrinsic().is_some_and(|name| families.iter().any(|family| name.starts_with(family)))
    }

    /// Whether it touches none of the program's memory, whatever its attributes say.
    pub fn leaves_memory_alone(self) -> bool {
        matches!(self, Self::Lifetime | Self::Inert | Self::Query | Self::Identity | Self::FromAnotherLane | Self::Mask)
    }
}
