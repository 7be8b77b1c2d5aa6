//! Keeps LLVM from misusing what it learns when an object's values go to registers.

use crate::analysis::{Access, AccessAnalysis, Accesses, Effort, Exposure, Linear, visible_alignment};
use crate::gpu::{Target, WIDEST};
use crate::host::Context;
use crate::ir::{Call, Function, Inst, Opcode, Slot, Value};
use crate::rewrite::transfer::Transfer;
use crate::rewrite::{Purpose, hidden_by, hide_operand, hide_result, holds_pointers};

/// Marks, during a trial, a load that could become scalar before any step was taken.
const SCALAR_BEFORE: &str = "spacefold.scalar";
const TYPES: [&str; 2] = ["tbaa", "tbaa.struct"];

/// Hides what is written to memory. An address would show LLVM's own inference [its space](crate::rewrite::seal), wherever
/// it is stored: a step may bring the store and a load of it together. The source of a copy to the stack would be read by
/// plain loads that take its `restrict` and its alignment at their word.
pub fn hide_what_is_stored(context: &Context, target: &Target) {
    let may_be_own = |address: Value| Linear::indexed(address, target.layout).base.as_inst().is_some();
    let (exposure, mut copies, mut stores) = (Exposure::of(*target), Vec::new(), Vec::new());
    for inst in target.analyses.function().instructions() {
        if let Some(copy) = Transfer::of(inst, target, |_| true) {
            let is_to_stack = !copy.is_fill() && may_be_own(inst.operand(0));
            copies.extend(is_to_stack.then(|| (copy, copy.needs_hiding(&exposure))));
        } else if inst.is(Opcode::Store) && !inst.operand(1).is_swift_error() {
            stores.push(inst.slot(0));
        }
    }
    let mut analysis = AccessAnalysis::new(context, Effort::Thorough);
    stores.retain(|at| is_secret(at.get(), &mut analysis, target));
    stores.into_iter().for_each(|at| hide_operand(at, Purpose::Seal));
    for (copy, needs_hiding) in copies {
        let alignment = visible_alignment(copy.call.slot(1), WIDEST, target);
        copy.call.attributes(Slot::Parameter(1)).set_number("align", alignment);
        needs_hiding.then(|| copy.hide_source(target));
    }
}

/// Hides the addresses that calls pass and return, so that inlining shows LLVM no more of them than the calls did.
pub fn hide_what_is_passed(context: &Context, calls: &[Call], target: &Target) {
    let mut analysis = AccessAnalysis::new(context, Effort::Thorough);
    let is_parameter = |address: Value| {
        let base = Linear::indexed(address, target.layout).base;
        base.as_argument().is_some_and(|it| target.gpu.is_in_parameter_memory(it))
    };
    let arguments = calls.iter().flat_map(|call| (0..call.argument_count()).map(|index| call.slot(index)));
    let arguments =
        Vec::from_iter(arguments.filter(|at| !is_parameter(at.get()) && is_secret(at.get(), &mut analysis, target)));
    let mut returns_an_object = |call: Call| {
        let objects =
            call.arguments().map(|it| Linear::indexed(it, target.layout).base).filter(|it| it.is(Opcode::Alloca));
        objects
            .map(|it| analysis.of(it))
            .any(|it| is_harmless(&it) && it.pointers.iter().any(|it| it.0 == call.value()))
    };
    let results = Vec::from_iter(calls.iter().filter(|call| holds_pointers(call.ty()) && !returns_an_object(**call)));
    arguments.into_iter().for_each(|at| hide_operand(at, Purpose::Passed));
    results.into_iter().for_each(|call| hide_result(call.inst(), Purpose::Passed));
}

/// Whether the value is an address that LLVM must learn no more about.
fn is_secret(value: Value, analysis: &mut AccessAnalysis, target: &Target) -> bool {
    let is_hidden = [Purpose::Seal, Purpose::Pin].into_iter().any(|purpose| hidden_by(value, purpose).is_some());
    let mut is_of_a_harmless_object = || {
        let base = Linear::indexed(value, target.layout).base;
        base.is(Opcode::Alloca) && is_harmless(&analysis.of(base))
    };
    holds_pointers(value.ty()) && !value.is_zero() && !value.is_undefined() && !is_hidden && !is_of_a_harmless_object()
}

/// Whether all that is done with a stack object's address is right in the stack's own space.
fn is_harmless(accesses: &Accesses) -> bool {
    accesses.escape.is_none() && !accesses.observed && accesses.list.iter().all(Access::is_plain)
}

/// Notes the reads that the back end may make scalar already.
pub fn mark_scalar_reads(target: &Target) {
    Exposure::of(*target).scalar_reads().for_each(|read| read.add_empty_metadata(SCALAR_BEFORE));
}

/// Whether it may now do that to another. This ends the marks.
pub fn has_new_scalar_reads(target: &Target) -> bool {
    let has_new = Exposure::of(*target).scalar_reads().any(|it| !it.has_metadata(SCALAR_BEFORE));
    let all = target.features.has_scalar_loads.then(|| target.analyses.function().instructions());
    all.into_iter().flatten().for_each(|it| it.remove_metadata(SCALAR_BEFORE));
    has_new
}

pub fn typed_accesses(function: Function) -> impl Iterator<Item = Inst> {
    function.instructions().filter(|it| TYPES.iter().any(|kind| it.has_metadata(kind)))
}

/// A callee may copy its caller's floats as integers, which works while LLVM does not see both.
pub fn forget_its_type(access: Inst) {
    TYPES.into_iter().for_each(|kind| access.remove_metadata(kind));
}
