//! What an access does, and why a space may not have an instruction for it.
//!
//! An access that compiles with a generic address must still compile, and mean the same, in the space that we give it.
//! That holds for one that never runs, too, such as a guarded store to a constant. Each vendor's `lacks` is its part of
//! the table, which `test/operations` holds against the back ends.

/// What an instruction does through one of its addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Operation {
    pub reads: bool,
    pub writes: bool,
    pub atomic: bool,
    pub volatile: bool,
}

/// Why an access cannot name a space.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unsupported {
    Write,
    /// The space has no instruction of this kind at all.
    Instruction,
    /// The space has no atomics, or lacks this one on this processor.
    Atomic,
    Volatile,
}
