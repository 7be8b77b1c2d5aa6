//! The two GPU targets: their address spaces and their kernels.

use std::fmt;

use crate::ir::{Function, Module, Space};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Gpu {
    Nvptx,
    Amdgpu,
}

/// A kind of memory, whatever its number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Memory {
    Global,
    /// A block's memory: LDS on AMDGPU.
    Shared,
    /// Memory that no kernel writes. On AMDGPU it is a view of global memory, and holds the kernel arguments.
    Constant,
    /// A thread's stack: private memory on AMDGPU.
    Local,
    /// An NVPTX kernel's parameters.
    Parameter,
    /// The shared memory of all blocks of an NVPTX cluster.
    Cluster,
}

// From `llvm/IR/CallingConv.h`.
const PTX_KERNEL: u32 = 71;
const SPIR_KERNEL: u32 = 76;
const AMDGPU_KERNEL: u32 = 91;
/// `amdgpu_vs`, `_gs`, `_ps`, `_cs`, `_hs`, `_ls` and `_es`.
const AMDGPU_SHADERS: [u32; 7] = [87, 88, 89, 90, 93, 95, 96];

impl Gpu {
    /// The generic space has the same number on both.
    pub const GENERIC: Space = Space(0);

    pub fn of(module: Module) -> Option<Self> {
        Self::of_triple(&module.triple())
    }

    pub fn of_triple(triple: &str) -> Option<Self> {
        match triple.split('-').next()? {
            "nvptx" | "nvptx64" => Some(Self::Nvptx),
            "amdgcn" => Some(Self::Amdgpu),
            _ => None,
        }
    }

    /// From `llvm/Support/NVPTXAddrSpace.h` and `AMDGPUAddrSpace.h`. The first row for a memory is its usual space.
    fn spaces(self) -> &'static [(u32, Memory)] {
        use Memory::*;
        match self {
            Self::Nvptx => &[(1, Global), (3, Shared), (4, Constant), (5, Local), (7, Cluster), (101, Parameter)],
            Self::Amdgpu => &[(1, Global), (3, Shared), (4, Constant), (5, Local), (6, Constant)],
        }
    }

    /// The memory of a space. The generic space has none, nor do those that no generic address can reach.
    pub fn memory(self, space: Space) -> Option<Memory> {
        self.spaces().iter().find(|row| row.0 == space.0).map(|row| row.1)
    }

    pub fn space(self, memory: Memory) -> Option<Space> {
        self.spaces().iter().find(|row| row.1 == memory).map(|row| Space(row.0))
    }

    /// Whether the generic addresses of that memory are global ones too. Only those may lie in a table, or be left in
    /// memory for a later launch, at no cost to the launch contract.
    pub fn is_part_of_global(self, memory: Memory) -> bool {
        memory == Memory::Global || (memory == Memory::Constant && self == Self::Amdgpu)
    }

    /// Whether an alloca is a generic pointer, which only the back end finds to be on the stack.
    pub fn has_generic_allocas(self) -> bool {
        self == Self::Nvptx
    }

    /// Whether the lanes of a warp take turns when they read different addresses of constant or parameter memory.
    pub fn serialises_constant_reads(self) -> bool {
        self == Self::Nvptx
    }

    /// The most registers with which a kernel can still start its widest block, unless the back end sees to that: NVPTX's
    /// does only for a kernel with a launch bound.
    pub fn registers_for_widest_launch(self, function: Function) -> Option<u64> {
        let is_bounded = ["nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"].iter().any(|name| function.has(name));
        (self == Self::Nvptx && self.is_kernel(function) && !is_bounded).then_some(64)
    }

    /// Whether files are linked as machine code, so that the link fails if a callee has more registers than a kernel may.
    pub fn links_machine_code(self) -> bool {
        self == Self::Nvptx
    }

    /// Whether the back end erases a long `memmove` between two spaces.
    pub fn drops_moves_between_spaces(self) -> bool {
        self == Self::Nvptx
    }

    /// Whether the back end may read global memory at a uniform address through a cache that is not coherent.
    pub fn has_scalar_loads(self) -> bool {
        self == Self::Amdgpu
    }

    /// Whether the function is started by a driver, and not called: a kernel or a graphics shader.
    pub fn is_entry_point(self, function: Function) -> bool {
        self.is_kernel(function) || AMDGPU_SHADERS.contains(&function.calling_convention())
    }

    pub fn is_kernel(self, function: Function) -> bool {
        match self {
            Self::Nvptx => function.calling_convention() == PTX_KERNEL || function.is_annotated_kernel(),
            Self::Amdgpu => matches!(function.calling_convention(), AMDGPU_KERNEL | SPIR_KERNEL),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Constant => "constant",
            Self::Local => "stack",
            Self::Parameter => "parameter",
            Self::Cluster => "cluster",
        })
    }
}
