//! `spacefold-kernel-calls`: spares an AMDGPU helper that only kernels call from saving registers on the stack.
//!
//! ```text
//! define internal void @helper() norecurse
//! tail call void @helper()    =>    call void @helper()
//! ```
//!
//! The back end lets a private function that is not recursive overwrite any register, and tells its callers which it
//! does, unless some call of it is marked `tail`. LLVM so marks each call that passes no stack address, which includes
//! those whose stack copy has just been removed. A kernel has no return address and never makes a real tail call, so
//! there the mark only costs stack. This runs after the last pass that sets it.
//!
//! # Why it is sound
//!
//! `tail` is a promise about the call, which may always be dropped. `musttail` is not touched.

use crate::host::{Change, Context};
use crate::ir::{Call, Function};
use crate::target::Gpu;

pub fn run(context: &Context) {
    if Gpu::of(context.module) != Some(Gpu::Amdgpu) {
        return;
    }
    for helper in context.module.definitions() {
        let calls = marked_calls(context, helper);
        if calls.is_empty() || !context.permits("SavesNoRegisters", helper) {
            continue;
        }
        for call in calls {
            call.clear_tail();
            context.changed(call.function(), Change::Instructions);
        }
        context.applied("SavesNoRegisters", helper, || "only kernels call this, so it need save no registers".into());
    }
}

/// The `tail` calls of `helper`, if nothing else makes it save registers.
fn marked_calls(context: &Context, helper: Function) -> Vec<Call> {
    let is_in_kernel = |call: &Call| Gpu::Amdgpu.is_kernel(call.function()) && context.may_change(call.function());
    let qualifies = helper.is_local() && helper.has("norecurse") && context.may_change(helper);
    let calls = qualifies.then(|| helper.direct_calls()).flatten().filter(|calls| calls.iter().all(is_in_kernel));
    calls.into_iter().flatten().filter(|call| call.is_tail()).collect()
}
