//! What a rewrite would cost, in registers and in code. Nothing here edits IR, or bears on soundness.

mod frames;
pub mod growth;
mod idle;
mod pressure;
mod registers;
mod stance;
pub mod sunk;
pub mod widest_launch;

pub use frames::Frame;
pub use idle::{Idle, is_coordinate};
pub use pressure::words_of;
pub use registers::{Bid, Model, TooDear};
pub use stance::{Rewrite, Stance};
