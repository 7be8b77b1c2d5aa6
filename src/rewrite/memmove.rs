//! Keeps NVPTX from losing a `memmove`.
//!
//! Its back end makes a loop of a long or variable one, which must compare the two addresses. If they are in different
//! spaces it finds no cast between them, and erases the call without a word.

use super::access::set_address;
use crate::ir::{Builder, Call, Inst, Opcode};
use crate::target::{Gpu, Memory, Target};

/// From this many bytes on, the back end makes a loop.
const LOOP_LENGTH: u64 = 128;

/// Whether the back end would erase this call.
pub fn is_at_risk(call: Call, target: &Target) -> bool {
    target.gpu == Some(Gpu::Nvptx)
        && call.intrinsic() == Some("llvm.memmove")
        && call.operand(0).space() != call.operand(1).space()
        && is_long_copy(call.inst(), target)
}

/// Whether an access must keep its addresses, as it [may yet](crate::target::may_lose_copies) become such a call.
pub fn must_keep_addresses(access: Inst, target: &Target) -> bool {
    target.may_lose_copies && is_long_copy(access, target)
}

/// The load and store of an aggregate are a copy too.
fn is_long_copy(access: Inst, target: &Target) -> bool {
    let length = match (access.opcode(), access.as_call().and_then(Call::intrinsic)) {
        (Opcode::Load, _) if access.ty().is_aggregate() => target.layout.store_size(access.ty()),
        (Opcode::Store, _) if access.operand(0).ty().is_aggregate() => target.layout.store_size(access.operand(0).ty()),
        (_, Some("llvm.memmove" | "llvm.memcpy" | "llvm.memcpy.inline")) => {
            access.operand(2).as_int().and_then(|length| u64::try_from(length).ok())
        }
        _ => return false,
    };
    length.is_none_or(|length| length >= LOOP_LENGTH)
}

/// Makes such a call a `memcpy` if its spaces cannot overlap. Otherwise both addresses become generic; the back end
/// makes the loop first, and then sees through the casts.
pub fn mend(call: Call, target: &Target) {
    let memories = [0, 1].map(|index| call.operand(index).space().and_then(|space| target.memory(space)));
    match memories {
        [None, _] | [_, None] | [Some(Memory::Shared | Memory::Cluster), Some(Memory::Shared | Memory::Cluster)] => {
            for index in [0, 1] {
                let generic = Builder::before(call.inst()).cast_to_space(call.operand(index), Gpu::GENERIC);
                set_address(call.inst(), index, generic, target);
            }
        }
        _ => call.rule_out_overlap(),
    }
}
