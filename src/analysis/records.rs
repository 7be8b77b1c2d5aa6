//! What is still known of a load that SROA has cut from the copy of an aligned record.

use crate::ir::Inst;

/// The label of a copy whose source has each alignment, the greatest first.
pub const RECORD_ALIGNMENTS: [u64; 2] = [16, 8];
pub const RECORD_LABELS: [&str; 2] = ["spacefold.record.16", "spacefold.record.8"];

/// Whether the load is of a record that is aligned to so many bytes.
pub fn is_of_a_record(load: Inst, alignment: u64) -> bool {
    RECORD_ALIGNMENTS.iter().zip(RECORD_LABELS).any(|(&its, label)| its >= alignment && load.has_label(label))
}
