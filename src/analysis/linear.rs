//! The base and offset of an address.

use smallvec::SmallVec;

use crate::ir::{Layout, Opcode, Value};

/// The most GEPs and casts that are looked through.
const MOST_STEPS: usize = 64;

/// An address as `base + offset + index * scale + ...`. The offset fits 32 bits, so it wraps in no space of a GPU.
pub struct Linear {
    pub base: Value,
    pub offset: i64,
    pub terms: SmallVec<[(Value, i64); 2]>,
}

impl Linear {
    /// Looks through casts and constant offsets.
    pub fn constant(pointer: Value, layout: Layout) -> Self {
        Self::of(pointer, layout, false, |_| true)
    }

    /// Looks through constant offsets, and through those casts that `passes` accepts.
    pub fn constant_through(pointer: Value, layout: Layout, passes: impl Fn(Value) -> bool) -> Self {
        Self::of(pointer, layout, false, passes)
    }

    /// Looks through casts and all offsets.
    pub fn indexed(pointer: Value, layout: Layout) -> Self {
        Self::of(pointer, layout, true, |_| true)
    }

    /// Whether LLVM may find the address to be in a `noalias` argument, and so take a load from it for read-only.
    pub fn may_be_restricted(&self) -> bool {
        let is_choice = self.base.is(Opcode::Phi) || self.base.is(Opcode::Select);
        is_choice || self.base.is_restricted()
    }

    fn of(pointer: Value, layout: Layout, indexed: bool, passes: impl Fn(Value) -> bool) -> Self {
        let mut linear = Self { base: pointer, offset: 0, terms: SmallVec::new() };
        for _ in 0..MOST_STEPS {
            match linear.base.operator() {
                Some(Opcode::AddrSpaceCast) if passes(linear.base) => {}
                Some(Opcode::GetElementPtr) if linear.base.space().is_some_and(|it| layout.index_bits(it) >= 32) => {
                    let terms = layout.gep_terms(linear.base).filter(|terms| indexed || terms.scaled.is_empty());
                    let Some(terms) = terms else { break };
                    let sum = linear.offset.checked_add(terms.constant).and_then(|sum| i32::try_from(sum).ok());
                    let Some(sum) = sum else { break };
                    linear.offset = sum.into();
                    linear.terms.extend(terms.scaled);
                }
                _ => break,
            }
            linear.base = linear.base.operand(0);
        }
        linear
    }
}
