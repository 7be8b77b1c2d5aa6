//! The table that names the passes.

use std::ffi::CStr;

use super::schedule::{self, Phases};
use crate::host::{Context, Parser, Run};
use crate::ir::Function;
use crate::passes::*;
use Unit::{Function as OnFunction, Module as OnModule};

pub struct Row {
    pub name: &'static CStr,
    pub unit: Unit,
    /// What runs in its place under `before-link`.
    pub before_link: Option<fn(&Context)>,
    /// Bisection must run it, because it or one of its steps repairs what the others may have exposed.
    pub is_required: bool,
}

pub enum Unit {
    Function(fn(&Context, Function)),
    Module(fn(&Context)),
    /// Runs other passes.
    Stage(&'static Phases),
    /// Runs stock passes between steps of its own.
    Mixed(fn(&Parser) -> Result<Run, String>),
}

/// A pass that is safe anywhere.
const fn fold(name: &'static CStr, unit: Unit) -> Row {
    Row { name, unit, before_link: None, is_required: false }
}

/// A pass that [claims](schedule), and so waits for a link that is known to follow.
const fn claim(name: &'static CStr, unit: Unit) -> Row {
    Row { before_link: Some(|_| {}), ..fold(name, unit) }
}

const fn required(name: &'static CStr, unit: Unit) -> Row {
    Row { is_required: true, ..fold(name, unit) }
}

pub const PASSES: &[Row] = &[
    fold(c"spacefold", Unit::Stage(&schedule::WHOLE)),
    fold(c"spacefold-decisions", OnModule(decisions::run)),
    fold(c"spacefold-relaxed-atomics", OnModule(relaxed_atomics::run)),
    fold(c"spacefold-cluster-maps", OnModule(cluster_maps::run)),
    fold(c"spacefold-const-casts", OnModule(const_casts::run)),
    fold(c"spacefold-cast-tables", OnModule(cast_tables::run)),
    fold(c"spacefold-global-tables", OnModule(global_tables::run)),
    fold(c"spacefold-load-casts", OnFunction(load_casts::run)),
    fold(c"spacefold-copies", OnModule(copies::run)),
    fold(c"spacefold-copies-scalars", OnModule(copies::run_scalars)),
    fold(c"spacefold-copies-addresses", OnModule(copies::run_addresses)),
    fold(c"spacefold-copies-parameters", OnModule(copies::run_parameters)),
    fold(c"spacefold-copies-stack", OnModule(copies::run_stack)),
    fold(c"spacefold-registers", Unit::Mixed(registers::build)),
    claim(c"spacefold-merge-stores", OnModule(merge_stores::run)),
    fold(c"spacefold-forward", OnModule(forward::run)),
    fold(c"spacefold-forward-constants", OnModule(forward::run_for_constants)),
    claim(c"spacefold-infer", OnFunction(infer::run)),
    claim(c"spacefold-privatise", OnModule(privatise::run)),
    Row { before_link: Some(propagate::wait_for_link), ..claim(c"spacefold-propagate", OnModule(propagate::run)) },
    claim(c"spacefold-hidden-args", OnModule(hidden_args::run)),
    claim(c"spacefold-read-only", OnModule(read_only::run)),
    fold(c"spacefold-label-records", OnModule(records::label)),
    fold(c"spacefold-label-fields", OnModule(records::label_fields)),
    claim(c"spacefold-records", OnModule(records::run)),
    claim(c"spacefold-wide-copies", OnModule(wide_copies::run)),
    claim(c"spacefold-frames", OnModule(frames::run)),
    claim(c"spacefold-unsink", OnFunction(unsink::run)),
    claim(c"spacefold-recompute", OnFunction(recompute::run)),
    required(c"spacefold-fences", OnFunction(fences::run)),
    required(c"spacefold-note-loads", OnModule(held_loads::note_all)),
    required(c"spacefold-hold-loads", OnModule(held_loads::hold_all)),
    required(c"spacefold-memmoves", OnModule(memmoves::run)),
    required(c"spacefold-pad-stack", OnModule(pad_stack::run)),
    required(c"spacefold-kernel-calls", OnModule(kernel_calls::run)),
    claim(c"spacefold-register-gaps", OnModule(register_gaps::run)),
    fold(c"spacefold-explain", OnModule(explain::run)),
    fold(c"print<spacefold-accesses>", OnModule(print_accesses::run)),
    fold(c"print<spacefold-constraints>", OnModule(print_constraints::run)),
    fold(c"print<spacefold-registers>", OnModule(print_registers::run)),
    fold(c"spacefold-at-start", Unit::Stage(&schedule::AT_START)),
    fold(c"spacefold-at-simplify", Unit::Stage(&schedule::AT_SIMPLIFY)),
    fold(c"spacefold-at-optimize", Unit::Stage(&schedule::AT_OPTIMIZE)),
    required(c"spacefold-at-end", Unit::Stage(&schedule::AT_END)),
    required(c"spacefold-at-link-end", Unit::Stage(&schedule::AT_LINK_END)),
];
