//! Finds loads that read back a pointer which the same function has just stored or loaded.
//!
//! The analysis otherwise ignores order, so a field that shares its bytes with numbers, as in a union, could be
//! anything. Plain accesses are race-free: with no call, fence or atomic on the way, only the function's own writes can
//! come between, and the solver checks that those cannot overlap.

use super::flows::ANY_SIZE;
use crate::analysis::address::addresses;
use crate::ir::{Block, Inst, Layout, Opcode, Slot, Value};
use crate::{OrderedSet, Set};

/// The instructions that may be walked over: at first, and more for each one in the function.
const ALLOWANCE: (usize, usize) = (4096, 16);

/// What a load reads unless one of `writes` overlaps it.
#[derive(Default)]
pub struct Reload {
    pub values: Vec<Value>,
    /// Addresses and sizes.
    pub writes: Vec<(Value, u64)>,
}

pub struct Reloads {
    layout: Layout,
    /// The places that a pointer has been stored to so far.
    stored: Set<(Value, i64)>,
    allowance: usize,
}

fn is_plain(inst: Inst) -> bool {
    !inst.is_volatile() && !inst.is_atomic()
}

impl Reloads {
    pub fn new(layout: Layout) -> Self {
        Self { layout, stored: Set::default(), allowance: ALLOWANCE.0 }
    }

    /// Call this on every instruction, in reverse post-order.
    pub fn note(&mut self, inst: Inst) {
        self.allowance += ALLOWANCE.1;
        if inst.opcode() == Opcode::Store && inst.operand(0).space().is_some() {
            self.stored.insert(self.place(inst.operand(1)));
        }
    }

    fn place(&self, address: Value) -> (Value, i64) {
        let step = |&(pointer, offset): &(Value, i64)| {
            let bytes = pointer.is(Opcode::GetElementPtr).then(|| self.layout.gep_constant(pointer))??;
            Some((pointer.operand(0), offset.checked_add(bytes)?))
        };
        std::iter::successors(Some((address, 0)), step).take(8).last().unwrap_or((address, 0))
    }

    /// Walks back along every path from a load of a pointer.
    pub fn find(&mut self, load: Inst) -> Option<Reload> {
        let place = load.space().map(|_| self.place(load.operand(0)))?;
        if !is_plain(load) || !self.stored.contains(&place) {
            return None;
        }
        let mut reload = Reload::default();
        let mut blocks: OrderedSet<Block> = OrderedSet::default();
        let (mut block, mut at) = (load.block(), load.previous());
        for next in 0.. {
            loop {
                self.allowance = self.allowance.checked_sub(1)?;
                let Some(inst) = at else {
                    let mut predecessors = block.predecessors().peekable();
                    predecessors.peek()?;
                    blocks.extend(predecessors);
                    break;
                };
                if let Some(value) = self.value_at(inst, place).filter(|value| value.ty() == load.ty()) {
                    reload.values.push(value);
                    break;
                }
                // Before its definition, the base names another place.
                (inst.value() != place.0).then_some(())?;
                self.add_writes(inst, &mut reload.writes)?;
                at = inst.previous();
            }
            let Some(&earlier) = blocks.get_index(next) else { break };
            (block, at) = (earlier, Some(earlier.terminator()));
        }
        Some(reload)
    }

    /// The value that a plain load or store shows to be at `place`.
    fn value_at(&self, inst: Inst, place: (Value, i64)) -> Option<Value> {
        let (value, address) = match inst.opcode() {
            Opcode::Load => (inst.value(), inst.operand(0)),
            Opcode::Store => (inst.operand(0), inst.operand(1)),
            _ => return None,
        };
        (value.space().is_some() && is_plain(inst) && self.place(address) == place).then_some(value)
    }

    /// Fails on an instruction that may write where we cannot tell, or let another thread's writes in.
    fn add_writes(&self, inst: Inst, writes: &mut Vec<(Value, u64)>) -> Option<()> {
        let call = inst.as_call();
        let intrinsic = call.and_then(|call| call.intrinsic()).unwrap_or_default();
        let may_synchronise = call.is_some_and(|call| call.has(Slot::Function, "convergent") && intrinsic.is_empty());
        if intrinsic.starts_with("llvm.lifetime.")
            || intrinsic == "llvm.assume"
            || !(inst.may_write_memory() || may_synchronise)
        {
            return Some(());
        }
        let address = addresses(inst).into_iter().find(|address| address.operation.writes)?;
        let size = match inst.opcode() {
            _ if address.operation.atomic || address.operation.volatile => return None,
            Opcode::Store => self.layout.store_size(inst.operand(0).ty()),
            _ if intrinsic.starts_with("llvm.mem") => inst.operand(2).as_int().and_then(|size| size.try_into().ok()),
            _ => None,
        };
        writes.push((inst.operand(address.index), size.unwrap_or(ANY_SIZE)));
        Some(())
    }
}
