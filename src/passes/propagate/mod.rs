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
//! [`points_to`] covers every execution of a function by one of its contexts. Each body
//! serves some contexts, gets exactly their calls ([`versions`]), and assumes only what all of them agree on. The body
//! that keeps an exported name serves unknown callers, and so assumes nothing of its arguments. Within a body the
//! rewrite is that of `spacefold-infer`. Pointers in memory, and kernel parameters, keep their types.
//!
//! These are claims, which LLVM does not know that it must keep true. So the stack objects that they rest on are
//! [pinned](pin), the calls that have changed are [sealed](seal), and [no load becomes scalar](scalar_loads) that must
//! not.

mod bodies;
mod choices;
mod devirtualise;
mod remarks;
mod scalar_loads;
mod split_loads;
mod triage;
mod unions;
mod versions;

use super::privatise::internalise;
use crate::Set;
use crate::analysis::points_to::{self, OutOfFuel, Solution};
use crate::gpu::{self, GpuRef, Target};
use crate::host::Context;
use crate::ir::Function;
use crate::rewrite::{Facts, Plan, Rest};
use crate::rewrite::{pin, seal};

pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    if !gpu.exists() {
        return narrow_each_alone(context, Rest::CastBack);
    }
    internalise(context, gpu);
    let needs_work =
        |&function: &Function| context.options.local || triage::needs_work(&Target::of(context, function), function);
    let unfinished: Set<Function> = context.module.definitions().filter(needs_work).collect();
    if !unfinished.is_empty() {
        seal::lift(context);
        narrow_module(context, gpu, &unfinished);
        pin::in_callers_too(context, context.editable());
    }
    seal::calls(context);
}

fn narrow_module(context: &Context, gpu: GpuRef, unfinished: &Set<Function>) {
    let mut solution = points_to::solve(context, gpu);
    let mut revise = |edit: fn(&Context, &Solution) -> bool| {
        let has_changed = solution.as_ref().is_ok_and(|it| edit(context, it));
        has_changed.then(|| solution = points_to::solve(context, gpu)).is_some()
    };
    revise(|context, it| devirtualise::apply(context, devirtualise::plan(context, it)));
    // A choice among three spaces takes three splits, and a function gets one in each round.
    (0..3).all(|_| revise(|context, it| choices::apply(context, choices::plan(context, it))));
    match solution {
        Ok(solution) => bodies::apply(context, gpu, versions::plan(context, gpu, &solution), unfinished),
        Err(OutOfFuel) => {
            let why = "the module's pointers did not settle in time, so each function is narrowed alone";
            tell_kernels(context, gpu, "OverBudget", why);
            scalar_loads::guard(context, gpu, || narrow_each_alone(context, Rest::Untouched));
        }
    }
}

fn narrow_each_alone(context: &Context, rest: Rest) {
    context.editable().for_each(|function| _ = Plan::of(context, function, &Facts::default()).apply(context, rest));
}

/// Says why nothing is claimed yet.
pub fn wait_for_link(context: &Context) {
    let why = "accesses are narrowed only in the link, which must load the plugin too";
    tell_kernels(context, gpu::of(context.module), "BeforeLink", why);
}

fn tell_kernels(context: &Context, gpu: GpuRef, name: &str, message: &str) {
    let kernels = context.module.definitions().filter(|&function| context.wants_remarks() && gpu.is_kernel(function));
    kernels.for_each(|kernel| context.missed(name, kernel, || message.into()));
}
