//! AMDGPU's optional hidden kernel arguments: where they lie, and which code needs them without loading them.

use super::{Gpu, Memory, Subtarget};
use crate::Set;
use crate::ir::{Argument, Call, Function, Inst, Module, Opcode, Value, Variable};

/// A hidden argument that the runtime need not set up if the kernel says so.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hidden {
    Hostcall,
    MultigridSync,
    Heap,
    DefaultQueue,
    CompletionAction,
    Queue,
}

/// The layout of the block of hidden arguments.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Version {
    Four,
    FiveOrSix,
    /// The module does not say, so the back end's command line may still choose either.
    Unstated,
}

impl Hidden {
    pub const ALL: [Self; 6] =
        [Self::Hostcall, Self::MultigridSync, Self::Heap, Self::DefaultQueue, Self::CompletionAction, Self::Queue];
    /// Each is a pointer.
    pub const SIZE: u64 = 8;

    /// The function attribute that renounces it.
    pub fn attribute(self) -> &'static str {
        match self {
            Self::Hostcall => "amdgpu-no-hostcall-ptr",
            Self::MultigridSync => "amdgpu-no-multigrid-sync-arg",
            Self::Heap => "amdgpu-no-heap-ptr",
            Self::DefaultQueue => "amdgpu-no-default-queue",
            Self::CompletionAction => "amdgpu-no-completion-action",
            Self::Queue => "amdgpu-no-queue-ptr",
        }
    }

    /// Its name in a code object's metadata.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hostcall => "hidden_hostcall_buffer",
            Self::MultigridSync => "hidden_multigrid_sync_arg",
            Self::Heap => "hidden_heap_v1",
            Self::DefaultQueue => "hidden_default_queue",
            Self::CompletionAction => "hidden_completion_action",
            Self::Queue => "hidden_queue_ptr",
        }
    }

    /// Where it may start in the block. `test/lit/hidden-args/layout.ll` holds these against the back end.
    pub fn offsets(self, version: Version) -> impl Iterator<Item = i64> {
        let (in_four, since_five) = match self {
            Self::Hostcall => (Some(24), 80),
            Self::MultigridSync => (Some(48), 88),
            Self::Heap => (None, 96),
            Self::DefaultQueue => (Some(32), 104),
            Self::CompletionAction => (Some(40), 112),
            Self::Queue => (None, 200),
        };
        in_four
            .filter(|_| version != Version::FiveOrSix)
            .into_iter()
            .chain((version != Version::Four).then_some(since_five))
    }
}

impl Version {
    /// The module's code object version, or the value of its flag if that is not one of 4 to 6.
    pub fn of(module: Module) -> Result<Self, i64> {
        match module.flag("amdhsa_code_object_version") {
            None => Ok(Self::Unstated),
            Some(400) => Ok(Self::Four),
            Some(500 | 600) => Ok(Self::FiveOrSix),
            Some(other) => Err(other),
        }
    }
}

/// Where an HSA dispatch packet holds the address of the kernel's arguments.
pub const SEGMENT_IN_PACKET: i64 = 40;

/// How many bytes at the start of the argument segment are surely explicit arguments. The block follows them.
pub fn explicit_size(function: Function) -> i64 {
    let layout = function.module().layout();
    let is_explicit = |argument: &Argument| !argument.attributes().has("amdgpu-hidden-argument");
    let end = function.arguments().filter(is_explicit).try_fold(0, |end: u64, argument| {
        let attributes = argument.attributes();
        let (ty, stated) = attributes.ty("byref").map_or((argument.ty(), None), |ty| (ty, attributes.number("align")));
        end.checked_next_multiple_of(stated.or(layout.abi_alignment(ty))?)?.checked_add(layout.alloc_size(ty)?)
    });
    end.filter(|_| Gpu::Amdgpu.is_kernel(function)).and_then(|end| end.try_into().ok()).unwrap_or(0)
}

/// What the back end turns into a use of the queue pointer.
#[derive(Clone, Copy)]
pub struct QueueUses {
    pub traps: bool,
    /// Anything that needs the flat address of shared or private memory.
    pub apertures: bool,
}

impl QueueUses {
    pub fn of(function: Function, version: Version) -> Self {
        let subtarget = Subtarget::of(function, Gpu::Amdgpu);
        let apertures = !subtarget.has_aperture_registers() && version != Version::FiveOrSix;
        Self { traps: !subtarget.trap_finds_its_queue(), apertures }
    }
}

/// Whether the instruction, or a constant in it that is not yet in `seen`, needs to know where shared or private
/// memory lies in the flat space.
pub fn needs_aperture(inst: Inst, seen: &mut Set<Value>) -> bool {
    // The back end guards some flat atomics with a test of the space.
    let is_update = matches!(inst.opcode(), Opcode::AtomicRMW | Opcode::AtomicCmpXchg);
    if (is_update && is_flat(inst.operand(0))) || inst.as_call().is_some_and(call_needs_aperture) {
        return true;
    }
    let mut pending = vec![inst.value()];
    while let Some(value) = pending.pop() {
        if value.is(Opcode::AddrSpaceCast) && has_aperture(value.operand(0)) {
            return true;
        }
        pending.extend(value.operands().filter(|&operand| operand.has_parts() && seen.insert(operand)));
    }
    false
}

fn call_needs_aperture(call: Call) -> bool {
    match call.intrinsic() {
        Some("llvm.amdgcn.is.shared" | "llvm.amdgcn.is.private" | "llvm.amdgcn.addrspacecast.nonnull") => true,
        // Its loop compares the two addresses, to choose a direction.
        Some("llvm.memmove") => call.arguments().any(is_flat) && call.arguments().any(has_aperture),
        Some(_) => false,
        // The variable arguments are passed by the flat address of a stack buffer.
        None => call.function_type().is_variadic(),
    }
}

fn is_flat(pointer: Value) -> bool {
    pointer.space() == Some(Gpu::GENERIC)
}

fn has_aperture(pointer: Value) -> bool {
    matches!(pointer.space().and_then(|space| Gpu::Amdgpu.memory(space)), Some(Memory::Shared | Memory::Local))
}

/// Whether a sanitiser may still add reports to the function, which go through the hostcall buffer.
pub fn is_sanitized(function: Function) -> bool {
    ["sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag", "sanitize_thread"]
        .iter()
        .any(|name| function.has(name))
}

/// Whether the variable is one of the structs into which AMDGPU packs all shared variables.
pub fn is_laid_out(variable: Variable) -> bool {
    variable.has_metadata("absolute_symbol") && variable.name().starts_with("llvm.amdgcn.")
}
