//! Facts about the IR. Nothing here changes it.

mod accesses;
mod address;
mod alignment;
mod assembly_reach;
mod call_graph;
mod copyable;
mod derivation;
mod exactness;
mod exposure;
mod index;
mod lanes;
mod linear;
mod local_spaces;
mod offsets;
pub mod points_to;
mod records;
pub mod scalar_risk;
mod sinking;
mod slices;
mod steps_back;
mod synchronisation;
mod vtables;

pub use accesses::{
    Access, AccessAnalysis, Accesses, Content, EscapeReason, Initial, Object, ObjectKind, Size, has_own_memory,
};
pub use address::{Unnamed, addresses, unnamed_addresses};
pub use alignment::{claimed_alignment, visible_alignment};
pub use assembly_reach::{assembly_reach, is_private};
pub use call_graph::CallGraph;
pub use copyable::can_copy;
pub use derivation::{Derivation, mask_moves, roots};
pub use exactness::{Exactness, ExactnessCache, Rewriting, may_be_null};
pub use exposure::{Exposure, may_change_input};
pub use index::{Effort, bounded_values, gep_offsets, index_values};
pub use lanes::differs_by_lane;
pub use linear::Linear;
pub use local_spaces::LocalSpaces;
pub use offsets::{FAR, Offsets};
pub use records::{Field, RECORD_ALIGNMENTS, is_of_a_record, parameter_label, record_label};
pub use scalar_risk::feeding_values;
pub use sinking::{SinkCheck, is_movable_read};
pub use slices::{Slices, constant_members, place_in_operand};
pub use steps_back::StepsBack;
pub use synchronisation::{after, after_synchronising, synchronises};
pub use vtables::Vtables;
