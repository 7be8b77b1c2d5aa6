//! What a load, store, atomic or memory intrinsic does at one of its addresses.

use super::{Access, AccessAnalysis, Content, Size};
use crate::ir::{Call, Inst, Opcode, Value};
use crate::target::Operation;

pub fn direct_access(inst: Inst, operation: Operation, analysis: &AccessAnalysis) -> Access {
    let layout = analysis.context.module.layout();
    let exactly = |value: Value| layout.store_size(value.ty()).map_or(Size::Unknown, Size::Exactly);
    let at_most = |value: Value| layout.store_size(value.ty()).map_or(Size::Unknown, Size::AtMost);
    let lane = |value: Value| layout.store_size(value.ty().scalar()).map_or(Size::Unknown, Size::AtMost);
    let length = || match analysis.values(inst.operand(2), inst).hull() {
        Some(range) if range.first < 0 => Size::Unknown,
        Some(range) if range.first == range.last => Size::Exactly(range.last.unsigned_abs()),
        Some(range) => Size::AtMost(range.last.unsigned_abs()),
        None => Size::Unknown,
    };
    let (size, content) = match (inst.opcode(), inst.as_call().and_then(Call::intrinsic).unwrap_or_default()) {
        (Opcode::Store, _) => (exactly(inst.operand(0)), Content::Value(inst.operand(0))),
        (Opcode::AtomicCmpXchg, _) => (at_most(inst.operand(1)), Content::Unknown),
        (_, "llvm.memset" | "llvm.memset.inline") => (length(), Content::Fill(inst.operand(1))),
        (_, "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove") => (length(), Content::Copy(inst.operand(1))),
        (_, "llvm.masked.load") => (at_most(inst.value()), Content::Unknown),
        (_, "llvm.masked.store") => (at_most(inst.operand(0)), Content::Unknown),
        (_, "llvm.masked.gather") => (lane(inst.value()), Content::Unknown),
        (_, "llvm.masked.scatter") => (lane(inst.operand(0)), Content::Unknown),
        _ => (exactly(inst.value()), Content::Unknown),
    };
    let is_known = operation.writes && !operation.volatile && !operation.atomic;
    Access::new(inst, operation, size, if is_known { content } else { Content::Unknown })
}
