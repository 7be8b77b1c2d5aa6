//! Gives one instruction an address in another space.

use crate::analysis::address::ScopedAtomic;
use crate::host::Context;
use crate::ir::{AtomicRMWBinOp, Attributes, Builder, Call, InlineAsm, Inst, Opcode, Slot, TypeKind, Use, Value};
use crate::target::{Memory, Target};

/// Sets operand `index` of an access or a generic intrinsic to `pointer`. It returns the instruction that now does the
/// work, or `None` if the intrinsic has no form for that space and nothing has changed.
pub fn set_address(inst: Inst, index: usize, pointer: Value, target: &Target) -> Option<Inst> {
    let Some(call) = inst.as_call() else {
        inst.set_operand(index, pointer);
        return Some(inst);
    };
    if let Some(atomic) = call.intrinsic().and_then(ScopedAtomic::named) {
        let new = scoped_atomic(call, atomic, pointer, target)?;
        new.take_name(inst.value());
        inst.replace_with(new.value());
        return Some(new);
    }
    let mut arguments: Vec<_> = call.arguments().collect();
    arguments[index] = pointer;
    call.overload_for(&arguments).then(|| {
        forget_null(call.attributes(Slot::Parameter(index)));
        inst
    })
}

/// Keeps a read [out of AMDGPU's scalar cache](crate::analysis::scalar_risk), and its result from being taken as
/// uniform, by an offset of zero in a vector register. A vector load from a uniform address needs such a register anyway.
pub fn keep_vector_load(context: &Context, at: Use) {
    let read = at.inst().expect("an instruction");
    let (builder, word) = (Builder::before(read), context.module.int_type(32));
    let asm = InlineAsm { text: String::new(), constraints: "=v,0".into(), has_side_effects: false };
    let zero = builder.inline_asm(word, &asm, &[word.zero()]);
    zero.attributes(Slot::Function).set_number("memory", 0);
    ["nounwind", "willreturn"].into_iter().for_each(|name| zero.attributes(Slot::Function).add(name));
    let offset = builder.cast(Opcode::ZExt, zero.value(), context.module.int_type(64));
    read.set_operand(at.index, builder.offset(at.get(), offset, false));
    context.applied("KeptVectorLoad", read, || "load is kept out of the scalar cache".into());
}

/// Removes what a read's metadata says of the object that it has been moved away from: its space, its type, and that it
/// is never written.
pub fn forget_the_object(read: Inst) {
    for kind in ["noalias.addrspace", "tbaa", "tbaa.struct", "invariant.group", "invariant.load", "amdgpu.noclobber"] {
        read.remove_metadata(kind);
    }
}

/// Removes what the attributes of a retyped pointer say about null: zero is a valid shared or stack address.
pub fn forget_null(attributes: Attributes) {
    attributes.remove("nonnull");
    attributes.remove("dereferenceable_or_null");
}

/// The same relaxed atomic, in the same scope, on a global or shared address.
///
/// LLVM prints an `atomicrmw` with no scope, which PTX takes for the device's. On shared memory that is as good as the
/// block's. Everything else is inline PTX, so that no scope is weakened or widened.
fn scoped_atomic(call: Call, atomic: ScopedAtomic, pointer: Value, target: &Target) -> Option<Inst> {
    let space = pointer.space()?;
    let memory = target.memory(space).filter(|memory| matches!(memory, Memory::Global | Memory::Shared))?;
    let builder = Builder::before(call.inst());
    let bits = target.layout.size_in_bits(call.ty())?;
    let is_float = call.ty().kind() == TypeKind::Float;
    if memory == Memory::Shared
        && atomic.scope == "cta"
        && !is_float
        && let Some(operation) = in_ir(atomic.operation)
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
    let kind = match atomic.operation {
        _ if is_float => 'f',
        "add" | "inc" | "dec" => 'u',
        "min" | "max" => 's',
        _ => 'b',
    };
    let (data, address) = (register(is_float, bits)?, register(false, target.layout.pointer_bits(space).into())?);
    let mut text = format!("atom.{}.{memory}.{}.{kind}{bits} $0, [$1]", atomic.scope, atomic.operation);
    let mut constraints = format!("={data},{address}");
    let mut arguments = vec![pointer];
    for value in call.arguments().skip(1) {
        arguments.push(value);
        text += &format!(", ${}", arguments.len());
        constraints += &format!(",{data}");
    }
    let asm = InlineAsm { text: text + ";", constraints: constraints + ",~{memory}", has_side_effects: true };
    let asm = builder.inline_asm(call.ty(), &asm, &arguments);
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
