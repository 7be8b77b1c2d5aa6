//! Keeps LLVM from misusing what it learns when an object's values go to registers.

use crate::analysis::{Exposure, Linear, SinkCheck, may_change_input, roots, visible_alignment};
use crate::gpu::Target;
use crate::ir::{Function, Inst, Opcode, Slot, Value};
use crate::rewrite::transfer::{Transfer, WIDEST};
use crate::rewrite::{Purpose, hidden_by, hide_operand, holds_pointers};

/// Marks, during a trial, a load that could sink before any step was taken.
const SANK_BEFORE: &str = "spacefold.sank";

/// Hides what is written to the stack. An address would show LLVM's own inference [its space](crate::rewrite::seal), and
/// a copy's source would be read by plain loads that take its `restrict` and its alignment at their word.
pub fn hide_what_is_stored(target: &Target) {
    let may_be_own = |address: Value| {
        let base = Linear::indexed(address, target.layout).base;
        matches!(base.operator(), Some(Opcode::Alloca | Opcode::Phi | Opcode::Select)) && !address.is_swift_error()
    };
    let (exposure, mut copies) = (Exposure::of(*target), Vec::new());
    for inst in target.analyses.function().instructions() {
        if let Some(copy) = Transfer::of(inst, target, |_| true) {
            copies
                .extend((!copy.is_fill() && may_be_own(inst.operand(0))).then(|| (copy, copy.needs_hiding(&exposure))));
        } else if inst.is(Opcode::Store) && is_address(inst.operand(0)) && may_be_own(inst.operand(1)) {
            hide_operand(inst.slot(0), Purpose::Seal);
        }
    }
    for (copy, needs_hiding) in copies {
        let alignment = visible_alignment(copy.call.slot(1), WIDEST, target);
        copy.call.attributes(Slot::Parameter(1)).set_number("align", alignment);
        needs_hiding.then(|| copy.hide_source(target));
    }
}

fn is_address(value: Value) -> bool {
    let has_one = holds_pointers(value.ty()) || (value.is(Opcode::PtrToInt) && !value.ty().is_vector());
    has_one && !value.is_zero() && !value.is_undefined() && hidden_by(value, Purpose::Seal).is_none()
}

fn loads(function: Function) -> impl Iterator<Item = Inst> {
    function.instructions().filter(|it| it.is(Opcode::Load))
}

/// Whether the load is of `restrict` input, and could sink past a change of that.
fn may_sink(check: &mut SinkCheck, load: Inst, target: &Target) -> Option<bool> {
    let is_restricted = |root: &Value| root.as_argument().is_some_and(|it| it.attributes().has("noalias"));
    let is_promised = load.has_metadata("alias.scope")
        || load.has_metadata("noalias")
        || roots(load.operand(0), target).is_none_or(|roots| roots.iter().any(is_restricted));
    if is_promised { check.may_leave_its_block(load, |it| may_change_input(it, target)) } else { Some(false) }
}

/// Notes the loads that LLVM is free to sink already.
pub fn mark_free_loads(target: &Target) {
    let mut check = SinkCheck::default();
    let free = loads(target.analyses.function()).filter(|&it| may_sink(&mut check, it, target) == Some(true));
    free.for_each(|load| load.add_empty_metadata(SANK_BEFORE));
}

/// Whether a load that a store to the stack had held in its place could now sink. This ends the marks.
pub fn frees_a_load(target: &Target) -> bool {
    let (function, mut check) = (target.analyses.function(), SinkCheck::default());
    let is_freed =
        loads(function).any(|it| !it.has_metadata(SANK_BEFORE) && may_sink(&mut check, it, target) != Some(false));
    loads(function).for_each(|it| it.remove_metadata(SANK_BEFORE));
    is_freed
}
