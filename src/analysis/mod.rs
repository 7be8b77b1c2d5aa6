//! Facts about the IR. Nothing here changes it.

pub mod accesses;
pub mod address;
pub mod derivation;
pub mod exactness;
pub mod index;
pub mod local_spaces;
pub mod offsets;
pub mod points_to;
