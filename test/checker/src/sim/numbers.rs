//! Scalar arithmetic. `None` is poison; callers truncate results to their type.

use super::value::{Kind, Shape, signed, truncate};
use crate::llvm::IntPredicate::{self, *};
use crate::llvm::Opcode::{self, *};
use crate::llvm::RmwOp::{self, *};
use half::f16;
use std::cmp::Ordering;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// The opcode's one other flag: `exact`, `disjoint`, `nneg` or `samesign`.
    pub special: bool,
}

#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// Takes the operands and their width.
    Integer(fn([u128; 3], u32) -> Option<u128>),
    Real(fn([f64; 3]) -> f64),
    Negate,
}

fn real(bits: u128, shape: &Shape) -> f64 {
    match shape.kind {
        Kind::Half => f16::from_bits(bits as u16).into(),
        Kind::Float => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

pub fn real_bits(value: f64, shape: &Shape) -> u128 {
    match shape.kind {
        Kind::Half => f16::from_f64(value).to_bits().into(),
        Kind::Float => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

pub fn binary(opcode: Opcode, flags: Flags, a: u128, b: u128, shape: &Shape) -> Option<u128> {
    let width = shape.bits;
    let (sa, sb) = (signed(a, width), signed(b, width));
    let wrapping = |result: u128, unsigned: Option<u128>, exact: Option<i128>| {
        let result = truncate(result, width);
        let broken = flags.no_unsigned_wrap && unsigned != Some(result)
            || flags.no_signed_wrap && exact != Some(signed(result, width));
        (!broken).then_some(result)
    };
    let unless_lost = |lost: bool, result: u128| (!(flags.special && lost)).then_some(result);
    let reals = |apply: fn(f64, f64) -> f64| Some(real_bits(apply(real(a, shape), real(b, shape)), shape));
    match opcode {
        LLVMAdd => wrapping(a.wrapping_add(b), a.checked_add(b), sa.checked_add(sb)),
        LLVMSub => wrapping(a.wrapping_sub(b), a.checked_sub(b), sa.checked_sub(sb)),
        LLVMMul => wrapping(a.wrapping_mul(b), a.checked_mul(b), sa.checked_mul(sb)),
        LLVMShl | LLVMLShr | LLVMAShr if b >= width.into() => None,
        LLVMShl => wrapping(a << b, a.checked_mul(1 << b), sa.checked_mul(1 << b)),
        LLVMLShr => unless_lost(a >> b << b != a, a >> b),
        LLVMAShr => unless_lost(a >> b << b != a, (sa >> b) as u128),
        LLVMUDiv => unless_lost(!a.is_multiple_of(b), a / b),
        LLVMSDiv => unless_lost(sa.checked_rem(sb)? != 0, (sa / sb) as u128),
        LLVMURem => Some(a % b),
        LLVMSRem => Some(sa.checked_rem(sb)? as u128),
        LLVMAnd => Some(a & b),
        LLVMOr => unless_lost(a & b != 0, a | b),
        LLVMXor => Some(a ^ b),
        LLVMFAdd => reals(|a, b| a + b),
        LLVMFSub => reals(|a, b| a - b),
        LLVMFMul => reals(|a, b| a * b),
        LLVMFDiv => reals(|a, b| a / b),
        LLVMFRem => reals(|a, b| a % b),
        _ => unreachable!("{opcode:?} is not a binary operation"),
    }
}

pub fn cast(opcode: Opcode, flags: Flags, bits: u128, from: &Shape, to: &Shape) -> Option<u128> {
    let (value, kept) = (signed(bits, from.bits), truncate(bits, to.bits));
    let broken = flags.no_unsigned_wrap && kept != bits
        || flags.no_signed_wrap && signed(kept, to.bits) != value
        || flags.special && value < 0;
    if broken {
        return None;
    }
    let whole = |low: f64, high: f64| {
        let whole = real(bits, from).trunc();
        (low <= whole && whole < high).then_some(whole as i128 as u128)
    };
    let half_range = f64::from(to.bits - 1).exp2();
    match opcode {
        LLVMSExt => Some(value as u128),
        LLVMFPExt | LLVMFPTrunc => Some(real_bits(real(bits, from), to)),
        LLVMFPToSI => whole(-half_range, half_range),
        LLVMFPToUI => whole(0.0, 2.0 * half_range),
        // Going through f64 would round twice.
        LLVMSIToFP if to.kind == Kind::Float => Some((value as f32).to_bits().into()),
        LLVMUIToFP if to.kind == Kind::Float => Some((bits as f32).to_bits().into()),
        LLVMSIToFP => Some(real_bits(value as f64, to)),
        LLVMUIToFP => Some(real_bits(bits as f64, to)),
        _ => Some(kept),
    }
}

pub fn compare_integers(test: IntPredicate, flags: Flags, a: u128, b: u128, width: u32) -> Option<u128> {
    let (sa, sb) = (signed(a, width), signed(b, width));
    let holds = match test {
        LLVMIntEQ => a == b,
        LLVMIntNE => a != b,
        LLVMIntUGT => a > b,
        LLVMIntUGE => a >= b,
        LLVMIntULT => a < b,
        LLVMIntULE => a <= b,
        LLVMIntSGT => sa > sb,
        LLVMIntSGE => sa >= sb,
        LLVMIntSLT => sa < sb,
        LLVMIntSLE => sa <= sb,
    };
    (!flags.special || (sa < 0) == (sb < 0)).then_some(holds.into())
}

/// An `fcmp` predicate is a set of outcomes, one bit each.
pub fn compare_reals(test: u32, a: u128, b: u128, shape: &Shape) -> u128 {
    let outcome = match real(a, shape).partial_cmp(&real(b, shape)) {
        Some(Ordering::Equal) => 1,
        Some(Ordering::Greater) => 2,
        Some(Ordering::Less) => 4,
        None => 8,
    };
    (test & outcome != 0).into()
}

pub fn intrinsic(intrinsic: Intrinsic, operands: [u128; 3], shape: &Shape) -> Option<u128> {
    match intrinsic {
        Intrinsic::Integer(apply) => apply(operands, shape.bits),
        Intrinsic::Real(apply) => Some(real_bits(apply(operands.map(|bits| real(bits, shape))), shape)),
        Intrinsic::Negate => Some(operands[0] ^ 1 << (shape.bits - 1)),
    }
}

/// The arithmetic intrinsic of this name, given without `llvm.` and its types.
pub fn named(name: &str) -> Option<Intrinsic> {
    use Intrinsic::{Integer, Real};
    Some(match name {
        "expect" => Integer(|[a, ..], _| Some(a)),
        "ptrmask" => Integer(|[a, b, _], _| Some(a & b)),
        "umin" => Integer(|[a, b, _], _| Some(a.min(b))),
        "umax" => Integer(|[a, b, _], _| Some(a.max(b))),
        "smin" => Integer(|[a, b, _], w| Some(signed(a, w).min(signed(b, w)) as u128)),
        "smax" => Integer(|[a, b, _], w| Some(signed(a, w).max(signed(b, w)) as u128)),
        "ucmp" => Integer(|[a, b, _], _| Some(a.cmp(&b) as i128 as u128)),
        "scmp" => Integer(|[a, b, _], w| Some(signed(a, w).cmp(&signed(b, w)) as i128 as u128)),
        "usub.sat" => Integer(|[a, b, _], _| Some(a.saturating_sub(b))),
        "uadd.sat" => Integer(|[a, b, _], w| Some(a.saturating_add(b).min(truncate(u128::MAX, w)))),
        "abs" => Integer(|[a, strict, _], w| (strict == 0 || a != 1 << (w - 1)).then(|| signed(a, w).unsigned_abs())),
        "amdgcn.mul.u24" => Integer(|[a, b, _], _| Some(truncate(a, 24) * truncate(b, 24))),
        "amdgcn.mul.i24" => Integer(|[a, b, _], _| Some((signed(a, 24) * signed(b, 24)) as u128)),
        "ctpop" => Integer(|[a, ..], _| Some(a.count_ones().into())),
        "ctlz" => Integer(|[a, strict, _], w| (strict == 0 || a != 0).then(|| (a.leading_zeros() + w - 128).into())),
        "cttz" => Integer(|[a, strict, _], w| (strict == 0 || a != 0).then(|| a.trailing_zeros().min(w).into())),
        "bswap" => Integer(|[a, ..], w| Some(a.swap_bytes() >> (128 - w))),
        "bitreverse" => Integer(|[a, ..], w| Some(a.reverse_bits() >> (128 - w))),
        "fshl" => Integer(|[a, b, by], w| {
            let by = (by % u128::from(w)) as u32;
            Some(a << by | b.unbounded_shr(w - by))
        }),
        "fshr" => Integer(|[a, b, by], w| {
            let by = (by % u128::from(w)) as u32;
            Some(a.unbounded_shl(w - by) | b >> by)
        }),
        "fabs" | "nvvm.fabs" => Integer(|[a, ..], w| Some(a & !(1 << (w - 1)))),
        "minnum" | "nvvm.fmin.f" => Real(|[a, b, _]| a.min(b)),
        "maxnum" | "nvvm.fmax.f" => Real(|[a, b, _]| a.max(b)),
        "copysign" => Real(|[a, b, _]| a.copysign(b)),
        "fma" | "fmuladd" => Real(|[a, b, c]| a.mul_add(b, c)),
        "sqrt" => Real(|[a, ..]| a.sqrt()),
        "floor" => Real(|[a, ..]| a.floor()),
        "ceil" => Real(|[a, ..]| a.ceil()),
        "round" => Real(|[a, ..]| a.round()),
        "trunc" | "nvvm.trunc.f" => Real(|[a, ..]| a.trunc()),
        _ => return None,
    })
}

/// What an `atomicrmw` stores, or `None` for an operation that is not modelled.
pub fn updated(op: RmwOp, old: u128, value: u128, shape: &Shape) -> Option<u128> {
    let by_opcode = |opcode| binary(opcode, Flags::default(), old, value, shape);
    let by_name = |name| intrinsic(named(name)?, [old, value, 0], shape);
    match op {
        LLVMAtomicRMWBinOpXchg => Some(value),
        LLVMAtomicRMWBinOpAdd => by_opcode(LLVMAdd),
        LLVMAtomicRMWBinOpSub => by_opcode(LLVMSub),
        LLVMAtomicRMWBinOpAnd => Some(old & value),
        LLVMAtomicRMWBinOpNand => Some(!(old & value)),
        LLVMAtomicRMWBinOpOr => Some(old | value),
        LLVMAtomicRMWBinOpXor => Some(old ^ value),
        LLVMAtomicRMWBinOpMax => by_name("smax"),
        LLVMAtomicRMWBinOpMin => by_name("smin"),
        LLVMAtomicRMWBinOpUMax => Some(old.max(value)),
        LLVMAtomicRMWBinOpUMin => Some(old.min(value)),
        LLVMAtomicRMWBinOpFAdd => by_opcode(LLVMFAdd),
        LLVMAtomicRMWBinOpFSub => by_opcode(LLVMFSub),
        LLVMAtomicRMWBinOpFMax => by_name("maxnum"),
        LLVMAtomicRMWBinOpFMin => by_name("minnum"),
        LLVMAtomicRMWBinOpUIncWrap => Some(if old >= value { 0 } else { old + 1 }),
        LLVMAtomicRMWBinOpUDecWrap => Some(if old == 0 || old > value { value } else { old - 1 }),
        _ => None,
    }
}
