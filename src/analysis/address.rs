//! Which operands of an instruction are addresses, and what it does through them.

use smallvec::{SmallVec, smallvec};

use crate::gpu::MemIntrinsic::*;
use crate::gpu::{Intrinsic, Operation, Special};
use crate::ir::{Inst, Opcode};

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
