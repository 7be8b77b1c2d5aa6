//! `spacefold-memmoves`: leaves no `memmove` that [NVPTX would lose](crate::rewrite::memmove), and no copy that a later
//! run of LLVM could make into one.
//!
//! ```text
//! call void @llvm.memcpy(ptr %to, ptr addrspace(3) %from, i64 256)    =>    a loop of loads and stores
//! ```
//!
//! MemCpyOpt makes one `memmove` of two copies, and looks through casts for its addresses. So a long copy whose address
//! shows a space becomes the loop that the back end would have made of it. Before a link it stays, as SROA may yet
//! remove it there.
//!
//! # Why it is sound
//!
//! A cast names the same bytes, and two memories that share none cannot overlap. The loop is LLVM's own.

use crate::analysis::Linear;
use crate::gpu::{self, Intrinsic, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Call, Value};
use crate::rewrite::memmove::{could_be_lost, is_at_risk, legalise};

pub fn run(context: &Context) {
    if !gpu::of(context.module).features().drops_moves_between_spaces {
        return;
    }
    let overloads =
        context.module.functions().filter(|&it| Intrinsic::declared_by(it).is_some_and(Intrinsic::is_transfer));
    let calls: Vec<Call> = overloads.flat_map(|overload| overload.call_sites()).collect();
    // The code would be wrong without this, so bisection cannot refuse it.
    for call in calls {
        let (function, target) = (call.function(), Target::of(context, call.function()));
        // Narrowed code may have been inlined into a function that has opted out.
        if is_at_risk(call, &target) {
            legalise(call, &target);
            context.changed(function, Change::Instructions);
            context.applied("LegalisedMove", call, || "memmove between two spaces is kept from being dropped".into());
        }
        let may_be_merged = could_be_lost(call.inst(), &target)
            && !call.is_volatile()
            && [0, 1].into_iter().any(|index| shows_writable_space(call.operand(index), &target));
        if may_be_merged && !context.options.before_link && context.may_change(function) {
            context.applied("ExpandedCopy", call, || "long copy in a known space becomes a loop".into());
            assert!(target.analyses.expand_transfer(call), "both addresses of a memmove are in one space");
            context.changed(function, Change::ControlFlow);
        }
    }
}

/// No copy overlaps a source that cannot be written.
fn shows_writable_space(address: Value, target: &Target) -> bool {
    let is_writable = |pointer: Value| {
        pointer.space() != target.flat
            && !matches!(target.gpu.memory_of(pointer), Some(Memory::Constant | Memory::Parameter))
    };
    is_writable(address) || is_writable(Linear::constant(address, target.layout).base)
}
