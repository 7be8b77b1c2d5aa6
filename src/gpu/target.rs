//! The target of one function.

use super::features::{Features, Memory, Subtarget};
use super::interface::GpuRef;
use super::operations::{Operation, Unsupported};
use super::vendors;
use crate::host::{self, Analyses, Context};
use crate::ir::{Function, Inst, Layout, Space};

/// A function's `TargetTransformInfo`, completed by what we know of its GPU.
#[derive(Clone, Copy)]
pub struct Target {
    pub gpu: GpuRef,
    pub features: &'static Features,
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
        let gpu = vendors::of(context.module);
        let flat = if host::default_space_is_flat() { Some(Space(0)) } else { analyses.flat_space() };
        let moves_volatile = context.options.volatile && gpu.features().has_hidden_volatile_forms;
        let (features, subtarget) = (gpu.features(), gpu.subtarget(function));
        Self { gpu, features, subtarget, analyses, layout: context.module.layout(), flat, moves_volatile }
    }

    pub fn memory(&self, space: Space) -> Option<Memory> {
        self.gpu.memory(space)
    }

    pub fn is_in_kernel(&self) -> bool {
        self.gpu.is_kernel(self.analyses.function())
    }

    /// Whether the back end can lower an `addrspacecast` between these spaces, whatever the pointer.
    pub fn can_cast(&self, from: Space, to: Space) -> bool {
        // NVPTX does not implement `isValidAddrSpaceCast`, and LLVM 19's AMDGPU leaves out casts that it does lower.
        // A cast to the parameter space is right only for some pointers.
        let has_window = |space| self.memory(space).is_some_and(|memory| memory != Memory::Parameter);
        let is_window_cast = (from == Space::GENERIC && has_window(to)) || (to == Space::GENERIC && has_window(from));
        let is_view = self.memory(from).and(self.memory(to)).is_some() && self.analyses.is_noop_cast(from, to);
        from == to || is_window_cast || is_view || self.analyses.is_valid_cast(from, to)
    }

    /// Whether a cast between these spaces leaves the bits of every pointer as they are, null included.
    pub fn keeps_bits(&self, from: Space, to: Space) -> bool {
        // PTX maps global memory one to one into the generic space, though LLVM does not say so.
        let plain = |space| space == Space::GENERIC || self.memory(space) == Some(Memory::Global);
        (self.gpu.exists() && plain(from) && plain(to)) || self.analyses.is_noop_cast(from, to)
    }

    /// Whether `space` has an instruction for what `access` does.
    pub fn supports(&self, access: Inst, operation: Operation, space: Space) -> Result<(), Unsupported> {
        let is_read_only = matches!(self.memory(space), Some(Memory::Constant | Memory::Parameter));
        let is_writable = matches!(self.memory(space), Some(Memory::Global | Memory::Shared | Memory::Local));
        let has_volatile_form =
            || (self.moves_volatile && is_writable) || self.analyses.has_volatile_variant(access, space);
        match self.gpu.lacks(access, operation, space, self.subtarget) {
            _ if is_read_only && operation.writes => Err(Unsupported::Write),
            _ if is_read_only && operation.atomic => Err(Unsupported::Atomic),
            Some(reason) => Err(reason),
            None if operation.volatile && !has_volatile_form() => Err(Unsupported::Volatile),
            None => Ok(()),
        }
    }

    /// The other space through which `operation` must reach an address in `space`. AMDGPU's constant memory is part of
    /// global memory, and has neither writes nor atomic loads. If such an access stayed generic, even one that never
    /// runs, `amdgpu-attributor` would move it to the constant space.
    pub fn writable_view(&self, operation: Operation, space: Space) -> Option<Space> {
        let lacks_it = (operation.writes || operation.atomic) && self.memory(space) == Some(Memory::Constant);
        self.gpu.space(Memory::Global).filter(|_| lacks_it && self.features.constant_is_global)
    }
}

/// Whether a new cast may lead between that memory and the generic space. Only the back end may cast a parameter.
pub fn can_claim(context: &Context, memory: Memory) -> bool {
    struct Refused([Option<Memory>; 3]);
    let refused = context.fact(|module| {
        let is_refused = |&memory: &Memory| vendors::of(module).refuses_casts(module, memory);
        Refused([Memory::Shared, Memory::Constant, Memory::Cluster].map(|memory| Some(memory).filter(is_refused)))
    });
    memory != Memory::Parameter && !refused.0.contains(&Some(memory))
}
