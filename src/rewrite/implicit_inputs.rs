//! Withdraws AMDGPU's `amdgpu-no-*` promises after a rewrite that may break them.
//!
//! Each says that a function, and all that it calls, never needs one implicit input. The back end then leaves that
//! register unset, so a stale promise is a silent miscompile. Removing one is always safe.

use crate::OrderedSet;
use crate::host::Context;
use crate::ir::{Function, Slot, Value};
use crate::target::Gpu;

/// What a new cast between the generic space and shared or stack memory can need, as can a test of the space or a trap.
/// Before gfx9 the apertures come from the queue, which code object 5 finds through the implicit arguments.
pub const FOR_CASTS: &[&str] = &["amdgpu-no-queue-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-flat-scratch-init"];

/// What a new use of a shared variable outside a kernel can need.
pub const FOR_SHARED_VARIABLES: &[&str] = &["amdgpu-no-lds-kernel-id"];

/// Removes `promises` from `functions`, from all that may call them, and from those calls. It walks the callers once,
/// so give it all the functions that a pass has changed together.
pub fn withdraw(context: &Context, functions: impl IntoIterator<Item = Function>, promises: &[&'static str]) {
    if Gpu::of(context.module) != Some(Gpu::Amdgpu) {
        return;
    }
    let mut reached: OrderedSet<Function> = functions.into_iter().collect();
    let mut seen_indirect = false;
    let mut next = 0;
    while let Some(&function) = reached.get_index(next) {
        next += 1;
        let (mut calls, mut address_taken) = (Vec::new(), false);
        for at in function.uses() {
            match at.user.as_call().filter(|call| at.index + 1 == call.operand_count()) {
                Some(call) => calls.push(call),
                None => address_taken = true,
            }
        }
        // No call reaches a kernel, whoever holds its address.
        if address_taken && !seen_indirect && !Gpu::Amdgpu.is_kernel(function) {
            seen_indirect = true;
            let is_direct = |called: Value| called.as_function().is_some();
            let all = context.module.definitions().flat_map(Function::calls);
            calls.extend(all.filter(|call| !is_direct(call.called_value()) && call.inline_asm().is_none()));
        }
        let holders = calls.iter().map(|call| call.attributes(Slot::Function));
        for attributes in holders.chain([function.attributes(Slot::Function)]) {
            for promise in promises {
                if attributes.remove(promise) {
                    context.changed_module();
                }
            }
        }
        reached.extend(calls.iter().map(|call| call.function()));
    }
}
