//! Whether a read could sink past an instruction that the back end does not know to be in its way.
//!
//! It moves a read towards its use. So on every path something that cannot move must need the value first. It may cut a
//! long or ill-aligned read into parts, which then move alone.

use super::linear::Linear;
use crate::gpu::{Intrinsic, WIDEST};
use crate::ir::{Inst, Opcode, Value};
use crate::{Set, reach};

/// The most instructions that one check looks at, over all its reads.
const MOST_STEPS: usize = 1 << 16;

#[derive(Default)]
pub struct SinkCheck {
    steps: usize,
    ignores_the_stack: bool,
}

impl SinkCheck {
    /// One for which a store to the stack holds nothing, as the back end may yet split the object.
    pub fn ignoring_the_stack() -> Self {
        Self { steps: 0, ignores_the_stack: true }
    }

    fn holds(&self, inst: Inst) -> bool {
        let base = || Linear::indexed(inst.operand(1), inst.function().module().layout()).base;
        cannot_move(inst) && !(self.ignores_the_stack && inst.is(Opcode::Store) && base().is(Opcode::Alloca))
    }

    /// The event that the read could pass, or the place at which the steps ran out. No path goes beyond `end`.
    pub fn passes(&mut self, read: Inst, end: Option<Inst>, is_event: impl Fn(Inst) -> bool) -> Option<Inst> {
        parts(read).into_iter().find_map(|part| self.part_passes(read, part, end, &is_event))
    }

    fn part_passes(
        &mut self,
        read: Inst,
        part: Inst,
        end: Option<Inst>,
        is_event: impl Fn(Inst) -> bool,
    ) -> Option<Inst> {
        let mut derived: Set<Value> = [part.value()].into_iter().collect();
        let (mut work, mut entered) = (Vec::from_iter(read.next()), Set::default());
        while let Some(inst) = work.pop() {
            self.steps += 1;
            let uses_it = inst.operands().any(|it| derived.contains(&it)) && !drops_lanes(inst, read);
            let needs_it = !inst.is(Opcode::Phi) && (inst == part || uses_it);
            if Some(inst) == end || ((needs_it || takes(inst, read)) && self.holds(inst)) {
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

    /// Whether a read could pass one on its way to another block. There is no answer once the steps have run out.
    pub fn may_leave_its_block(&mut self, read: Inst, is_event: impl Fn(Inst) -> bool) -> Option<bool> {
        let is_free = |&part: &Inst| {
            let is_held = part.block() == read.block() && self.is_held_in_its_block(read, part);
            !is_held && self.part_passes(read, part, Some(read), &is_event).is_some()
        };
        let is_free = !cannot_move(read) && parts(read).iter().any(is_free);
        (self.steps < MOST_STEPS).then_some(is_free)
    }

    fn is_held_in_its_block(&mut self, read: Inst, part: Inst) -> bool {
        let needs_it = move |it: &Inst| it.block() == part.block() && !drops_lanes(*it, read);
        let users = |inst: Inst| inst.users().filter_map(Value::as_inst).filter(needs_it);
        reach([part], users).take(MOST_STEPS.saturating_sub(self.steps)).any(|inst| {
            self.steps += 1;
            // A phi of the same block needs the value at the block's end.
            self.holds(inst) || inst.is(Opcode::Phi)
        })
    }
}

/// Whether the instruction only reads memory, and so may sink.
pub fn is_movable_read(inst: Inst) -> bool {
    inst.may_read_memory() && !inst.may_write_memory()
}

/// Whether the back end may make several loads of the read.
fn may_be_cut(read: Inst) -> bool {
    let (ty, size) = (read.ty(), read.function().module().layout().store_size(read.ty()));
    let is_one_load = |size: u64| size.is_power_of_two() && size <= read.alignment().min(WIDEST);
    ty.is_aggregate() || if read.is(Opcode::Load) { !size.is_some_and(is_one_load) } else { ty.is_vector() }
}

/// What may each have a load of its own: the read, or else those that use it.
fn parts(read: Inst) -> Vec<Inst> {
    if !may_be_cut(read) {
        return vec![read];
    }
    let is_whole = |inst: Inst| inst == read || inst.is(Opcode::BitCast) || inst.is(Opcode::Freeze);
    let users = |inst: Inst| is_whole(inst).then(|| inst.users().filter_map(Value::as_inst)).into_iter().flatten();
    reach([read], users).filter(|&it| !is_whole(it)).collect()
}

/// Whether it may take lanes that do not come from the read. The back end computes each lane alone.
fn drops_lanes(inst: Inst, read: Inst) -> bool {
    let is_the_read = |it: Value| it == read.value() || (it.is(Opcode::BitCast) && it.operand(0) == read.value());
    let takes_some = match inst.opcode() {
        Opcode::ExtractElement | Opcode::ExtractValue | Opcode::ShuffleVector => true,
        Opcode::BitCast => inst.operand(0).ty().is_vector(),
        _ => false,
    };
    takes_some && !is_the_read(inst.operand(0))
}

fn takes(inst: Inst, read: Inst) -> bool {
    inst.operands().any(|operand| operand == read.value())
}

/// Instruction selection drops an assumption or an annotation, so those hold nothing.
fn cannot_move(inst: Inst) -> bool {
    let is_dropped = || matches!(Intrinsic::of(inst), Some(Intrinsic::Inert | Intrinsic::Query | Intrinsic::Identity));
    (inst.may_write_memory() && !is_dropped()) || inst.next().is_none()
}
