//! Gives kernels private versions of the helpers that they call.
//!
//! ```text
//! define linkonce_odr float @dot(ptr %a)    =>    define internal float @dot(ptr %a)
//! ```
//!
//! # Why it is sound
//!
//! Every module that uses a `linkonce_odr` function has its own, equivalent definition, so this one need not be offered
//! to the linker. If it is only called, nothing can tell which was run. Under `closed-world` the user has said that no
//! other module calls any device function.

use crate::host::Context;
use crate::ir::{Function, Linkage};
use crate::target::Gpu;

pub fn run(context: &Context) {
    if let Some(gpu) = Gpu::of(context.module) {
        internalise(context, gpu);
    }
}

/// Makes local each function that no other module needs from this one.
pub fn internalise(context: &Context, gpu: Gpu) {
    for function in context.module.definitions() {
        let is_candidate =
            !function.is_local() && function.is_final() && !gpu.is_kernel(function) && !function.shares_comdat();
        if is_candidate
            && is_unneeded_outside(context, function)
            && context.may_change(function)
            && context.permits("MadePrivate", function)
        {
            function.make_local();
            context.changed_module();
            context.applied("MadePrivate", function, || "no other module needs this function".into());
        }
    }
}

fn is_unneeded_outside(context: &Context, function: Function) -> bool {
    // An address may be compared with another module's, or be listed in `llvm.used`.
    (context.options.closed_world || function.linkage() == Linkage::LinkOnceODR) && function.direct_calls().is_some()
}
