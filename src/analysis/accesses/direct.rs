//! What a load, store, atomic or memory intrinsic does at one of its addresses.

use super::record::{Access, Content, Size};
use super::state::AccessAnalysis;
use crate::gpu::{MemIntrinsic, Operation};
use crate::ir::{Inst, Opcode, Value};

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
    let (size, content) = match (inst.opcode(), MemIntrinsic::of(inst)) {
        (Opcode::Store, _) => (exactly(inst.operand(0)), Content::Value(inst.operand(0))),
        (Opcode::AtomicCmpXchg, _) => (at_most(inst.operand(1)), Content::Unknown),
        (_, Some(MemIntrinsic::Fill)) => (length(), Content::Fill(inst.operand(1))),
        (_, Some(MemIntrinsic::Copy | MemIntrinsic::Move)) => (length(), Content::Copy(inst.operand(1))),
        (_, Some(MemIntrinsic::MaskedLoad)) => (at_most(inst.value()), Content::Unknown),
        (_, Some(MemIntrinsic::MaskedStore)) => (at_most(inst.operand(0)), Content::Unknown),
        (_, Some(MemIntrinsic::Gather)) => (lane(inst.value()), Content::Unknown),
        (_, Some(MemIntrinsic::Scatter)) => (lane(inst.operand(0)), Content::Unknown),
        _ => (exactly(inst.value()), Content::Unknown),
    };
    let is_known = operation.writes && !operation.volatile && !operation.atomic;
    Access::new(inst, operation, size, if is_known { content } else { Content::Unknown })
}
