//! Gives one instruction an address in another space.

use crate::gpu::{Intrinsic, Special, Target};
use crate::host::Context;
use crate::ir::{Attributes, Builder, Inst, Opcode, Slot, Use, Value};

/// Sets operand `index` of an access or a generic intrinsic to `pointer`. It returns the instruction that now does the
/// work, or `None` if the intrinsic has no form for that space and nothing has changed.
pub fn set_address(inst: Inst, index: usize, pointer: Value, target: &Target) -> Option<Inst> {
    let Some(call) = inst.as_call() else {
        inst.set_operand(index, pointer);
        return Some(inst);
    };
    if Intrinsic::of(call) == Some(Intrinsic::Instruction(Special::ScopedAtomic)) {
        let new = target.gpu.rebuild_atomic(call, pointer)?;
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

/// Keeps a read [out of the scalar cache](crate::analysis::scalar_risk), and its result from being taken as uniform.
pub fn keep_vector_load(context: &Context, at: Use, target: &Target) {
    let read = at.inst().expect("an instruction");
    let builder = Builder::before(read);
    let Some(zero) = target.gpu.divergent_zero(&builder, context.module) else { return };
    let offset = builder.cast(Opcode::ZExt, zero, context.module.int_type(64));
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
