//! Keeps NVPTX from losing a `memmove`.
//!
//! Its back end makes a loop of a long or variable one, which must compare the two addresses. If they are in different
//! spaces it finds no cast between them, and erases the call without a word.

use super::access::set_address;
use crate::gpu::{MemIntrinsic, Memory, Target};
use crate::ir::{Builder, Call, Inst, Opcode, Space};

/// From this many bytes on, the back end makes a loop.
const LOOP_LENGTH: u64 = 128;

/// Whether the back end would erase this call.
pub fn is_at_risk(call: Call, target: &Target) -> bool {
    MemIntrinsic::of(call) == Some(MemIntrinsic::Move)
        && call.operand(0).space() != call.operand(1).space()
        && could_be_lost(call.inst(), target)
}

/// Whether this is a copy that the back end would erase as a `memmove` between two spaces. MemCpyOpt takes the load and
/// store of an aggregate for a copy too.
pub fn could_be_lost(access: Inst, target: &Target) -> bool {
    let length = match (access.opcode(), MemIntrinsic::of(access)) {
        _ if !target.features.drops_moves_between_spaces => return false,
        (Opcode::Load, _) if access.ty().is_aggregate() => target.layout.store_size(access.ty()),
        (Opcode::Store, _) if access.operand(0).ty().is_aggregate() => target.layout.store_size(access.operand(0).ty()),
        (_, Some(MemIntrinsic::Copy | MemIntrinsic::Move)) => access.operand(2).as_size(),
        _ => return false,
    };
    length.is_none_or(|length| length >= LOOP_LENGTH)
}

/// Makes such a call a `memcpy` if its spaces cannot overlap. Otherwise both addresses become generic; the back end
/// makes the loop first, and then sees through the casts.
pub fn legalise(call: Call, target: &Target) {
    let memories = [0, 1].map(|index| target.gpu.memory_of(call.operand(index)));
    match memories {
        [None, _] | [_, None] | [Some(Memory::Shared | Memory::Cluster), Some(Memory::Shared | Memory::Cluster)] => {
            for index in [0, 1] {
                let generic = Builder::before(call.inst()).cast_to_space(call.operand(index), Space::GENERIC);
                set_address(call.inst(), index, generic, target);
            }
        }
        _ => call.rule_out_overlap(),
    }
}
