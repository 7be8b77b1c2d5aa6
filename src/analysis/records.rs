//! What is still known of a load that SROA has cut from the copy of an aligned record.

use super::linear::Linear;
use crate::gpu::Target;
use crate::ir::{Inst, Value};

/// The greatest first.
pub const RECORD_ALIGNMENTS: [u64; 2] = [16, 8];

/// The label of a copy whose source has that alignment.
pub fn record_label(alignment: u64) -> String {
    format!("record.{alignment}")
}

/// Whether the read is of a record that is aligned to so many bytes.
pub fn is_of_a_record(read: Inst, alignment: u64) -> bool {
    read.has_metadata("alias.scope")
        && RECORD_ALIGNMENTS.iter().any(|&its| its >= alignment && read.has_label(&record_label(its)))
}

/// Says of a load of `size` bytes that its address is `offset` past a multiple of `alignment`, whenever it runs.
pub struct Field {
    pub size: u64,
    pub offset: i64,
    pub alignment: u64,
}

impl Field {
    /// It has the size, as a pass that narrows a load keeps its labels.
    pub fn label(&self) -> String {
        format!("field.{}.at.{}.of.{}", self.size, self.offset.rem_euclid(self.alignment as i64), self.alignment)
    }
}

/// The label which says that `address` is `offset` past a multiple of `alignment`, as a fact about the kernel's parameter
/// that it is computed from. So it holds for all the loads that are cut from a copy, however late.
pub fn parameter_label(address: Value, offset: i64, alignment: u64, target: &Target) -> Option<String> {
    let (place, kernel, unit) = (Linear::indexed(address, target.layout), target.analyses.function(), alignment as i64);
    let index = place.base.as_argument().filter(|_| target.is_in_kernel() && !kernel.is_local())?.index();
    let start = place.offset.wrapping_sub(offset).rem_euclid(unit);
    let is_steady = place.terms.iter().all(|term| term.1 % unit == 0);
    is_steady.then(|| format!("parameter.{index}.plus.{start}.of.{alignment}.in.{}", kernel.name()))
}
