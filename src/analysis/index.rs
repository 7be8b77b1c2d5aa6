//! The values that an index can take, and so the bytes that a GEP can add.

use super::offsets::{FAR, Offsets};
use crate::host::Analyses;
use crate::ir::{Layout, Opcode, TypeKind, Value};

/// The signed values of an integer, or of all lanes of a vector, by LLVM's known bits and ranges.
pub fn index_values(index: Value, analyses: Analyses) -> Offsets {
    let (Some(bits), Some(range)) = (analyses.known_bits(index), analyses.range(index)) else {
        return Offsets::Unknown;
    };
    let width = index.ty().scalar().int_bits().unwrap_or(64);
    let signed = |value: u64| ((value << (64 - width)) as i64) >> (64 - width);
    let free = !(bits.zero | bits.one) & (u64::MAX >> (64 - width));
    let sign = free & (1 << (width - 1));
    let (least, most) = (signed(bits.one | sign), signed(bits.one | (free & !sign)));
    Offsets::strided(least, most, 1 << free.trailing_zeros().min(63)).within(*range.start(), *range.end())
}

/// The bytes that a GEP adds to its base, given the values of its indices. The sum with the base's offsets may wrap.
pub fn gep_offsets(gep: Value, layout: Layout, limit: usize, mut values: impl FnMut(Value) -> Offsets) -> Offsets {
    let (Some(terms), Some(space)) = (layout.gep_terms(gep), gep.space()) else { return Offsets::Unknown };
    let mut sum = Offsets::exactly(terms.constant);
    for (index, scale) in terms.scaled {
        let mut values = values(index);
        if gep.is_inbounds() {
            // Each step stays in the object, so no term is longer than the largest object.
            values = values.within(-FAR / scale, FAR / scale);
        }
        sum = sum.plus(&values.times(scale), limit);
    }
    if gep.is_inbounds() { sum } else { sum.wrapped(layout.index_bits(space)) }
}

/// How hard [`bounded_values`] tries.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effort {
    /// Only the instructions near the index.
    Quick,
    /// Scalar evolution too, which bounds loop counters but first has to analyse the function.
    Thorough,
}

/// Like [`index_values`], but it also takes apart selects, phis, vector lanes and simple arithmetic, and so can give
/// a set of at most `limit` values where the bits give only a range.
pub fn bounded_values(index: Value, analyses: Analyses, limit: usize, effort: Effort) -> Offsets {
    let values = Bounder { analyses, limit, steps: MOST_STEPS }.values(index, None);
    if effort == Effort::Thorough
        && matches!(values, Offsets::Range(_) | Offsets::Unknown)
        && let Some(range) = analyses.evolution_range(index)
    {
        return values.within(*range.start(), *range.end());
    }
    values
}

/// The most values that are looked at for one index. This also bounds the depth of the search.
const MOST_STEPS: usize = 32;

struct Bounder {
    analyses: Analyses,
    limit: usize,
    steps: usize,
}

impl Bounder {
    /// The values of one lane, or of all.
    fn values(&mut self, integer: Value, lane: Option<u32>) -> Offsets {
        if let Some(number) = integer.as_int() {
            return Offsets::exactly(number);
        }
        if integer.is_poison() {
            return Offsets::Unassigned;
        }
        if self.steps == 0 {
            return Offsets::Unknown;
        }
        self.steps -= 1;
        let by_parts = self.by_parts(integer, lane).unwrap_or(Offsets::Unknown);
        if matches!(by_parts, Offsets::Set(_) | Offsets::Unassigned) {
            return by_parts;
        }
        // Both hold, so keep the steps of the sparser one and the ends of both.
        let by_bits = index_values(integer, self.analyses);
        match (by_parts.hull(), by_bits.hull()) {
            (Some(parts), Some(bits)) if parts.stride > bits.stride => by_parts.within(bits.first, bits.last),
            (Some(parts), _) => by_bits.within(parts.first, parts.last),
            (None, _) => by_bits,
        }
    }

    fn by_parts(&mut self, integer: Value, lane: Option<u32>) -> Option<Offsets> {
        let bits = integer.ty().scalar().int_bits().filter(|&bits| bits <= 64)?;
        if integer.is_constant() {
            let TypeKind::Vector(_, Some(lanes)) = integer.ty().kind() else { return None };
            let members: Option<Vec<_>> =
                lane.map_or(0..lanes, |lane| lane..lane + 1).map(|lane| integer.constant_member(lane)).collect();
            return self.any_of(members?.into_iter(), None);
        }
        let (limit, operand) = (self.limit, |index| integer.operand(index));
        let lane_number = |index| operand(index).as_int().and_then(|number| u8::try_from(number).ok()).map(u32::from);
        let values = match integer.operator()? {
            Opcode::Select => self.any_of(integer.operands().skip(1), lane)?,
            Opcode::Phi if integer.operand_count() <= MOST_STEPS => self.any_of(integer.operands(), lane)?,
            Opcode::ExtractElement => self.values(operand(0), lane_number(1)),
            Opcode::InsertElement => match (lane, lane_number(2)) {
                (Some(wanted), Some(set)) if wanted == set => self.values(operand(1), None),
                (Some(_), Some(_)) => self.values(operand(0), lane),
                _ => self.any_of(integer.operands().take(2), None)?,
            },
            Opcode::ShuffleVector => self.any_of(integer.operands(), None)?,
            Opcode::SExt | Opcode::Trunc => self.values(operand(0), lane),
            Opcode::ZExt => Some(self.values(operand(0), lane))
                .filter(|values| values.hull().is_some_and(|hull| hull.first >= 0))?,
            Opcode::Add => self.values(operand(0), lane).plus(&self.values(operand(1), lane), limit),
            Opcode::Sub => self.values(operand(0), lane).plus(&self.values(operand(1), lane).times(-1), limit),
            Opcode::Mul => {
                let factor = self.values(operand(1), lane).single()?;
                self.values(operand(0), lane).times(factor)
            }
            Opcode::Shl => {
                let amount = self.values(operand(1), lane).single().filter(|amount| (0..63).contains(amount))?;
                self.values(operand(0), lane).times(1 << amount)
            }
            _ => return None,
        };
        Some(values.wrapped(bits))
    }

    fn any_of(&mut self, choices: impl Iterator<Item = Value>, lane: Option<u32>) -> Option<Offsets> {
        let mut all = Offsets::Unassigned;
        for choice in choices {
            all.join(&self.values(choice, lane), self.limit);
            if all == Offsets::Unknown {
                return None;
            }
        }
        Some(all)
    }
}
