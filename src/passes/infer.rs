//! `spacefold-infer`: moves accesses from the generic space to the one that their own function proves they use.
//!
//! ```text
//! %f = addrspacecast ptr addrspace(3) %s to ptr
//! %p = getelementptr i32, ptr %f, i32 %i          =>    %p = getelementptr i32, ptr addrspace(3) %s, i32 %i
//! %v = load i32, ptr %p                                 %v = load i32, ptr addrspace(3) %p
//! ```
//!
//! # Why it is sound
//!
//! A pointer may access only the object that it is based on, and an object lies in one space. So a pointer whose roots
//! are all in one space, or null, accesses that space or nothing ([`LocalSpaces`](crate::analysis::LocalSpaces)).
//! The access moves only if that space has an instruction for it ([`Target::supports`](crate::gpu::Target)). A user
//! that can see an invalid address, such as a comparison, moves only if the narrow pointer is
//! [exact](crate::analysis::Exactness). All other users keep the generic pointer.

use crate::host::Context;
use crate::ir::Function;
use crate::rewrite::pin;
use crate::rewrite::{Facts, Plan, Rest};

pub fn run(context: &Context, function: Function) {
    Plan::of(context, function, &Facts::default()).apply(context, Rest::CastBack);
    pin::in_function(context, function);
}
