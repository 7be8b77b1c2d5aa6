//! `spacefold-privatise`: gives kernels private versions of the helpers that they call, on which LLVM's argument
//! promotion, constant propagation and inliner can do far more.
//!
//! ```text
//! define linkonce_odr float @dot(ptr %a)    =>    define internal float @dot(ptr %a)
//! define float @length(ptr %a)                    define float @length(ptr %a)
//!                                                 define internal float @length.private(ptr %a)
//! call float @length(ptr %v)                      call float @length.private(ptr %v)
//! ```
//!
//! # Why it is sound
//!
//! Every module that uses a `linkonce_odr` function has its own, equivalent definition, so this one need not be offered
//! to the linker. If it is only called, nothing can tell which was run. Under `closed-world` the user has said that no
//! other module calls any device function. Any other function that the linker cannot replace stays as it is, and a call
//! to its copy runs the same code.

use crate::OrderedSet;
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Linkage};
use crate::rewrite::specialise::{can_copy, growth_allowance, private_copy};
use crate::target::{Gpu, may_lose_copies};

/// The inliner takes a smaller function whatever its linkage.
const SMALL: usize = 300;

pub fn run(context: &Context) {
    if let Some(gpu) = Gpu::of(context.module).filter(|_| !may_lose_copies(context)) {
        internalise(context, gpu);
        copy_exported(context, gpu);
    }
}

/// Makes local each function that no other module needs from this one.
pub fn internalise(context: &Context, gpu: Gpu) {
    for function in context.module.definitions().filter(|&function| is_exported_helper(function, gpu)) {
        // An address may be compared with another module's, or be listed in `llvm.used`.
        let is_unneeded = (context.options.closed_world || function.linkage() == Linkage::LinkOnceODR)
            && !function.shares_comdat()
            // AMDGPU may lose registers across the call of a local one: see `spacefold-kernel-calls`.
            && !function.has("nobuiltin")
            && function.direct_calls().is_some();
        if is_unneeded && context.may_change(function) && context.permits("MadePrivate", function) {
            function.make_local();
            context.changed_module();
            context.applied("MadePrivate", function, || "no other module needs this function".into());
        }
    }
}

fn is_exported_helper(function: Function, gpu: Gpu) -> bool {
    !function.is_local() && function.is_final() && !gpu.is_entry_point(function)
}

/// Copies the exported helpers that take pointers and may well stay out of line.
fn copy_exported(context: &Context, gpu: Gpu) {
    let is_worth_it = |&function: &Function| {
        function.is_used()
            && function.arguments().any(|parameter| parameter.space().is_some())
            && (function.has("noinline") || function.instructions().nth(SMALL).is_some())
    };
    let helpers = context.module.definitions().filter(|&function| is_exported_helper(function, gpu));
    let helpers: Vec<_> =
        helpers.filter(is_worth_it).filter(|&function| can_copy(function) && context.may_change(function)).collect();
    if helpers.is_empty() || context.options.max_clones == 0 {
        return;
    }
    let size = |function: Function| function.instructions().count();
    let mut allowance = growth_allowance(context, context.module.definitions().map(size).sum());
    for original in helpers {
        if calls_to_move(context, original).is_empty() {
            continue;
        }
        let Some(rest) = allowance.checked_sub(size(original)) else {
            context.missed("OverBudget", original, || "max-growth leaves no room for a private copy".into());
            continue;
        };
        if !context.permits("PrivateCopy", original) {
            continue;
        }
        allowance = rest;
        let copy = private_copy(context, original);
        let mut callers = OrderedSet::default();
        for call in calls_to_move(context, original) {
            call.set_callee(copy);
            callers.insert(call.function());
        }
        callers.into_iter().for_each(|caller| context.changed(caller, Change::Instructions));
        context.applied("PrivateCopy", copy, || format!("this module calls its own copy of {}", original.name()));
    }
}

/// The calls of `original` that may go to a copy. Its own recursive calls stay.
fn calls_to_move(context: &Context, original: Function) -> Vec<Call> {
    let is_movable = |call: &Call| {
        call.is_plain()
            && call.callee() == Some(original)
            && call.function() != original
            && context.may_change(call.function())
    };
    original.uses().into_iter().filter_map(|at| at.user.as_call()).filter(is_movable).collect()
}
