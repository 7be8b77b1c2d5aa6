//! Which operations each memory has.
//!
//! An access that compiles with a generic address must still compile, and mean the same, in the space that we give it.
//! That holds for one that never runs, too, such as a guarded store to a constant. `test/operations` holds the table
//! against the back ends.

use super::{Gpu, Memory, Target};
use crate::ir::{Call, Inst, Opcode, Space};

/// What an instruction does through one of its addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Operation {
    pub reads: bool,
    pub writes: bool,
    pub atomic: bool,
    pub volatile: bool,
}

/// Why an access cannot name a space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unsupported {
    Write,
    /// The space has no instruction of this kind at all.
    Instruction,
    /// The space has no atomics, or lacks this one on this processor.
    Atomic,
    Volatile,
}

/// Two faults of LLVM 19's AMDGPU back end are gone in LLVM 22. The versions between get the cautious answer.
const BEFORE_LLVM_22: bool = cfg!(any(feature = "llvm19", feature = "llvm20", feature = "llvm21"));

impl Target {
    /// Whether `space` has an instruction for what `access` does.
    pub fn supports(&self, access: Inst, operation: Operation, space: Space) -> Result<(), Unsupported> {
        match self.lacks(access, operation, space) {
            Some(reason) => Err(reason),
            None if operation.volatile && !self.has_volatile_form(access, space) => Err(Unsupported::Volatile),
            None => Ok(()),
        }
    }

    /// The table. Each row is something that compiles on a generic address and not in the space.
    fn lacks(&self, access: Inst, operation: Operation, space: Space) -> Option<Unsupported> {
        use Gpu::*;
        use Memory::*;
        use Unsupported::{Atomic, Instruction, Write};
        let (gpu, processor) = (self.gpu?, self.subtarget);
        let calls = |name| access.as_call().and_then(Call::intrinsic) == Some(name);
        Some(match (gpu, gpu.memory(space)?) {
            (_, Constant | Parameter) if operation.writes => Write,
            (_, Constant | Parameter) | (Nvptx, Local) if operation.atomic => Atomic,
            // The 32-bit space has only scalar loads. They take the first lane's address, and a short one crashes.
            (Amdgpu, Constant) if Some(space) != gpu.space(Constant) => Instruction,
            // Its loop needs a cast to global memory, which the back end says that it lacks.
            (Amdgpu, Constant) if BEFORE_LLVM_22 && calls("llvm.memmove") => Instruction,
            // LLVM would give these an address in any space, though they make a global one of it.
            (Amdgpu, Shared | Local) if calls("llvm.amdgcn.load.to.lds") || calls("llvm.amdgcn.make.buffer.rsrc") => {
                Instruction
            }
            // Where lanes share their stacks, the back end makes the atomic flat again, too late to expand it.
            (Amdgpu, Local) if operation.atomic && !processor.stack_is_per_lane_only() && !self.swaps_words(access) => {
                Atomic
            }
            (Amdgpu, Shared)
                if !processor.compiles_shared_saturating_subtraction() && is_saturating_subtraction(access) =>
            {
                Atomic
            }
            // The atomic optimiser takes these spaces only, and crashes on a uniform address.
            (Amdgpu, Global | Shared) if BEFORE_LLVM_22 && updates_odd_integer(access) => Atomic,
            _ => return None,
        })
    }

    /// The other space through which `operation` must reach an address in `space`. AMDGPU's constant memory is part of
    /// global memory, and has neither writes nor atomic loads. If such an access stayed generic, even one that never
    /// runs, `amdgpu-attributor` would move it to the constant space.
    pub fn writable_view(&self, operation: Operation, space: Space) -> Option<Space> {
        let lacks_it = (operation.writes || operation.atomic) && self.memory(space) == Some(Memory::Constant);
        self.gpu.filter(|&gpu| gpu == Gpu::Amdgpu && lacks_it)?.space(Memory::Global)
    }

    /// Whether this is an exchange or a `cmpxchg` of 32 or 64 bits, which is never expanded.
    fn swaps_words(&self, access: Inst) -> bool {
        (access.is_atomic_update("xchg") || access.opcode() == Opcode::AtomicCmpXchg)
            && matches!(self.layout.size_in_bits(access.operand(1).ty()), Some(32 | 64))
    }

    fn has_volatile_form(&self, access: Inst, space: Space) -> bool {
        let writable = matches!(self.memory(space), Some(Memory::Global | Memory::Shared | Memory::Local));
        (self.moves_volatile && writable) || self.analyses.has_volatile_variant(access, space)
    }
}

/// Whether this is an `atomicrmw usub_sat` of 32 bits. Other widths become loops.
fn is_saturating_subtraction(access: Inst) -> bool {
    access.is_atomic_update("usub_sat") && access.ty().int_bits() == Some(32)
}

/// Whether this is an `atomicrmw` that computes on an integer of neither 32 nor 64 bits.
fn updates_odd_integer(access: Inst) -> bool {
    access.opcode() == Opcode::AtomicRMW
        && !access.is_atomic_update("xchg")
        && access.ty().int_bits().is_some_and(|bits| bits != 32 && bits != 64)
}
