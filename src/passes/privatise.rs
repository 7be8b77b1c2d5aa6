//! `spacefold-privatise`: under `closed-world`, makes the device functions private, so that their general versions go.
//!
//! ```text
//! define float @length(ptr %a)    =>    define internal float @length(ptr %a)
//! ```
//!
//! # Why it is sound
//!
//! The user has said that no other module calls any device function. Without that promise nothing becomes private, not
//! even a template, which another file may only declare. The calls are [sealed](crate::rewrite::seal), as LLVM now
//! knows them all.

use crate::analysis::{assembly_reach, can_copy};
use crate::gpu::{self, GpuRef};
use crate::host::Context;
use crate::ir::Function;
use crate::rewrite::seal;

pub fn run(context: &Context) {
    internalise(context, gpu::of(context.module));
    seal::calls(context);
}

/// Makes local each function that no other module needs. The pass must end with [`seal::calls`].
pub fn internalise(context: &Context, gpu: GpuRef) {
    let is_exported_helper = |&it: &Function| !it.is_local() && it.is_final() && !gpu.is_entry_point(it);
    for function in
        context.module.definitions().filter(|_| context.options.closed_world && gpu.exists()).filter(is_exported_helper)
    {
        // An address may be compared with another module's, or be listed in `llvm.used`.
        let is_unneeded = function.direct_calls().is_some()
            && !function.shares_comdat()
            && !assembly_reach(context).names(function.global())
            // AMDGPU may lose registers across the call of a local one: see `spacefold-kernel-calls`.
            && !function.has("nobuiltin")
            // The inliner takes a private function that has one call, whatever its size.
            && can_copy(function);
        if is_unneeded && context.may_change(function) && context.permits("MadePrivate", function) {
            function.make_local();
            seal::mark(function);
            context.changed_module();
            context.applied("MadePrivate", function, || "no other module needs this function".into());
        }
    }
}
