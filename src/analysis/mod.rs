//! Facts about the IR. Nothing here changes it.

pub mod accesses;
pub mod address;
pub mod assembly_reach;
pub mod copyable;
pub mod derivation;
pub mod exactness;
pub mod index;
pub mod linear;
pub mod local_spaces;
pub mod offsets;
pub mod points_to;
pub mod scalar_risk;
pub mod synchronisation;
