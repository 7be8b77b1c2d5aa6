//! Withdraws AMDGPU's `amdgpu-no-*` promises after a rewrite that may break them.
//!
//! Each says that a function, and all that it calls, never needs one implicit input. The back end then leaves that
//! register unset, so a stale promise is a silent miscompile. Removing one is always safe.

use crate::host::Context;
use crate::ir::{Function, Slot, Value};
use crate::target::Gpu;
use crate::target::hidden::needs_aperture;
use crate::{OrderedSet, Set};

/// What a cast between the generic space and shared or stack memory can need, as can a test of the space. Before gfx9
/// the apertures come from the queue, which code object 5 finds through the implicit arguments.
const FOR_APERTURES: &[&str] = &["amdgpu-no-queue-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-flat-scratch-init"];

/// What a use of a shared variable outside a kernel can need.
const FOR_SHARED_VARIABLES: &[&str] = &["amdgpu-no-lds-kernel-id"];

/// Withdraws the promises that new casts in these functions may have broken. It walks the callers once, so give it all
/// the functions that a pass has changed together.
pub fn recheck_apertures(context: &Context, functions: impl IntoIterator<Item = Function>) {
    let needs_one = |function: &Function| {
        let mut seen = Set::default();
        function.instructions().any(|inst| needs_aperture(inst, &mut seen))
    };
    withdraw(context, functions.into_iter().filter(needs_one), FOR_APERTURES);
}

/// The same for functions that have come to use a shared variable.
pub fn note_shared_variables(context: &Context, functions: impl IntoIterator<Item = Function>) {
    withdraw(context, functions, FOR_SHARED_VARIABLES);
}

/// Removes `promises` from `functions`, from all that may call them, and from those calls.
fn withdraw(context: &Context, functions: impl IntoIterator<Item = Function>, promises: &[&'static str]) {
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
