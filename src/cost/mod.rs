//! What a rewrite would cost, in registers and in code. Nothing here edits IR, or bears on soundness.

pub mod growth;
mod pressure;
mod registers;
mod stance;
pub mod sunk;
pub mod widest_launch;

pub use pressure::words_of;
pub use registers::{Bid, Model, TooDear};
pub use stance::{Rewrite, Stance};
