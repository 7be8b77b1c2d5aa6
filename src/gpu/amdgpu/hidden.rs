//! AMDGPU's optional hidden kernel arguments: where they lie, and which code needs them without loading them.

use crate::Set;
use crate::ir::{Argument, Call, Function, Inst, Module, Opcode, Space, Value};

pub(super) const SHARED: Space = Space(3);
pub(super) const PRIVATE: Space = Space(5);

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

    /// The function attribute that renounces it, its name in a code object's metadata, and its offsets in version 4 and
    /// later ones. `test/lit/hidden-args/layout.ll` holds these against the back end.
    pub fn facts(self) -> (&'static str, &'static str, Option<i64>, i64) {
        match self {
            Self::Hostcall => ("amdgpu-no-hostcall-ptr", "hidden_hostcall_buffer", Some(24), 80),
            Self::MultigridSync => ("amdgpu-no-multigrid-sync-arg", "hidden_multigrid_sync_arg", Some(48), 88),
            Self::Heap => ("amdgpu-no-heap-ptr", "hidden_heap_v1", None, 96),
            Self::DefaultQueue => ("amdgpu-no-default-queue", "hidden_default_queue", Some(32), 104),
            Self::CompletionAction => ("amdgpu-no-completion-action", "hidden_completion_action", Some(40), 112),
            Self::Queue => ("amdgpu-no-queue-ptr", "hidden_queue_ptr", None, 200),
        }
    }

    /// Where it may start in the block.
    pub fn offsets(self, version: Version) -> impl Iterator<Item = i64> {
        let (.., in_four, later) = self.facts();
        in_four.filter(|_| version != Version::FiveOrSix).into_iter().chain((version != Version::Four).then_some(later))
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

/// How many bytes at the start of the argument segment are a kernel's explicit arguments. The block follows them.
pub fn explicit_size(function: Function) -> i64 {
    let layout = function.module().layout();
    let is_explicit = |argument: &Argument| !argument.attributes().has("amdgpu-hidden-argument");
    let end = function.arguments().filter(is_explicit).try_fold(0, |end: u64, argument| {
        let attributes = argument.attributes();
        let (ty, stated) = attributes.ty("byref").map_or((argument.ty(), None), |ty| (ty, attributes.number("align")));
        end.checked_next_multiple_of(stated.or(layout.abi_alignment(ty))?)?.checked_add(layout.alloc_size(ty)?)
    });
    end.and_then(|end| end.try_into().ok()).unwrap_or(0)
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
    pointer.space() == Some(Space::GENERIC)
}

fn has_aperture(pointer: Value) -> bool {
    matches!(pointer.space(), Some(SHARED | PRIVATE))
}

/// Whether a sanitiser may still add reports to the function, which go through the hostcall buffer.
pub fn is_sanitized(function: Function) -> bool {
    ["sanitize_address", "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag", "sanitize_thread"]
        .iter()
        .any(|name| function.has(name))
}
