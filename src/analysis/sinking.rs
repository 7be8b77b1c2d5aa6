//! Whether a read could sink past an instruction that the back end does not know to be in its way.
//!
//! It moves a read towards its use. So on every path something that cannot move must need the value first.

use crate::Set;
use crate::ir::{Inst, Opcode, Value};

/// The most instructions that one check looks at, over all its reads.
const MOST_STEPS: usize = 1 << 16;

#[derive(Default)]
pub struct SinkCheck {
    steps: usize,
}

impl SinkCheck {
    /// The event that the read could pass, or the place at which the steps ran out. No path goes beyond `end`.
    pub fn passes(&mut self, read: Inst, end: Option<Inst>, is_event: impl Fn(Inst) -> bool) -> Option<Inst> {
        let mut derived: Set<Value> = [read.value()].into_iter().collect();
        let (mut work, mut entered) = (Vec::from_iter(read.next()), Set::default());
        while let Some(inst) = work.pop() {
            self.steps += 1;
            let needs_it = !inst.is(Opcode::Phi) && inst.operands().any(|operand| derived.contains(&operand));
            if Some(inst) == end || (needs_it && cannot_move(inst)) {
                continue;
            } else if self.steps >= MOST_STEPS || is_event(inst) {
                return Some(inst);
            }
            derived.extend(needs_it.then_some(inst.value()));
            match inst.next() {
                Some(next) => work.push(next),
                None => {
                    let fresh = inst.block().successors().filter(|&it| entered.insert(it));
                    work.extend(fresh.filter_map(|it| it.instructions().next()));
                }
            }
        }
        None
    }

    /// Whether a load could pass one on its way to another block. There is no answer once the steps have run out.
    pub fn may_leave_its_block(&mut self, load: Inst, is_event: impl Fn(Inst) -> bool) -> Option<bool> {
        let (mut seen, mut work) = (Set::default(), vec![load]);
        while let Some(inst) = work.pop() {
            self.steps += 1;
            (self.steps < MOST_STEPS).then_some(())?;
            // A phi of the same block needs the value at the block's end.
            if cannot_move(inst) || inst.is(Opcode::Phi) {
                return Some(false);
            }
            let users = inst.users().filter_map(Value::as_inst);
            work.extend(users.filter(|&it| it.block() == load.block() && seen.insert(it)));
        }
        let is_free = self.passes(load, Some(load), is_event).is_some();
        (self.steps < MOST_STEPS).then_some(is_free)
    }
}

fn cannot_move(inst: Inst) -> bool {
    inst.may_write_memory() || inst.next().is_none()
}
