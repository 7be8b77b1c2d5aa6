//! Withdraws AMDGPU's `amdgpu-no-*` promises after a rewrite that may break them.
//!
//! Each says that a function, and all that it calls, never needs one implicit input. The back end then leaves that
//! register unset, so a stale promise is a silent miscompile. Removing one is always safe.

use crate::Set;
use crate::analysis::CallGraph;
use crate::gpu::{self, hidden};
use crate::host::Context;
use crate::ir::{Call, Function, Slot};

/// Withdraws the promises that new casts in these functions may have broken. It builds the call graph, so give it all
/// the functions that a pass has changed together.
pub fn recheck_apertures(context: &Context, functions: impl IntoIterator<Item = Function>) {
    let needs_one = |function: &Function| {
        let mut seen = Set::default();
        !function.is_erased() && function.instructions().any(|inst| hidden::needs_aperture(inst, &mut seen))
    };
    withdraw(context, functions.into_iter().filter(needs_one), gpu::of(context.module).features().promises_of_no_casts);
}

/// The same for functions that have come to use a shared variable.
pub fn note_shared_variables(context: &Context, functions: impl IntoIterator<Item = Function>) {
    withdraw(context, functions.into_iter(), gpu::of(context.module).features().promises_of_no_shared_variables);
}

/// Removes `promises` from `functions`, from all that may call them, and from those calls.
fn withdraw(context: &Context, functions: impl Iterator<Item = Function>, promises: &[&'static str]) {
    let mut functions = functions.peekable();
    if promises.is_empty() || functions.peek().is_none() {
        return;
    }
    let (gpu, graph) = (gpu::of(context.module), CallGraph::of(context.module));
    let direct = graph.reaching(functions, &|_| true);
    // No call reaches a kernel, whoever holds its address.
    let is_address_taken = direct.keys().any(|&it| !gpu.is_kernel(it) && it.call_sites().count() < it.uses().len());
    let calls = context.module.definitions().filter(|_| is_address_taken).flat_map(Function::calls);
    let indirect: Vec<Call> =
        calls.filter(|it| it.called_value().as_function().is_none() && it.inline_asm().is_none()).collect();
    let reached = graph.reaching(direct.into_keys().chain(indirect.iter().map(|call| call.function())), &|_| true);
    let calls =
        reached.keys().flat_map(|it| it.call_sites()).chain(indirect).map(|call| call.attributes(Slot::Function));
    for attributes in calls.chain(reached.keys().map(|it| it.attributes(Slot::Function))) {
        promises.iter().filter(|promise| attributes.remove(promise)).for_each(|_| context.changed_module());
    }
}
