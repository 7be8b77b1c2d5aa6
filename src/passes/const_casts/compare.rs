//! Decides comparisons of constant addresses, looking through casts.
//!
//! Two places in one object compare as their offsets do. Bytes of two variables differ, unless one has a fixed
//! address or the linker may merge or replace it; the end of one may be the start of the next. On a GPU no object is
//! put at the generic null, nor on AMDGPU at what that null casts to. A literal `null` in any other space decides
//! nothing: zero is a valid shared address.

use super::canonical::{Canonical, Place, lanes};
use crate::analysis::has_own_memory;
use crate::gpu::Target;
use crate::ir::{Inst, IntPredicate, Opcode, Value};

/// The result of an `icmp` of two constant pointers, or vectors of them.
pub fn decide(compare: Inst, canonical: &mut Canonical, target: &Target) -> Option<Value> {
    let [left, right] = [0, 1].map(|index| compare.operand(index));
    let [left, right] = [left, right].map(|side| lanes(canonical.of(side).unwrap_or(side)));
    let mut answers = Vec::new();
    for (left, right) in left?.into_iter().zip(right?) {
        let answer = decide_lane(compare.predicate(), [left, right], canonical, target)?;
        answers.push(compare.ty().scalar().int(answer.into()));
    }
    Some(if compare.ty().is_vector() { compare.ty().aggregate(&answers) } else { answers[0] })
}

fn decide_lane(predicate: IntPredicate, sides: [Value; 2], canonical: &mut Canonical, target: &Target) -> Option<bool> {
    use IntPredicate::*;
    let [left, right] = sides;
    // In any third space a cast has a meaning only if the object lies there too.
    let is_meaningful = |place: &Place| {
        let in_flat = left.space() == target.flat || (!target.gpu.exists() && place.first_cast == left.space());
        place.inside && (in_flat || place.global.space() == left.space())
    };
    let places = sides.map(|pointer| canonical.place(pointer).filter(is_meaningful));
    let differ = match places {
        [Some(a), Some(b)] if a.global == b.global => {
            return match predicate {
                EQ => Some(a.offset == b.offset),
                NE => Some(a.offset != b.offset),
                ULT => Some(a.offset < b.offset),
                ULE => Some(a.offset <= b.offset),
                UGT => Some(a.offset > b.offset),
                UGE => Some(a.offset >= b.offset),
                SLT | SLE | SGT | SGE => None,
            };
        }
        [Some(a), Some(b)] => [a, b].iter().all(|place| owns_its_byte(place, canonical, target)),
        [Some(place), None] => is_no_object(right, &place, target),
        [None, Some(place)] => is_no_object(left, &place, target),
        [None, None] => false,
    };
    (differ && matches!(predicate, EQ | NE)).then_some(predicate == NE)
}

/// Whether no other global can have this address. Only on the GPUs are spaces known not to overlap after a cast.
fn owns_its_byte(place: &Place, canonical: &Canonical, target: &Target) -> bool {
    let global = place.global;
    let is_distinct = global.as_variable().is_some_and(has_own_memory) && !global.has_unnamed_address();
    target.gpu.exists() && is_distinct && place.offset < canonical.size(global)
}

/// Whether `pointer` is the generic null, or its image in the space of `place`.
fn is_no_object(pointer: Value, place: &Place, target: &Target) -> bool {
    let is_generic_null = |pointer: Value| pointer.is_zero() && pointer.space() == target.flat;
    let in_known_memory = target.gpu.memory_of(place.global).is_some();
    let is_image =
        target.features.casts_keep_null && pointer.is(Opcode::AddrSpaceCast) && is_generic_null(pointer.operand(0));
    let is_allocated = place.global.as_variable().is_some() && !place.global.has_metadata("absolute_symbol");
    is_allocated && in_known_memory && (is_generic_null(pointer) || is_image)
}
