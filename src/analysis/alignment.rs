//! How far an access's word on its alignment can be trusted.
//!
//! Programs cast misaligned addresses to wider types. That works for as long as the back end makes no use of the claim.

use super::derivation::Derivation;
use super::index::{gep_offsets, index_values};
use super::linear::Linear;
use crate::OrderedSet;
use crate::gpu::{Intrinsic, Memory, Target};
use crate::ir::{Argument, Inst, Opcode, Slot, Use, Value, aligned_at};

/// The alignment that an access or a memory intrinsic states for one of its addresses.
pub fn claimed_alignment(at: Use) -> u64 {
    match at.user.as_call() {
        Some(call) => call.attributes(Slot::Parameter(at.index)).number("align").unwrap_or(1),
        None => at.inst().map_or(1, Inst::alignment),
    }
}

/// That alignment, up to `most`, or less if the object or a step from it need not keep it.
pub fn visible_alignment(at: Use, most: u64, target: &Target) -> u64 {
    const MOST_STEPS: usize = 32;
    let keeps = |gep: Value, unit: u64| {
        let has_whole_terms = target.layout.gep_terms(gep).is_some_and(|terms| {
            terms.scaled.iter().map(|term| term.1).chain([terms.constant]).all(|bytes| bytes % unit as i64 == 0)
        });
        has_whole_terms
            || gep_offsets(gep, target.layout, 1, |index| index_values(index, target.analyses)).are_multiples_of(unit)
    };
    let (mut unit, mut web) = (claimed_alignment(at).min(most), OrderedSet::from_iter([at.get()]));
    for next in 0..MOST_STEPS {
        let Some(&pointer) = web.get_index(next).filter(|_| unit > 1) else { return unit };
        match Derivation::of(pointer, target) {
            // An address that is computed as an integer shows no steps.
            Derivation::Root if pointer.is(Opcode::IntToPtr) && pointer.operand(0).operand_count() > 1 => return 1,
            // Nor does one that another thread has computed.
            Derivation::Root
                if pointer.is(Opcode::Load) && target.gpu.memory_of(pointer.operand(0)) == Some(Memory::Shared) =>
            {
                return 1;
            }
            // What we hide from LLVM must not be hidden here.
            Derivation::Root if Intrinsic::of(pointer) == Some(Intrinsic::Identity) => {
                web.insert(pointer.operand(0));
            }
            Derivation::Root if at.user.as_call().is_some() && own_alignment(pointer, target).is_none() => {
                unit = pointer.as_argument().map_or(unit, |parameter| passed_alignment(parameter, unit, target));
            }
            Derivation::Root => unit = own_alignment(pointer, target).map_or(unit, |own| unit.min(own)),
            Derivation::Cast(source) => _ = web.insert(source),
            derivation => {
                while derivation == Derivation::Offset && unit > 1 && !keeps(pointer, unit) {
                    unit /= 2;
                }
                web.extend(derivation.operands().map(|index| pointer.operand(index)));
            }
        }
    }
    1
}

/// That alignment, or less if one of the first calls passes an offset in bytes or a less aligned object.
fn passed_alignment(parameter: Argument, unit: u64, target: &Target) -> u64 {
    const MOST_CALLS: usize = 16;
    const MOST_COVERS: usize = 4;
    let place = |pointer: Value| Linear::indexed(pointer, target.layout);
    let uncovered =
        |it: &Linear| (Intrinsic::of(it.base) == Some(Intrinsic::Identity)).then(|| place(it.base.operand(0)));
    let function = parameter.function();
    let calls = function.value().first_uses(MOST_CALLS).into_iter().filter_map(|at| at.user.as_call());
    let passed = calls.filter(|it| it.callee() == Some(function)).map(|call| place(call.operand(parameter.index())));
    passed.flat_map(|it| std::iter::successors(Some(it), uncovered).take(MOST_COVERS)).fold(unit, |unit, it| {
        let steps = it.terms.iter().map(|term| term.1).filter(|scale| scale.unsigned_abs() < 4).chain([it.offset]);
        steps.fold(unit.min(own_alignment(it.base, target).unwrap_or(unit)), aligned_at)
    })
}

fn own_alignment(object: Value, target: &Target) -> Option<u64> {
    let parameter = object.as_argument().map(|it| it.attributes()).filter(|it| it.has("byval"));
    (object.as_inst().filter(|it| it.is(Opcode::Alloca)).map(Inst::alignment))
        .or_else(|| object.as_variable().map(|it| target.layout.variable_alignment(it)))
        .or_else(|| parameter?.number("align"))
}
