//! One function's `TargetTransformInfo` and LLVM's analyses of it.

use std::ops::RangeInclusive;

use super::ffi::{self, Analyses, KnownBits};
use crate::ir::{Block, Call, Function, Inst, Space, Value};

fn fits_word(value: Value) -> bool {
    value.ty().scalar().int_bits().is_some_and(|bits| bits <= 64)
}

/// A natural loop. It is outdated by any edit of the function's blocks.
#[derive(Clone, Copy)]
pub struct Loop {
    analyses: Analyses,
    pub header: Block,
}

impl Loop {
    /// How often the loop runs, if that is a constant.
    pub fn trip_count(self) -> Option<u64> {
        Some(u64::from(ffi::sf_trip_count(self.analyses, self.header))).filter(|&count| count > 0)
    }

    pub fn instruction_count(self) -> u64 {
        ffi::sf_loop_size(self.analyses, self.header)
    }

    /// Whether a pragma or an earlier pass has said how the loop is to be unrolled, or that it is not.
    pub fn has_unroll_hint(self) -> bool {
        ffi::sf_has_unroll_hint(self.analyses, self.header)
    }

    pub fn has_mark(self, name: &str) -> bool {
        ffi::sf_loop_has(self.analyses, self.header, name.into())
    }

    pub fn mark(self, name: &str) {
        ffi::sf_mark_loop(self.analyses, self.header, name.into());
    }
}

impl Analyses {
    pub fn function(self) -> Function {
        self.function
    }

    pub fn flat_space(self) -> Option<Space> {
        ffi::sf_flat_space(self).known()
    }

    pub fn is_noop_cast(self, from: Space, to: Space) -> bool {
        from == to || ffi::sf_is_noop_cast(self, from, to)
    }

    /// The space that the target assumes for a generic pointer, from what kind of value it is.
    pub fn assumed_space(self, pointer: Value) -> Option<Space> {
        pointer.space()?;
        // SAFETY: a pointer.
        unsafe { ffi::sf_assumed_space(self, pointer) }.known()
    }

    /// The pointer whose space a true `condition` proves, and that space.
    pub fn predicated_space(self, condition: Value) -> Option<(Value, Space)> {
        let mut space = Space(u32::MAX);
        Some((ffi::sf_predicated_space(self, condition, &mut space)?, space.known()?))
    }

    /// The operands of a target's intrinsic that [`Self::rewrite_intrinsic`] may move to another space.
    pub fn flat_operands(self, call: Call) -> impl Iterator<Item = usize> {
        let mask = ffi::sf_flat_operands(self, call);
        (0..(u64::BITS - mask.leading_zeros()) as usize).filter(move |index| mask >> index & 1 != 0)
    }

    /// Lets the target use `new` in place of the pointer `old`. It returns the call, changed in place, or another
    /// value to replace it, or declines.
    pub fn rewrite_intrinsic(self, call: Call, old: Value, new: Value) -> Option<Value> {
        assert!(self.owns(call.inst()) && old.space().is_some() && new.space().is_some());
        // SAFETY: a call in this function, and two pointers.
        unsafe { ffi::sf_rewrite_intrinsic(self, call, old, new) }
    }

    fn owns(self, inst: Inst) -> bool {
        inst.function() == self.function
    }

    /// Replaces a `memcpy` or `memmove` by the loop that the back end would make of it, and says whether it could.
    pub fn expand_transfer(self, call: Call) -> bool {
        assert!(matches!(call.intrinsic(), Some("llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove")));
        assert!(call.function() == self.function);
        // SAFETY: a memory transfer in this function. LLVM splits its block, and frees nothing that was there.
        let expanded = unsafe { ffi::sf_expand_transfer(self, call) };
        if expanded {
            call.erase();
        }
        expanded
    }

    /// Whether every path to `second` passes `first`. No instruction dominates itself, and a phi counts as the start
    /// of its block. After an insertion, a question within one block renumbers that block.
    pub fn dominates(self, first: Inst, second: Inst) -> bool {
        assert!(self.owns(first) && self.owns(second));
        // SAFETY: instructions of this function.
        unsafe { ffi::sf_dominates(self, first, second) }
    }

    pub fn block_dominates(self, first: Block, second: Block) -> bool {
        assert!(first.function() == self.function && second.function() == self.function);
        // SAFETY: blocks of this function.
        unsafe { ffi::sf_block_dominates(self, first, second) }
    }

    /// The nearest other block that dominates this one. The entry and unreachable blocks have none.
    pub fn immediate_dominator(self, block: Block) -> Option<Block> {
        assert!(block.function() == self.function);
        // SAFETY: a block of this function.
        unsafe { ffi::sf_immediate_dominator(self, block) }
    }

    /// The innermost natural loop that holds the block.
    pub fn loop_around(self, block: Block) -> Option<Loop> {
        assert!(block.function() == self.function);
        // SAFETY: a block of this function.
        unsafe { ffi::sf_loop_header(self, block) }.map(|header| Loop { analyses: self, header })
    }

    /// Whether the condition of an `llvm.assume` can be relied on at an instruction.
    pub fn assume_holds_at(self, assume: Inst, at: Inst) -> bool {
        assert!(self.owns(assume) && self.owns(at));
        // SAFETY: instructions of this function.
        unsafe { ffi::sf_assume_holds_at(self, assume, at) }
    }

    /// Makes debug information describe variables by `to`, which has the same bits as `from` and is defined before it.
    pub fn move_debug_uses(self, from: Inst, to: Value) {
        assert!(self.owns(from));
        // SAFETY: an instruction of this function.
        unsafe { ffi::sf_move_debug_uses(self, from, to) }
    }

    /// What is known of an integer of at most 64 bits, or of all lanes of a vector of them.
    pub fn known_bits(self, integer: Value) -> Option<KnownBits> {
        // SAFETY: an integer whose bits fit.
        fits_word(integer).then(|| unsafe { ffi::sf_known_bits(self, integer) })
    }

    /// The signed range of such an integer, from its own instruction and metadata.
    pub fn range(self, integer: Value) -> Option<RangeInclusive<i64>> {
        // SAFETY: an integer whose bounds fit.
        fits_word(integer).then(|| unsafe { ffi::sf_value_range(integer) }).map(|bounds| bounds.min..=bounds.max)
    }

    /// The signed range of a scalar integer by scalar evolution, which knows loops and costs far more.
    pub fn evolution_range(self, integer: Value) -> Option<RangeInclusive<i64>> {
        assert!(integer.as_inst().is_none_or(|inst| self.owns(inst)));
        let suits = fits_word(integer) && !integer.ty().is_vector();
        // SAFETY: a scalar integer of this function whose bounds fit.
        suits.then(|| unsafe { ffi::sf_evolution_range(self, integer) }).map(|bounds| bounds.min..=bounds.max)
    }
}

crate::ir::ffi::forward! {
    Analyses:
    fn is_valid_cast(from: Space, to: Space) -> bool = sf_is_valid_cast;
    fn has_volatile_variant(access: Inst, space: Space) -> bool = sf_has_volatile_variant;
    /// Whether the back end will take the value to be the same in all lanes of a wave.
    fn is_uniform(value: Value) -> bool = sf_is_uniform;
}
