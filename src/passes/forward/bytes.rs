//! What a write leaves in memory, and what a load makes of it.

use crate::analysis::{Content, Linear};
use crate::ir::{Layout, Module, Opcode, Type, TypeKind, Value};
use crate::{gpu, reach};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Bytes {
    Undefined,
    Fill(u8),
    /// Those of a constant, from this offset on.
    Constant(Value, i64),
    /// Those of an argument or instruction.
    Computed(Value),
}

/// The constant that a load gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Answer {
    /// Nothing defined is there, so any constant will do.
    Undefined,
    Always(Value),
    Varies,
}

/// The most offsets at which one load is tried.
pub const MOST_PLACES: usize = 64;
/// The widest load that is built from a byte other than zero.
const WIDEST_FILL: u64 = 256;

impl Bytes {
    pub fn of_value(value: Value) -> Self {
        match value {
            _ if value.is_undefined() => Self::Undefined,
            _ if !value.is_constant() => Self::Computed(value),
            _ if value.is_zero() && value.ty().kind() != TypeKind::Other => Self::Fill(0),
            _ => Self::Constant(value, 0),
        }
    }

    pub fn of(content: Content, layout: Layout) -> Option<Self> {
        match content {
            Content::Unknown => None,
            Content::Value(value) => Some(Self::of_value(value)),
            Content::Fill(byte) => byte.as_int().map(|byte| Self::Fill(byte as u8)),
            Content::Copy(source) => {
                let Linear { base, offset, .. } = Linear::constant(source, layout);
                let table = base.as_variable().filter(|variable| variable.is_immutable())?.definitive_initializer()?;
                Some(if table.is_zero() { Self::Fill(0) } else { Self::Constant(table, offset) })
            }
        }
    }

    /// What a load of `ty` gives at that distance from the start of the write, which covers it.
    pub fn read(self, module: Module, ty: Type, distance: i64) -> Answer {
        let folded = match self {
            Self::Undefined => return Answer::Undefined,
            Self::Computed(_) => None,
            Self::Fill(byte) => filled(module, ty, byte),
            Self::Constant(value, start) => start.checked_add(distance).and_then(|at| part(module, value, ty, at)),
        };
        match folded {
            Some(value) if value.is_undefined() => Answer::Undefined,
            Some(value) if is_portable(value, module) => Answer::Always(value),
            _ => Answer::Varies,
        }
    }
}

impl Answer {
    /// Makes this the answer for a load that may also give `other`.
    pub fn meet(&mut self, other: Self) {
        *self = match (*self, other) {
            (Self::Undefined, any) | (any, Self::Undefined) => any,
            (ours, theirs) if ours == theirs => ours,
            _ => Self::Varies,
        };
    }

    pub fn value(self, ty: Type) -> Option<Value> {
        match self {
            Self::Undefined if ty.kind() != TypeKind::Other => Some(ty.undef()),
            Self::Always(value) => Some(value),
            Self::Undefined | Self::Varies => None,
        }
    }
}

fn filled(module: Module, ty: Type, byte: u8) -> Option<Value> {
    if byte == 0 {
        return (ty.kind() != TypeKind::Other).then(|| ty.zero());
    }
    let size = module.layout().store_size(ty).filter(|&size| size <= WIDEST_FILL)?;
    let byte = module.int_type(8).int(byte.into());
    part(module, byte.ty().array_of(size).aggregate(&vec![byte; size as usize]), ty, 0)
}

fn part(module: Module, whole: Value, ty: Type, offset: i64) -> Option<Value> {
    if whole.ty() == ty && offset == 0 {
        return Some(whole);
    }
    // The spare bits of a type such as `i1` have no stated place in memory.
    let layout = module.layout();
    let whole_bytes =
        |ty: Type| layout.size_in_bits(ty.scalar()).filter(|bits| bits % 8 == 0).and(layout.store_size(ty));
    let end = u64::try_from(offset).ok()?.checked_add(whole_bytes(ty)?)?;
    // A pointer made from a number would hide its space from inference.
    (end <= whole_bytes(whole.ty())?)
        .then(|| module.fold_load(whole, ty, offset))?
        .filter(|it| !it.is(Opcode::IntToPtr))
}

/// Whether a constant can stand in for a load in any function and thread, and for undefined bytes too.
///
/// The address of a thread-local variable cannot. On a GPU no address does: LLVM's inference would move every access
/// through it, also one that its space lacks, and `spacefold-propagate` finds the space anyway. Poison is less defined
/// than memory that was never written.
fn is_portable(constant: Value, module: Module) -> bool {
    const MOST_PARTS: usize = 256;
    let is_gpu = || gpu::of(module).exists();
    let is_bound = |value: Value| match value.as_global() {
        Some(global) => global.is_thread_local() || is_gpu(),
        None => {
            value.is_poison() || (value.is(Opcode::AddrSpaceCast) && is_gpu()) || value.operand_count() > MOST_PARTS
        }
    };
    let parts = |whole: Value| whole.operands().filter(move |_| whole.has_parts());
    reach([constant], parts).enumerate().all(|(count, part)| count < MOST_PARTS && !is_bound(part))
}
