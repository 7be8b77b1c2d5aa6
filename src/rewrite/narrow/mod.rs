//! Moves the users of generic pointers to the spaces that those are known to be in.

mod apply;
mod plan;
mod price;
mod volatile;

pub use apply::Rest;
pub use plan::{Facts, Left, Plan};
