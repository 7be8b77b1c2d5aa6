//! Which spaces each pointer in a module can be in: across calls, through memory and through integers.
//!
//! An inclusion-based points-to analysis that tells fields and calling contexts apart, and ignores the order of
//! instructions, so that what any thread stores at any time is seen by every load. It has three parts: the
//! [`constraints`], their [generation](generate) from IR, and a [`solver`] that knows no IR. [`solution`] joins them.
//!
//! Allocas, `byval` parameters and shared variables are followed as *objects*. All else is *unknown memory*, and an
//! object whose address gets there has *escaped*, and joins it.
//!
//! Each kernel is first solved on the hypothesis that unknown memory holds only global addresses. By induction over a
//! run, that is right up to the first leak, which the solution therefore shows. A kernel that reaches one is solved
//! again on a weaker hypothesis. `docs/soundness.md` has the whole argument.

mod constraints;
mod generate;
mod solution;
mod solver;
mod spaces;

pub use generate::Generated;
pub use solution::{Called, Cause, Solution, solve};
pub use solver::{LeakKind, OutOfFuel};
pub use spaces::SpaceSet;
