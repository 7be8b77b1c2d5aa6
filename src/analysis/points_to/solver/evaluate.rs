//! The fixed point over all contexts, and what each constraint does.

use super::objects::Task;
use super::state::{CallContext, Hypothesis, LeakKind, OutOfFuel, Solver};
use super::targets::Targets;
use crate::analysis::offsets::{FAR, Offsets, WINDOW_ALIGNMENT_BITS};
use crate::analysis::points_to::constraints::{Constraint, Node, Shape};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::gpu::Features;

impl Solver<'_> {
    pub fn run(&mut self) -> Result<(), OutOfFuel> {
        loop {
            if self.work.queue.is_empty()
                && let Some(readers) = self.objects.next_outdated()
            {
                readers.into_iter().for_each(|reader| self.enqueue(reader));
                continue;
            }
            if self.work.queue.is_empty() {
                // All at once, so that a helper runs once for the arguments of many callers.
                std::mem::swap(&mut self.work.queue, &mut self.work.calls);
            }
            let Some(task) = self.work.queue.pop_front() else { return Ok(()) };
            self.work.fuel = self.work.fuel.checked_sub(1).ok_or(OutOfFuel)?;
            self.contexts[task.context as usize].queued[task.constraint as usize] = false;
            self.evaluate(task);
        }
    }

    fn evaluate(&mut self, task: Task) {
        let (context, gpu) = (task.context, self.rules.features);
        let body = self.body_of(context);
        match body.constraints[task.constraint as usize] {
            Constraint::Seed { to, source } => {
                let CallContext { body, hypothesis, .. } = self.contexts[context as usize];
                let value = self.address(source, body, hypothesis);
                self.put(context, to, value);
            }
            Constraint::Copy { to, from } => self.put(context, to, self.get(context, from).clone()),
            Constraint::Gep { to, from, inbounds, bits } => {
                let (mut value, limit) = (self.get(context, from).clone(), self.rules.options.max_offsets);
                for (_, offsets) in &mut value.objects {
                    let sum = offsets.plus(self.measured(task), limit);
                    let sum =
                        if inbounds && sum != Offsets::Unknown { sum.within(-FAR, FAR) } else { sum.wrapped(bits) };
                    *offsets = if sum == Offsets::Unassigned { Offsets::Unknown } else { sum };
                }
                if value.spaces.contains(SpaceSet::LOCAL)
                    && value.objects.iter().any(|it| it.1.single().is_some_and(|at| at < 0))
                {
                    value.spaces |= SpaceSet::BEFORE_STACK_OBJECT;
                }
                self.put(context, to, value);
            }
            Constraint::AnyOffset { to, from } => {
                self.put(context, to, self.get(context, from).clone().at_any_offset())
            }
            Constraint::Taint { to, from } => self.put(context, to, self.get(context, from).taint(gpu)),
            Constraint::Difference { to, from } => {
                let [left, right] = from.map(|node| self.get(context, node));
                if !may_cancel(left, right) {
                    let parts = [left.taint(gpu), right.taint(gpu), distance(left, right, gpu).into()];
                    parts.into_iter().for_each(|part| self.put(context, to, part));
                }
            }
            Constraint::Rebase { to, index, is_loaded_bytes } => self.rebase(task, to, index, is_loaded_bytes),
            Constraint::Load { to, address, span } => {
                let value = self.read(task, &self.get(context, address).clone(), span);
                if matches!(body.shape(to), Shape::Specific(_)) && !span.words {
                    // Narrow pointers are stored as data, so this reads some other pointer's bytes.
                    self.leak(task, &value, LeakKind::Computed);
                }
                self.put(context, to, value);
            }
            Constraint::Reload { to, address, span, ref writes } => {
                let address = self.get(context, address).clone();
                if writes.iter().any(|&(write, size)| address.may_overlap(span.size, self.get(context, write), size)) {
                    let value = self.read(task, &address, span);
                    self.put(context, to, value);
                }
            }
            Constraint::Store { from, address, span } => {
                let (address, value) = (self.get(context, address).clone(), self.value(context, from));
                if !value.is_empty() {
                    self.write(task, &address, span, &value);
                }
            }
            Constraint::Transfer { to, from, span } => {
                let [to, from] = [to, from].map(|node| self.get(context, node).clone());
                self.transfer(task, &to, &from, span);
            }
            Constraint::Escape(node) => self.escape(Vec::from_iter(self.get(context, node).ids())),
            Constraint::Leak(node) => self.leak(task, &self.get(context, node).clone(), LeakKind::Computed),
            Constraint::Make(spaces) => self.note_leak(task, spaces, LeakKind::Made),
            Constraint::Call(site) => self.call(task, site),
            Constraint::Return => self.give_back(task),
        }
    }

    /// `p + (new - old)` is undefined, but common: it is an address in `new`. LLVM may have rearranged the sum.
    fn rebase(&mut self, task: Task, to: Node, index: Node, is_loaded_bytes: bool) {
        const NEAR: i64 = 1 << WINDOW_ALIGNMENT_BITS;
        let (gpu, held) = (self.rules.features, self.get(task.context, index));
        // A self-relative pointer keeps such a distance in memory, from where it comes back as plain data.
        let is_stored_distance =
            self.contexts[task.context as usize].hypothesis != Hypothesis::OnlyGlobal && is_loaded_bytes;
        if !held.is_tainted(gpu) && !is_stored_distance {
            return;
        }
        let (mut reached, distances) = (held.taint(gpu), held.spaces & SpaceSet::DISTANCES);
        let values = self.measured(task).hull();
        let is_within = |most: i64| values.is_some_and(|values| -most <= values.first && values.last <= most);
        reached.spaces -= SpaceSet::DISTANCES;
        // Padding, such as `-address & 15`, is no distance, and 32 bits lead into no other space.
        match (is_within(NEAR), is_within(1 << 32), distances) {
            (true, ..) => return,
            (_, true, distances) if distances.is_empty() => return,
            (_, true, _) | (.., SpaceSet::DISTANCE) => {}
            _ => reached.spaces |= SpaceSet::DATA,
        }
        self.put(task.context, to, reached);
    }

    fn measured(&mut self, task: Task) -> &Offsets {
        let body = self.contexts[task.context as usize].body;
        self.work
            .measured
            .entry((body, task.constraint))
            .or_insert_with(|| (self.measure)(body, task.constraint as usize))
    }
}

/// What kind of distance between objects a subtraction gives, if any that matters: all global objects are alike.
fn distance(left: &Targets, right: &Targets, gpu: &Features) -> SpaceSet {
    let spaces = (left.spaces | right.spaces) & SpaceSet::SPACES;
    match (left.is_tainted(gpu), right.is_tainted(gpu)) {
        (false, false) => SpaceSet::empty(),
        (true, true) if spaces.sole_memory(gpu).is_some() => SpaceSet::DISTANCE,
        _ => SpaceSet::FAR_DISTANCE,
    }
}

/// Whether both sides of a subtraction are, so far, addresses in the same object or not yet known.
fn may_cancel(left: &Targets, right: &Targets) -> bool {
    let is_one_object = |side: &Targets| side.objects.len() == 1 && SpaceSet::SPACES.contains(side.spaces);
    left.is_empty()
        || right.is_empty()
        || (is_one_object(left)
            && is_one_object(right)
            && left.spaces == right.spaces
            && left.objects[0].0 == right.objects[0].0)
}
