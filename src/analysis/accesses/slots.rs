//! Finds the loads through which a pointer that is kept on the stack comes back.

use super::record::{Access, Accesses, Size};
use crate::analysis::linear::Linear;
use crate::analysis::offsets::Offsets;
use crate::ir::{Inst, Layout, Opcode, Value};

/// The most accesses of a stack object through which a stored pointer is followed. Each such store searches them.
const MOST_ACCESSES: usize = 256;

/// The alloca that a store plainly writes to.
pub fn object_of(store: Inst, layout: Layout) -> Option<Value> {
    Some(Linear::indexed(store.operand(1), layout).base).filter(|base| base.is(Opcode::Alloca))
}

/// The reads of that alloca that can see the stored pointer, if each loads it as it was stored. A read of part of it
/// would hide the address, and a write to part of it would move it.
pub fn readers_of(store: Inst, object: &Accesses) -> Option<Vec<&Access>> {
    if object.list.len() > MOST_ACCESSES {
        return None;
    }
    let slot = object.writes().find(|write| write.site == store)?;
    let Size::Exactly(size) = slot.size else { return None };
    let is_inside = |edges: &Offsets| edges.may_overlap(1, &slot.offsets.shifted(1), size - 1);
    let is_whole = |access: &Access| {
        let Size::Exactly(bytes) = access.size else { return false };
        let is_load_of_it = || access.inst.is(Opcode::Load) && access.inst.ty() == store.operand(0).ty();
        (!access.operation.reads || is_load_of_it())
            && !is_inside(&access.offsets)
            && i64::try_from(bytes).is_ok_and(|bytes| !is_inside(&access.offsets.shifted(bytes)))
    };
    let near: Vec<_> = object.list.iter().filter(|access| access.overlaps(&slot.offsets, size)).collect();
    let readers: Vec<_> = near.iter().copied().filter(|access| access.operation.reads).collect();
    (readers.is_empty() || near.into_iter().all(is_whole)).then_some(readers)
}
