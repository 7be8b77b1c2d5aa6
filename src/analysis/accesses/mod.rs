//! For one object: which of its bytes are read and written, where, and with what.
//!
//! The [walk] goes forward from the object's address, through everything computed from it. A callee is walked
//! once for each parameter, and that summary is shifted to each call, so two calls of one function do not blur each
//! other. A use that the walk cannot follow ends it, and is recorded as the object's escape. Without an escape,
//! the list holds *every* access that can be made through that address.

mod direct;
mod object;
mod record;
mod slots;
mod spread;
mod state;
mod walk;

pub use object::{Initial, Object, ObjectKind, has_own_memory};
pub use record::{Access, Accesses, Content, EscapeReason, Size};
pub use state::AccessAnalysis;
