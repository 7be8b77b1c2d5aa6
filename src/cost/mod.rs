//! What a rewrite would cost in registers. Nothing here edits the IR, or bears on whether a rewrite is sound.

mod pressure;
pub mod widest_launch;
