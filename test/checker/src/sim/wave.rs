//! What AMDGPU's back end adds for the lanes of a wave: masks for divergent control flow, and the code that merges
//! their atomics. Here each thread is lane 0 of a wave of its own, so a mask is 0 or 1.

use super::Run;
use super::value::Val;

#[derive(Clone, Copy)]
pub enum Wave {
    /// Whether the lane enters a branch, and the mask of the lanes that wait. `else` takes that mask as its condition.
    Branch,
    /// Adds the lane to the mask of those that have left a loop.
    Break,
    /// The result is the operand at this index.
    Operand(usize),
}

impl Wave {
    /// The intrinsic of this name, given without `llvm.` and its types.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("amdgcn.")? {
            "if" | "else" => Self::Branch,
            "if.break" => Self::Break,
            "loop" | "ballot" | "readfirstlane" | "readlane" | "writelane" => Self::Operand(0),
            // No lane lies below lane 0, so nothing is added to the count.
            "mbcnt.lo" | "mbcnt.hi" => Self::Operand(1),
            _ => return None,
        })
    }

    pub fn apply(self, operands: &[Val]) -> Run<Val> {
        Ok(match self {
            Self::Branch => {
                let enters = operands[0].used()?;
                Val::List([Val::Bits(enters), Val::Bits(enters ^ 1)].into())
            }
            Self::Break => Val::Bits(operands[0].used()? | operands[1].used()?),
            Self::Operand(index) => operands[index].clone(),
        })
    }
}
