//! Finds loads that read back a pointer which the same function has just stored or loaded.
//!
//! The analysis otherwise ignores order, so a field that shares its bytes with numbers, as in a union, could be
//! anything. Plain accesses are race-free: with no call, fence or atomic on the way, only the function's own writes can
//! come between, and the solver checks that those cannot overlap.

use crate::analysis::address::addresses;
use crate::analysis::linear::Linear;
use crate::analysis::points_to::constraints::ANY_SIZE;
use crate::analysis::synchronisation::synchronises;
use crate::gpu::Intrinsic;
use crate::ir::{Block, Inst, Layout, Opcode, Value};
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
    inst.is_simple()
}

impl Reloads {
    pub fn new(layout: Layout) -> Self {
        Self { layout, stored: Set::default(), allowance: ALLOWANCE.0 }
    }

    /// Call this on every instruction, in reverse post-order.
    pub fn note(&mut self, inst: Inst) {
        self.allowance += ALLOWANCE.1;
        if inst.is(Opcode::Store) && inst.operand(0).space().is_some() {
            self.stored.insert(self.place(inst.operand(1)));
        }
    }

    fn place(&self, address: Value) -> (Value, i64) {
        let linear = Linear::constant(address, self.layout);
        (linear.base, linear.offset)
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
        let intrinsic = Intrinsic::of(inst);
        if synchronises(inst) {
            return None;
        }
        if !inst.may_write_memory() || intrinsic.is_some_and(Intrinsic::leaves_memory_alone) {
            return Some(());
        }
        let address = addresses(inst).into_iter().find(|address| address.operation.writes)?;
        let size = match intrinsic {
            None => self.layout.store_size(inst.operand(0).ty()),
            Some(kind) if kind.has_length() => inst.operand(2).as_size(),
            Some(_) => None,
        };
        writes.push((inst.operand(address.index), size.unwrap_or(ANY_SIZE)));
        Some(())
    }
}
