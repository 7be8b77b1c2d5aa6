//! The values that an index can take, and so the bytes that a GEP can add.

use super::offsets::{FAR, Offsets};
use crate::host::Analyses;
use crate::ir::{Layout, Value};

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
