//! Keeps NVPTX from losing a `memmove`.
//!
//! Its back end makes a loop of a long or variable one, which must compare the two addresses. If they are in different
//! spaces it finds no cast between them, and erases the call without a word.

use super::access::set_address;
use crate::ir::{Builder, Call};
use crate::target::{Gpu, Memory, Target};

/// From this many bytes on, the back end makes a loop.
const LOOP_LENGTH: u64 = 128;

/// Whether the back end would erase this call.
pub fn is_at_risk(call: Call, target: &Target) -> bool {
    let is_short = || {
        call.operand(2)
            .as_int()
            .and_then(|length| u64::try_from(length).ok())
            .is_some_and(|length| length < LOOP_LENGTH)
    };
    target.gpu == Some(Gpu::Nvptx)
        && call.intrinsic() == Some("llvm.memmove")
        && call.operand(0).space() != call.operand(1).space()
        && !is_short()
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
