//! What the back ends can lower. One illegal instruction loses the module, run or not.

use super::code::Access;
use super::memory::{CLUSTER, CONSTANT, GENERIC, GLOBAL, PARAMETER, SHARED, STACK};
use super::{Run, Stop, fault};
use crate::Target;
use crate::llvm::{Opcode::*, Place, Value};
use rustc_hash::FxHashSet;

pub fn space(target: Target, space: u32) -> Run<()> {
    match (target, space) {
        (_, GENERIC | GLOBAL | SHARED | CONSTANT | STACK) | (Target::Nvptx, CLUSTER | PARAMETER) => Ok(()),
        _ => Err(Stop::Unsupported(format!("address space {space}"))),
    }
}

pub fn cast(target: Target, from: u32, to: u32) -> Run<()> {
    space(target, from)?;
    space(target, to)?;
    match (target, from, to) {
        (_, GENERIC, _) | (_, _, GENERIC) | (Target::Amdgpu, GLOBAL | CONSTANT, GLOBAL | CONSTANT) => Ok(()),
        (Target::Nvptx, SHARED | CLUSTER, SHARED | CLUSTER) => {
            Err(Stop::Unsupported("a cast between shared and cluster memory".into()))
        }
        _ => fault(format!("no such operation: a cast from space {from} to space {to}")),
    }
}

pub fn write(space: u32) -> Run<()> {
    match space {
        CONSTANT | PARAMETER => fault(format!("no such operation: a write to space {space}")),
        _ => Ok(()),
    }
}

pub fn access(target: Target, access: &Access, in_kernel: bool) -> Run<()> {
    let at = access.space;
    space(target, at)?;
    if at == PARAMETER && !in_kernel {
        return fault("no such operation: a device function reads the kernel's parameter space");
    }
    let plain_only = target == Target::Nvptx && matches!(at, CONSTANT | STACK | PARAMETER);
    if plain_only && (access.volatile || access.atomic.is_some()) {
        return fault(format!("no such operation: a volatile or atomic access to space {at}"));
    }
    Ok(())
}

/// NVPTX erases a `memmove` between two spaces, unless it is short enough to need no loop.
pub fn memmove(target: Target, spaces: [u32; 2], length: Option<u128>) -> Run<()> {
    if target == Target::Nvptx && spaces[0] != spaces[1] && length.is_none_or(|bytes| bytes >= 128) {
        return fault(format!("no such operation: a long memmove from space {} to space {}", spaces[1], spaces[0]));
    }
    Ok(())
}

/// Whether NVPTX leaves a kernel's `byval` parameter in parameter memory. If not, each thread
/// gets a copy on its stack.
pub fn stays_in_place(kernel: Value, index: usize) -> bool {
    let has = |name: &&str| kernel.attribute(Place::Parameter(index), name).is_some();
    if ["nvvm.grid_constant", "readonly", "readnone"].iter().any(has) {
        return true;
    }
    let mut pending = vec![kernel.parameters()[index]];
    let mut seen = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        for user in pointer.users() {
            let followed = match user.opcode() {
                Some(LLVMLoad | LLVMICmp) => false,
                Some(LLVMGetElementPtr | LLVMBitCast | LLVMPHI | LLVMSelect) => true,
                Some(LLVMAddrSpaceCast) if user.ty().space() == Some(PARAMETER) => true,
                Some(LLVMCall) if only_copies_from(user, pointer) => false,
                _ => return false,
            };
            if followed && seen.insert(user) {
                pending.push(user);
            }
        }
    }
    true
}

fn only_copies_from(call: Value, pointer: Value) -> bool {
    let operands = call.operands();
    let name = operands[operands.len() - 1].name();
    (name.starts_with("llvm.memcpy") || name.starts_with("llvm.memmove")) && operands[0] != pointer
}
