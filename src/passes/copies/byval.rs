//! The helpers that are passed a `byval` argument, and their calls.

use crate::gpu::GpuRef;
use crate::host::Context;
use crate::ir::{Argument, Call, Function};

pub fn copied_parameters(function: Function) -> impl Iterator<Item = Argument> {
    function.arguments().filter(|parameter| parameter.attributes().has("byval"))
}

/// Sealed calls would hinder a link's inliner, so there are none before one.
pub fn is_helper(context: &Context, gpu: GpuRef, function: Function) -> bool {
    let takes_copies = || copied_parameters(function).next().is_some();
    !context.options.before_link
        && !function.is_erased()
        && function.is_used()
        && takes_copies()
        && !gpu.is_kernel(function)
}

pub fn plain_callee(call: Call) -> Option<Function> {
    call.callee().filter(|_| call.is_plain() && !call.has_metadata("callalign"))
}

/// The plain calls of a function from functions that may change.
pub fn calls_of(context: &Context, function: Function) -> Vec<Call> {
    function.call_sites().filter(|&call| plain_callee(call).is_some() && context.may_change(call.function())).collect()
}
