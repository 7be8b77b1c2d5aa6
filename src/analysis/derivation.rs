//! How one pointer is computed from others. Inference and the rewriter both follow these steps, and no others.

use std::ops::Range;

use super::offsets::WINDOW_ALIGNMENT_BITS;
use crate::gpu::{Intrinsic, Memory, Target};
use crate::ir::{Inst, Opcode, Space, Value};
use crate::reach;

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Derivation {
    /// The same address as that pointer, which may be in another space.
    Cast(Value),
    /// A GEP of operand 0.
    Offset,
    /// An `llvm.ptrmask` of operand 0.
    Mask,
    /// One of these operands, in each lane: a phi, a select, a lane operation or a constant vector.
    Choice(Range<usize>),
    /// Not computed from a pointer in a way that we follow.
    Root,
}

impl Derivation {
    pub fn of(pointer: Value, target: &Target) -> Self {
        let Some(opcode) = pointer.operator() else {
            return if pointer.is_constant_aggregate() { Self::Choice(0..pointer.operand_count()) } else { Self::Root };
        };
        match opcode {
            Opcode::AddrSpaceCast => Self::Cast(pointer.operand(0)),
            Opcode::BitCast if pointer.operand(0).ty() == pointer.ty() => Self::Cast(pointer.operand(0)),
            Opcode::IntToPtr => integer_round_trip(pointer, target).map_or(Self::Root, Self::Cast),
            // An offset from null is how some front ends spell `inttoptr`.
            Opcode::GetElementPtr if pointer.operand(0).is_zero() && !pointer.is_inbounds() => Self::Root,
            Opcode::GetElementPtr => Self::Offset,
            _ if pointer.is_constant() => Self::Root,
            Opcode::Select => Self::Choice(1..3),
            Opcode::Phi if pointer.operands().all(can_be_cast_for_phi) => Self::Choice(0..pointer.operand_count()),
            Opcode::ExtractElement => Self::Choice(0..1),
            Opcode::InsertElement | Opcode::ShuffleVector => Self::Choice(0..2),
            Opcode::Call if Intrinsic::of(pointer) == Some(Intrinsic::Mask) => Self::Mask,
            _ => Self::Root,
        }
    }

    /// The operands that are the pointers it is computed from. A cast's source need not be an operand.
    pub fn operands(&self) -> Range<usize> {
        match self {
            Self::Offset | Self::Mask => 0..1,
            Self::Choice(operands) => operands.clone(),
            Self::Cast(_) | Self::Root => 0..0,
        }
    }
}

/// The pointers that one is computed from in the end, unless its web is large.
pub fn roots(pointer: Value, target: &Target) -> Option<Vec<Value>> {
    const MOST_POINTERS: usize = 256;
    let sources = |it: Value| match Derivation::of(it, target) {
        Derivation::Cast(source) => vec![source],
        derivation => derivation.operands().take(MOST_POINTERS).map(|index| it.operand(index)).collect(),
    };
    let mut web: Vec<Value> = reach([pointer], sources).take(MOST_POINTERS).collect();
    (web.len() < MOST_POINTERS).then_some(())?;
    web.retain(|&it| Derivation::of(it, target) == Derivation::Root);
    Some(web)
}

/// The `p` in `inttoptr (ptrtoint p)`, if no bit is lost and the two spaces read the bits alike.
fn integer_round_trip(pointer: Value, target: &Target) -> Option<Value> {
    let integer = pointer.operand(0);
    let source = integer.is(Opcode::PtrToInt).then(|| integer.operand(0))?;
    let (from, to, bits) = (source.space()?, pointer.space()?, integer.ty().scalar().int_bits()?);
    let whole = |space| target.layout.pointer_bits(space) == bits && target.layout.is_integral(space);
    (whole(from) && whole(to) && target.analyses.is_noop_cast(from, to)).then_some(source)
}

/// Whether there is a place for a cast between the definition of `incoming` and a phi that uses it.
fn can_be_cast_for_phi(incoming: Value) -> bool {
    incoming.as_inst().is_none_or(|inst| match inst.opcode() {
        Opcode::Invoke | Opcode::CallBr => false,
        Opcode::Phi => inst.block().first_insertion_point().is_some(),
        _ => true,
    })
}

/// Whether a `ptrmask` does the same to a pointer in `space` as to its generic form.
///
/// A space is a window at a multiple of its size, so the mask must keep the bits that choose the window. AMDGPU's
/// windows are the low 32 bits. PTX promises no alignment, so there only masks that align to at most 64 KiB move.
pub fn mask_moves(mask: Inst, space: Space, target: &Target) -> bool {
    let Some(flat) = mask.space() else { return false };
    if target.keeps_bits(flat, space) {
        return target.layout.index_bits(flat) == target.layout.index_bits(space);
    }
    // A stack that other lanes can reach lies at a base of its own, which need not be aligned.
    if target.memory(space) == Some(Memory::Local) && !target.subtarget.stack_is_per_lane {
        return false;
    }
    let (wide, narrow) = (target.layout.index_bits(flat), target.layout.index_bits(space));
    let free = if target.features.casts_keep_null { narrow } else { WINDOW_ALIGNMENT_BITS };
    let kept = |one: u64| (free..wide).all(|bit| one >> bit & 1 != 0);
    target.memory(space).is_some() && target.analyses.known_bits(mask.operand(1)).is_some_and(|bits| kept(bits.one))
}
