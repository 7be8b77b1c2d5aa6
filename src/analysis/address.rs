//! Which operands of an instruction are addresses, and what it does through them.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Call, Inst, Opcode};
use crate::target::Operation;

/// An operand through which memory is accessed.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub index: usize,
    pub operation: Operation,
}

/// The addresses of a load, store or atomic, or of a memory, masked or scoped atomic intrinsic.
pub fn addresses(inst: Inst) -> SmallVec<[Address; 2]> {
    let address = |index, reads, writes, atomic| Address {
        index,
        operation: Operation { reads, writes, atomic, volatile: inst.is_volatile() },
    };
    let read = |index| address(index, true, false, inst.is_atomic());
    let write = |index| address(index, false, true, inst.is_atomic());
    let update = || address(0, true, true, true);
    match inst.opcode() {
        Opcode::Load => smallvec![read(0)],
        Opcode::Store => smallvec![write(1)],
        Opcode::AtomicRMW | Opcode::AtomicCmpXchg => smallvec![update()],
        Opcode::Call => match inst.as_call().and_then(Call::intrinsic).unwrap_or_default() {
            "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove" => smallvec![write(0), read(1)],
            "llvm.memset" | "llvm.memset.inline" => smallvec![write(0)],
            "llvm.masked.load" | "llvm.masked.gather" => smallvec![read(0)],
            "llvm.masked.store" | "llvm.masked.scatter" => smallvec![write(1)],
            name if ScopedAtomic::named(name).is_some() => smallvec![update()],
            _ => smallvec![],
        },
        _ => smallvec![],
    }
}

/// One of NVPTX's `llvm.nvvm.atomic.OPERATION.gen.{i,f}.SCOPE`, which exist only for generic addresses.
#[derive(Clone, Copy, Debug)]
pub struct ScopedAtomic {
    pub operation: &'static str,
    pub scope: &'static str,
}

impl ScopedAtomic {
    pub fn named(intrinsic: &'static str) -> Option<Self> {
        let (operation, rest) = intrinsic.strip_prefix("llvm.nvvm.atomic.")?.split_once(".gen.")?;
        Some(Self { operation, scope: rest.split_once('.')?.1 })
    }
}
