//! The block and system atomics, which exist only for generic addresses.

use crate::gpu::features::Memory;
use crate::ir::{AtomicRMWBinOp, Builder, Call, InlineAsm, Inst, Slot, TypeKind, Value};

/// The parts of a name such as `atomic.add.gen.i.cta`.
pub fn operation_and_scope(name: &str) -> Option<(&str, &str)> {
    let (operation, rest) = name.strip_prefix("atomic.")?.split_once(".gen.")?;
    Some((operation, rest.split_once('.')?.1))
}

/// The same relaxed atomic, in the same scope, on a global or shared address.
///
/// LLVM prints an `atomicrmw` with no scope, which PTX takes for the device's. On shared memory that is as good as the
/// block's. Everything else is inline PTX, so that no scope is weakened or widened.
pub fn rebuild(call: Call, pointer: Value, memory: Memory) -> Option<Inst> {
    let (operation, scope) = operation_and_scope(call.intrinsic()?.strip_prefix("llvm.nvvm.")?)?;
    let (space, builder) = (pointer.space()?, Builder::before(call.inst()));
    let bits = builder.layout().size_in_bits(call.ty())?;
    let is_float = call.ty().kind() == TypeKind::Float;
    if memory == Memory::Shared
        && scope == "cta"
        && !is_float
        && let Some(operation) = in_ir(operation)
    {
        return Some(builder.atomic_update(operation, pointer, call.operand(1), "block"));
    }

    let register = |is_float, bits| match (is_float, bits) {
        (false, 16) => Some("h"),
        (false, 32) => Some("r"),
        (false, 64) => Some("l"),
        (true, 32) => Some("f"),
        (true, 64) => Some("d"),
        _ => None,
    };
    let kind = match operation {
        _ if is_float => 'f',
        "add" | "inc" | "dec" => 'u',
        "min" | "max" => 's',
        _ => 'b',
    };
    let (data, address) = (register(is_float, bits)?, register(false, builder.layout().pointer_bits(space).into())?);
    let mut text = format!("atom.{scope}.{memory}.{operation}.{kind}{bits} $0, [$1]");
    let mut constraints = format!("={data},{address}");
    let mut arguments = vec![pointer];
    for value in call.arguments().skip(1) {
        arguments.push(value);
        text += &format!(", ${}", arguments.len());
        constraints += &format!(",{data}");
    }
    let asm = InlineAsm { text: text + ";", constraints: constraints + ",~{memory}", has_side_effects: true };
    let asm = builder.inline_asm(Some(call.ty()), asm, &arguments);
    asm.limit_to_argument_memory();
    asm.attributes(Slot::Function).add("nounwind");
    Some(asm.inst())
}

/// NVPTX reads the operands of `min` and `max` as signed.
fn in_ir(operation: &str) -> Option<AtomicRMWBinOp> {
    Some(match operation {
        "add" => AtomicRMWBinOp::Add,
        "exch" => AtomicRMWBinOp::Xchg,
        "min" => AtomicRMWBinOp::Min,
        "max" => AtomicRMWBinOp::Max,
        "and" => AtomicRMWBinOp::And,
        "or" => AtomicRMWBinOp::Or,
        "xor" => AtomicRMWBinOp::Xor,
        _ => return None,
    })
}
