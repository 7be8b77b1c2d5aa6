//! What each address space is, and what it allows.

pub mod assembly;
mod gpu;
pub mod hidden;
pub mod intrinsics;
mod operations;
pub mod runtime;
mod subtarget;

pub use gpu::{Gpu, Memory};
pub use operations::{Operation, Unsupported};
pub use subtarget::Subtarget;

use crate::host::{self, Analyses, Context};
use crate::ir::{Function, Layout, Module, Space};

/// The target of one function: its `TargetTransformInfo`, completed by what we know of the two GPUs.
#[derive(Clone, Copy)]
pub struct Target {
    pub gpu: Option<Gpu>,
    pub subtarget: Subtarget,
    pub analyses: Analyses,
    pub layout: Layout,
    /// The generic space, if the target has one.
    pub flat: Option<Space>,
    moves_volatile: bool,
}

impl Target {
    pub fn of(context: &Context, function: Function) -> Self {
        let analyses = context.analyses(function);
        let gpu = Gpu::of(context.module);
        let flat = if host::default_space_is_flat() { Some(Space(0)) } else { analyses.flat_space() };
        let moves_volatile = context.options.volatile && gpu == Some(Gpu::Amdgpu);
        let subtarget = Subtarget::of(function, gpu);
        Self { gpu, subtarget, analyses, layout: context.module.layout(), flat, moves_volatile }
    }

    pub fn memory(&self, space: Space) -> Option<Memory> {
        self.gpu?.memory(space)
    }

    /// Whether the back end can lower an `addrspacecast` between these spaces, whatever the pointer.
    pub fn can_cast(&self, from: Space, to: Space) -> bool {
        // NVPTX does not implement `isValidAddrSpaceCast`, and LLVM 19's AMDGPU leaves out casts that it does lower.
        // A cast to the parameter space is right only for some pointers.
        let has_window = |space| self.memory(space).is_some_and(|memory| memory != Memory::Parameter);
        let is_window_cast = (from == Gpu::GENERIC && has_window(to)) || (to == Gpu::GENERIC && has_window(from));
        let is_view = self.memory(from).and(self.memory(to)).is_some() && self.analyses.is_noop_cast(from, to);
        from == to || is_window_cast || is_view || self.analyses.is_valid_cast(from, to)
    }

    /// Whether a cast between these spaces leaves the bits of every pointer as they are, null included.
    pub fn keeps_bits(&self, from: Space, to: Space) -> bool {
        // PTX maps global memory one to one into the generic space, though LLVM does not say so.
        let plain = |space| space == Gpu::GENERIC || self.memory(space) == Some(Memory::Global);
        (self.gpu == Some(Gpu::Nvptx) && plain(from) && plain(to)) || self.analyses.is_noop_cast(from, to)
    }

    /// Whether casts take null to the other space's null and back. PTX's `cvta` only adds or subtracts a base.
    pub fn keeps_null(&self) -> bool {
        self.gpu == Some(Gpu::Amdgpu)
    }
}

/// Whether a constant address may be made generic. `ptxas` refuses all such casts in a module where a kernel takes a
/// constant pointer, as OpenCL's do.
pub fn can_widen_constants(context: &Context) -> bool {
    struct Refused(bool);
    let is_refused = |module: Module| {
        let takes_one = |kernel: Function| {
            kernel.arguments().any(|it| it.space().is_some() && it.space() == Gpu::Nvptx.space(Memory::Constant))
        };
        let mut kernels = module.definitions().filter(|&function| Gpu::Nvptx.is_kernel(function));
        Refused(Gpu::of(module) == Some(Gpu::Nvptx) && kernels.any(takes_one))
    };
    !context.fact(is_refused).0
}

/// Whether a claim may name that memory.
pub fn can_claim(context: &Context, memory: Memory) -> bool {
    struct Sanitised(bool);
    let is_sanitised = |module: Module| {
        Sanitised(Gpu::of(module) == Some(Gpu::Amdgpu) && module.definitions().any(hidden::is_sanitized))
    };
    match memory {
        Memory::Global | Memory::Local => true,
        Memory::Constant => can_widen_constants(context),
        // AMDGPU's back end moves shared variables to the heap for a sanitiser.
        Memory::Shared => !context.fact(is_sanitised).0,
        Memory::Cluster => !cfg!(any(feature = "llvm19", feature = "llvm20")),
        // Only the back end may cast a kernel's parameter to its space.
        Memory::Parameter => false,
    }
}
