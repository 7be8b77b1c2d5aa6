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
//! If such a function is `nobuiltin`, as `operator new` is, the back end does not tell its callers, and they lose
//! registers. Any rewrite that costs a call its mark would expose that, so the function is renamed and loses the
//! attribute.
//!
//! # Why it is sound
//!
//! `tail` is a promise about the call, which may always be dropped. A kernel can make no `musttail` call, since that
//! needs a callee of its own convention. A local function's name means nothing unless it is a library function's, and
//! `nobuiltin` says only that it does not.

use crate::gpu::{self, GpuRef};
use crate::host::{Change, Context};
use crate::ir::{Call, Function};
use crate::rewrite::name_as_private;

pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    if !gpu.features().tail_calls_cost_stack {
        return;
    }
    let qualifies = |&helper: &Function| helper.is_local() && helper.has("norecurse") && context.may_change(helper);
    for helper in context.module.definitions().filter(qualifies) {
        let Some(calls) = helper.direct_calls() else { continue };
        // No bisection step may refuse this: the code would be wrong without it.
        if helper.has("nobuiltin") {
            name_as_private(helper, helper);
            context.changed_module();
            context.applied("MendedCalls", helper, || "callers are kept from losing registers to this".into());
        }
        unmark(context, gpu, helper, calls);
    }
}

/// Drops `tail` from all the calls of `helper`, or from none.
fn unmark(context: &Context, gpu: GpuRef, helper: Function, calls: Vec<Call>) {
    let is_in_kernel = |call: &Call| gpu.is_kernel(call.function()) && context.may_change(call.function());
    if !calls.iter().all(is_in_kernel)
        || !calls.iter().any(|call| call.is_tail())
        || !context.permits("SavesNoRegisters", helper)
    {
        return;
    }
    for call in calls.into_iter().filter(|call| call.is_tail()) {
        call.clear_tail();
        context.changed(call.function(), Change::Instructions);
    }
    context.applied("SavesNoRegisters", helper, || "only kernels call this, so it need save no registers".into());
}
