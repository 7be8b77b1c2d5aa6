//! `spacefold-copies`: four passes that remove copies of data which never changes.
//!
//! | Pass | The copy |
//! |---|---|
//! | [`scalars`] | A call's, of a `byval` argument of which few scalars are read |
//! | [`addresses`] | A call's, of a `byval` argument that is only read |
//! | [`stack`] | The program's own, on the stack |
//! | [`parameters`] | The back end's, of a kernel parameter with a few changed fields |
//!
//! They share the [specialised callees](callees), and so one budget.

mod addresses;
mod byval;
mod callees;
mod fields;
mod in_place;
mod parameters;
mod readers;
mod reason;
mod scalars;
mod serialised;
mod source;
mod stack;

use crate::host::Context;
use crate::rewrite::recheck_apertures;
use crate::rewrite::seal;
use callees::Callees;

pub fn run(context: &Context) {
    run_each(context, &[scalars::run, addresses::run, stack::run, parameters::run]);
}

pub fn run_scalars(context: &Context) {
    run_each(context, &[scalars::run]);
}

pub fn run_addresses(context: &Context) {
    run_each(context, &[addresses::run]);
}

pub fn run_parameters(context: &Context) {
    run_each(context, &[parameters::run]);
}

pub fn run_stack(context: &Context) {
    run_each(context, &[stack::run]);
}

fn run_each(context: &Context, passes: &[fn(&Context, &mut Callees)]) {
    if context.module.definitions().any(|it| stack::has_objects(it) || byval::copied_parameters(it).next().is_some()) {
        let mut callees = Callees::new(context);
        seal::lift(context);
        passes.iter().for_each(|pass| pass(context, &mut callees));
        recheck_apertures(context, callees.copies());
        callees.remove_unused();
        seal::calls(context);
    }
}
