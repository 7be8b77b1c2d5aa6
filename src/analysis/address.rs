//! Which operands of an instruction are addresses, and what it does through them.

use smallvec::{SmallVec, smallvec};

use crate::gpu::MemIntrinsic::*;
use crate::gpu::{GpuRef, Intrinsic, Memory, Operation, Special};
use crate::ir::{Call, Inst, Opcode, Space, Use};

/// An operand through which memory is accessed.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub index: usize,
    pub operation: Operation,
}

/// The addresses of a load, store or atomic, or of a memory, masked or scoped atomic intrinsic.
pub fn addresses(inst: Inst) -> SmallVec<[Address; 2]> {
    let operation = |reads, writes, atomic| Operation { reads, writes, atomic, volatile: inst.is_volatile() };
    let address = |index, reads, writes, atomic| Address { index, operation: operation(reads, writes, atomic) };
    let read = |index| address(index, true, false, inst.is_atomic());
    let write = |index| address(index, false, true, inst.is_atomic());
    let update = || address(0, true, true, true);
    match inst.opcode() {
        Opcode::Load => smallvec![read(0)],
        Opcode::Store => smallvec![write(1)],
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => smallvec![update()],
        Opcode::Call => match Intrinsic::of(inst) {
            Some(Intrinsic::Memory(Copy | Move)) => smallvec![write(0), read(1)],
            Some(Intrinsic::Memory(Fill)) => smallvec![write(0)],
            Some(Intrinsic::Memory(MaskedLoad | Gather)) => smallvec![read(0)],
            Some(Intrinsic::Memory(MaskedStore | Scatter)) => smallvec![write(1)],
            Some(Intrinsic::Instruction(Special::ScopedAtomic)) => smallvec![update()],
            _ => smallvec![],
        },
        _ => smallvec![],
    }
}

/// An argument of assembly or of a target's intrinsic that is a generic address, and need not be.
#[derive(Clone, Copy)]
pub struct Unnamed {
    pub call: Call,
    pub index: usize,
    /// The use of the pointer: the argument itself, or the `ptrtoint` that it is.
    pub pointer: Use,
}

/// Those of one instruction. They are not among its [`addresses`], as the bytes that it touches are not known.
pub fn unnamed_addresses(inst: Inst, gpu: GpuRef) -> SmallVec<[Unnamed; 1]> {
    let takes_any_space = Intrinsic::of(inst) == Some(Intrinsic::Instruction(Special::TakesAnySpace));
    let is_assembly = |call: &Call| call.called_value().as_function().is_none() && call.inline_asm().is_some();
    let Some(call) = inst.as_call().filter(|call| (takes_any_space || is_assembly(call)) && call.is_plain()) else {
        return smallvec![];
    };
    let unnamed = |index| {
        let integer =
            call.operand(index).as_inst().filter(|it| it.is(Opcode::PtrToInt) && it.ty().int_bits() == Some(64));
        let pointer = integer.map_or(call.slot(index), |integer| integer.slot(0));
        let can_name = || [Memory::Global, Memory::Shared].into_iter().any(|it| gpu.can_name_space(call, index, it));
        (pointer.get().space() == Some(Space::GENERIC) && can_name()).then_some(Unnamed { call, index, pointer })
    };
    (0..call.argument_count()).filter_map(unnamed).collect()
}
