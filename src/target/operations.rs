//! Which operations each memory has.
//!
//! An access that compiles with a generic address must still compile, and mean the same, in the space that we give it.
//! That holds for one that never runs, too, such as a guarded store to a constant. `tests/operations.rs` holds the table
//! against the back ends.

use super::{Gpu, Memory, Target};
use crate::ir::{Inst, Space};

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
    Atomic,
    Volatile,
}

impl Target {
    /// Whether `space` has an instruction for what `access` does.
    pub fn supports(&self, access: Inst, operation: Operation, space: Space) -> Result<(), Unsupported> {
        if let Some((gpu, memory)) = self.gpu.zip(self.memory(space)) {
            self.table(gpu, memory, operation)?;
        }
        if operation.volatile && !self.has_volatile_form(access, space) { Err(Unsupported::Volatile) } else { Ok(()) }
    }

    fn table(&self, gpu: Gpu, memory: Memory, operation: Operation) -> Result<(), Unsupported> {
        use Memory::*;
        match (gpu, memory) {
            (_, Constant | Parameter) if operation.writes => Err(Unsupported::Write),
            (_, Constant | Parameter) | (Gpu::Nvptx, Local) if operation.atomic => Err(Unsupported::Atomic),
            // Where lanes share their stacks, the back end makes the atomic flat again, too late to expand it.
            (Gpu::Amdgpu, Local) if operation.atomic && !self.subtarget.stack_is_per_lane_only() => {
                Err(Unsupported::Atomic)
            }
            _ => Ok(()),
        }
    }

    /// The other space through which `operation` must reach an address in `space`. AMDGPU's constant memory is part of
    /// global memory, and has neither writes nor atomic loads. If such an access stayed generic, even one that never
    /// runs, `amdgpu-attributor` would move it to the constant space.
    pub fn writable_view(&self, operation: Operation, space: Space) -> Option<Space> {
        let lacks_it = (operation.writes || operation.atomic) && self.memory(space) == Some(Memory::Constant);
        self.gpu.filter(|&gpu| gpu == Gpu::Amdgpu && lacks_it)?.space(Memory::Global)
    }

    fn has_volatile_form(&self, access: Inst, space: Space) -> bool {
        let writable = matches!(self.memory(space), Some(Memory::Global | Memory::Shared | Memory::Local));
        (self.moves_volatile && writable) || self.analyses.has_volatile_variant(access, space)
    }
}
