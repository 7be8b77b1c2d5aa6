//! `spacefold-propagate`: narrows accesses by what the whole module shows of their addresses.
//!
//! ```text
//! define internal void @bump(ptr %p)            define internal void @bump(ptr addrspace(3) %p)
//!                                               define internal void @bump.private(ptr addrspace(1) %p)
//! call void @bump(ptr %tile)              =>    call void @bump(ptr addrspace(3) @tile)
//! %row = load ptr, ptr %table                   %0 = addrspacecast ptr %row to ptr addrspace(1)
//! call void @bump(ptr %row)                     call void @bump.private(ptr addrspace(1) %0)
//! ```
//!
//! # Why it is sound
//!
//! [`points_to`](crate::analysis::points_to) covers every execution of a function by one of its instances. Each body
//! serves some instances, gets exactly their calls ([`versions`]), and assumes only what all of them agree on. The body
//! that keeps an exported name serves unknown callers, and so assumes nothing of its arguments. Within a body the
//! rewrite is that of `spacefold-infer`. Pointers in memory, and kernel parameters, keep their types.
//!
//! These are claims, which LLVM does not know that it must keep true. So the stack objects that they rest on are
//! [pinned](pin), the calls that have changed are [sealed](seal), and [no load becomes scalar](scalar_loads) that must not.

mod bodies;
mod devirtualise;
mod remarks;
mod scalar_loads;
mod split_loads;
mod triage;
mod versions;

use super::privatise::internalise;
use crate::Set;
use crate::analysis::points_to::{self, OutOfFuel};
use crate::host::Context;
use crate::ir::Function;
use crate::rewrite::narrow::{Facts, Rest, narrow_function};
use crate::rewrite::{pin, seal};
use crate::target::{Gpu, Target};

pub fn run(context: &Context) {
    let editable = || context.module.definitions().filter(|&function| context.may_change(function));
    let Some(gpu) = Gpu::of(context.module) else {
        return editable()
            .for_each(|function| _ = narrow_function(context, function, &Facts::default(), Rest::CastBack));
    };
    internalise(context, gpu);
    let needs_work =
        |&function: &Function| context.options.local || triage::needs_work(&Target::of(context, function), function);
    let unfinished: Set<Function> = context.module.definitions().filter(needs_work).collect();
    if !unfinished.is_empty() {
        seal::lift(context);
        narrow_module(context, gpu, &unfinished);
        pin::in_callers_too(context, editable());
    }
    seal::calls(context);
}

fn narrow_module(context: &Context, gpu: Gpu, unfinished: &Set<Function>) {
    let solution = points_to::solve(context, gpu).and_then(|solution| {
        if devirtualise::run(context, &solution) { points_to::solve(context, gpu) } else { Ok(solution) }
    });
    match solution {
        Ok(solution) => bodies::rewrite(context, gpu, &solution, &versions::plan(context, gpu, &solution), unfinished),
        Err(OutOfFuel) => {
            let why = "the module's pointers did not settle in time, so each function is narrowed alone";
            tell_kernels(context, gpu, "OverBudget", why);
            scalar_loads::guard(context, gpu, || {
                for function in context.module.definitions().filter(|&function| context.may_change(function)) {
                    narrow_function(context, function, &Facts::default(), Rest::Untouched);
                }
            });
        }
    }
}

/// Says why nothing is claimed yet.
pub fn wait_for_link(context: &Context) {
    if let Some(gpu) = Gpu::of(context.module) {
        tell_kernels(
            context,
            gpu,
            "BeforeLink",
            "accesses are narrowed only in the link, which must load the plugin too",
        );
    }
}

fn tell_kernels(context: &Context, gpu: Gpu, name: &str, message: &str) {
    if context.wants_remarks() {
        let kernels = context.module.definitions().filter(|&function| gpu.is_kernel(function));
        kernels.for_each(|kernel| context.missed(name, kernel, || message.into()));
    }
}
