//! The fixed point over all instances of all functions.

use std::collections::VecDeque;
use std::rc::Rc;

use super::flows::{Flow, Flows, Node, Shape, Source};
use super::instances::Instance;
use super::memory::Objects;
use super::program::Program;
use super::targets::{Budget, Marks, ObjectId, Targets};
use super::{Cause, Escape, World};
use crate::analysis::derivation::WINDOW_ALIGNMENT_BITS;
use crate::analysis::index::{gep_offsets, index_values};
use crate::analysis::offsets::{FAR, Offsets};
use crate::host::Context;
use crate::ir::{Inst, Opcode, Value};
use crate::target::Gpu;
use crate::{Map, OrderedSet};

/// How often a flow may run, on average, before the analysis gives up.
const FUEL_PER_FLOW: usize = 256;

/// One flow of one instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Task {
    pub instance: u32,
    pub flow: u32,
}

pub struct Solver<'a> {
    pub context: &'a Context<'a>,
    pub program: &'a Program,
    pub budget: Budget,
    /// What the host leaves in kernel parameters and constant memory.
    pub host: Marks,
    /// For each of the program's definitions.
    pub flows: &'a [Rc<Flows>],
    pub instances: Vec<Instance>,
    pub by_function: Map<(u32, World), Vec<u32>>,
    pub objects: Objects,
    /// Where a constant address first leaked. Those outlive the launch, so this concerns every kernel.
    pub constant_leak: Option<Cause>,
    /// The definitions in which a budget cost precision.
    pub over_budget: OrderedSet<u32>,
    /// Those in which `max-offsets` did, if anyone reads remarks. It seldom decides a space, so it is told apart.
    pub coarse: OrderedSet<u32>,
    queue: VecDeque<Task>,
    /// Calls wait until their arguments have settled, so that few instances are made for half-known ones.
    calls: VecDeque<Task>,
    fuel: usize,
}

/// The fixed point took too long, which only contrived chains of pointers through memory can cause.
pub struct OutOfFuel;

impl<'a> Solver<'a> {
    pub fn new(context: &'a Context, program: &'a Program, flows: &'a [Rc<Flows>], host: Marks) -> Self {
        let budget = Budget { max_offsets: context.options.max_offsets, max_objects: context.options.max_targets };
        let (instances, by_function, objects, constant_leak, over_budget, coarse, queue, calls) = Default::default();
        Self {
            context,
            program,
            budget,
            host,
            flows,
            instances,
            by_function,
            objects,
            constant_leak,
            over_budget,
            coarse,
            queue,
            calls,
            fuel: 0,
        }
    }

    pub fn run(&mut self) -> Result<(), OutOfFuel> {
        loop {
            if self.queue.is_empty()
                && let Some(readers) = self.objects.next_outdated()
            {
                readers.into_iter().for_each(|reader| self.enqueue(reader));
                continue;
            }
            if self.queue.is_empty() {
                // All at once, so that a helper runs once for the arguments of many callers.
                std::mem::swap(&mut self.queue, &mut self.calls);
            }
            let Some(task) = self.queue.pop_front() else { return Ok(()) };
            self.fuel = self.fuel.checked_sub(1).ok_or(OutOfFuel)?;
            self.instances[task.instance as usize].queued[task.flow as usize] = false;
            self.evaluate(task);
        }
    }

    /// Schedules all flows of a new instance.
    pub(super) fn start(&mut self, instance: u32) {
        let count = self.flows_of(instance).flows.len();
        self.fuel += FUEL_PER_FLOW * count;
        (0..count as u32).for_each(|flow| self.enqueue(Task { instance, flow }));
    }

    pub(super) fn flows_of(&self, instance: u32) -> &'a Flows {
        &self.flows[self.instances[instance as usize].function as usize]
    }

    pub(super) fn inst(&self, task: Task) -> Inst {
        self.flows_of(task.instance).flows[task.flow as usize].1
    }

    pub(super) fn enqueue(&mut self, task: Task) {
        if !std::mem::replace(&mut self.instances[task.instance as usize].queued[task.flow as usize], true) {
            let is_call = matches!(self.flows_of(task.instance).flows[task.flow as usize].0, Flow::Call(_));
            if is_call { &mut self.calls } else { &mut self.queue }.push_back(task);
        }
    }

    pub(super) fn get(&self, instance: u32, node: Node) -> &Targets {
        &self.instances[instance as usize].nodes[node.0 as usize]
    }

    /// The value of a node as it passes to one of another shape, or of plain data.
    pub(super) fn value(&self, instance: u32, node: Option<Node>) -> Targets {
        let mut value = node.map(|node| self.get(instance, node).clone()).unwrap_or_default();
        if node.is_none_or(|node| self.flows_of(instance).shape(node) == Shape::Number) {
            value.marks |= Marks::DATA;
        }
        value
    }

    /// Adds `value` to a node, as far as the node's shape can hold it.
    pub(super) fn put(&mut self, instance: u32, node: Node, mut value: Targets) {
        if value.is_empty() {
            return;
        }
        let (flows, gpu) = (self.flows_of(instance), self.program.gpu);
        let shape = flows.shape(node);
        if matches!(shape, Shape::Pointer | Shape::Specific(_)) && value.marks.contains(Marks::DATA) {
            value = value.blurred();
            value.marks = (value.marks - Marks::DATA) | self.instances[instance as usize].world.outside();
        }
        match shape {
            Shape::Number => value = value.taint(gpu),
            // A global pointer has the bits of a generic one, so it can smuggle any other.
            Shape::Specific(space) if Marks::global_on(gpu).contains(space) => {
                value.marks = (value.marks - Marks::global_on(gpu)) | space;
            }
            Shape::Specific(space) => value.marks = (value.marks - Marks::SPACES) | space,
            Shape::Pointer | Shape::Word => {}
        }
        if self.context.wants_remarks() && self.get(instance, node).join_is_coarse(&value, self.budget.max_offsets) {
            self.coarse.insert(self.instances[instance as usize].function);
        }
        let mut dropped = Vec::new();
        if self.instances[instance as usize].nodes[node.0 as usize].join_within(&value, self.budget, &mut dropped) {
            flows.readers[node.0 as usize].iter().for_each(|&flow| self.enqueue(Task { instance, flow }));
        }
        self.overflow(Task { instance, flow: 0 }, dropped);
    }

    pub(super) fn overflow(&mut self, task: Task, dropped: Vec<ObjectId>) {
        if !dropped.is_empty() {
            self.over_budget.insert(self.instances[task.instance as usize].function);
            self.lose(dropped);
        }
    }

    fn evaluate(&mut self, task: Task) {
        let (instance, gpu) = (task.instance, self.program.gpu);
        let flows = self.flows_of(instance);
        match &flows.flows[task.flow as usize].0 {
            Flow::Seed { to, source } => {
                let value = match *source {
                    Source::Marks(marks) => marks.into(),
                    Source::Global(global) => self.global(global, self.instances[instance as usize].world),
                    Source::Object { space, alignment } => {
                        Targets::object(ObjectId::Mutable(self.objects.add(alignment)), Offsets::exactly(0), space)
                    }
                };
                self.put(instance, *to, value);
            }
            &Flow::Copy { to, from } => self.put(instance, to, self.get(instance, from).clone()),
            Flow::Step { to, from, gep, by } => {
                let mut value = self.get(instance, *from).clone();
                for (_, offsets) in &mut value.objects {
                    *offsets = self.step(*gep, offsets, by.get_or_init(|| self.gep_offsets(task, *gep)));
                }
                if value.marks.contains(Marks::LOCAL)
                    && value.objects.iter().any(|it| it.1.single().is_some_and(|at| at < 0))
                {
                    value.marks |= Marks::BEFORE_STACK_OBJECT;
                }
                self.put(instance, *to, value);
            }
            &Flow::Blur { to, from } => self.put(instance, to, self.get(instance, from).clone().blurred()),
            &Flow::Taint { to, from } => self.put(instance, to, self.get(instance, from).taint(gpu)),
            &Flow::Difference { to, from } => {
                let [left, right] = from.map(|node| self.get(instance, node));
                if !may_cancel(left, right) {
                    let parts = [left.taint(gpu), right.taint(gpu), distance(left, right, gpu).into()];
                    parts.into_iter().for_each(|part| self.put(instance, to, part));
                }
            }
            &Flow::Rebase { to, index, value } => self.rebase(task, to, index, value),
            &Flow::Load { to, address, span } => {
                let value = self.read(task, &self.get(instance, address).clone(), span);
                if matches!(flows.shape(to), Shape::Specific(_)) && !span.words {
                    // Narrow pointers are stored as data, so this reads some other pointer's bytes.
                    self.leak(task, &value, Escape::Computed);
                }
                self.put(instance, to, value);
            }
            &Flow::Reload { to, address, span, ref writes } => {
                let address = self.get(instance, address).clone();
                if writes.iter().any(|&(write, size)| address.may_overlap(span.size, self.get(instance, write), size)) {
                    let value = self.read(task, &address, span);
                    self.put(instance, to, value);
                }
            }
            &Flow::Store { from, address, span } => {
                let (address, value) = (self.get(instance, address).clone(), self.value(instance, from));
                if !value.is_empty() {
                    self.write(task, &address, span, &value);
                }
            }
            &Flow::Transfer { to, from, span } => {
                let [to, from] = [to, from].map(|node| self.get(instance, node).clone());
                self.transfer(task, &to, &from, span);
            }
            &Flow::Lose(node) => {
                self.lose(self.get(instance, node).objects.iter().map(|entry| entry.0).collect::<Vec<_>>())
            }
            &Flow::Leak(node) => self.leak(task, &self.get(instance, node).clone(), Escape::Computed),
            &Flow::Make(spaces) => self.note_leak(task, spaces, Escape::Made),
            &Flow::Call(site) => self.call(task, site),
            Flow::Return => self.give_back(task),
        }
    }

    /// `p + (new - old)` is undefined, but common: it is an address in `new`. LLVM may have arranged the sum in any way.
    fn rebase(&mut self, task: Task, to: Node, index: Node, value: Value) {
        const NEAR: i64 = 1 << WINDOW_ALIGNMENT_BITS;
        let (gpu, held) = (self.program.gpu, self.get(task.instance, index));
        // A self-relative pointer keeps such a distance in memory, from where it comes back as plain data.
        let is_stored_distance = self.instances[task.instance as usize].world != World::Clean
            && value.is(Opcode::Load)
            && self
                .context
                .module
                .layout()
                .gep_terms(self.inst(task).value())
                .is_some_and(|it| it.scaled.contains(&(value, 1)));
        if !held.is_tainted(gpu) && !is_stored_distance {
            return;
        }
        let values = index_values(value, self.context.analyses(self.inst(task).function())).hull();
        let is_within = |most: i64| values.is_some_and(|values| -most <= values.first && values.last <= most);
        let mut reached = held.taint(gpu);
        reached.marks -= Marks::DISTANCES;
        // Padding, such as `-address & 15`, is no distance, and 32 bits lead into no other space.
        match (is_within(NEAR), is_within(1 << 32), held.marks & Marks::DISTANCES) {
            (true, ..) => return,
            (_, true, distances) if distances.is_empty() => return,
            (_, true, _) | (.., Marks::DISTANCE) => {}
            _ => reached.marks |= Marks::DATA,
        }
        self.put(task.instance, to, reached);
    }

    fn gep_offsets(&self, task: Task, gep: Value) -> Offsets {
        let analyses = self.context.analyses(self.inst(task).function());
        gep_offsets(gep, self.context.module.layout(), self.budget.max_offsets, |index| index_values(index, analyses))
    }

    fn step(&self, gep: Value, base: &Offsets, by: &Offsets) -> Offsets {
        let sum = base.plus(by, self.budget.max_offsets);
        let bits = self.context.module.layout().index_bits(gep.space().unwrap_or(Gpu::GENERIC));
        match if gep.is_inbounds() && sum != Offsets::Unknown { sum.within(-FAR, FAR) } else { sum.wrapped(bits) } {
            Offsets::Unassigned => Offsets::Unknown,
            sum => sum,
        }
    }

    /// The value has gone where anonymous pointers and plain data come from.
    pub(super) fn leak(&mut self, task: Task, value: &Targets, how: Escape) {
        if value.is_tainted(self.program.gpu) {
            self.note_leak(task, value.marks, how);
            self.lose(value.objects.iter().map(|entry| entry.0));
        }
    }

    pub(super) fn note_leak(&mut self, task: Task, marks: Marks, how: Escape) {
        let spaces = (marks & Marks::SPACES) - Marks::global_on(self.program.gpu);
        let cause = |spaces: Marks| Cause::Escape { memory: spaces.memories().next(), how, at: self.inst(task) };
        let (constant, other) = (cause(Marks::CONSTANT), cause(spaces - Marks::CONSTANT));
        if spaces.contains(Marks::CONSTANT) && self.instances[task.instance as usize].world != World::Elsewhere {
            self.constant_leak.get_or_insert(constant);
        }
        if !(spaces - Marks::CONSTANT).is_empty() {
            self.instances[task.instance as usize].leak.get_or_insert(other);
        }
    }
}

/// What kind of distance between objects a subtraction gives, if any that matters: all global objects are alike.
fn distance(left: &Targets, right: &Targets, gpu: Gpu) -> Marks {
    let spaces = (left.marks | right.marks) & Marks::SPACES;
    match (left.is_tainted(gpu), right.is_tainted(gpu)) {
        (false, false) => Marks::empty(),
        (true, true) if spaces.sole_memory(gpu).is_some() => Marks::DISTANCE,
        _ => Marks::FAR_DISTANCE,
    }
}

/// Whether both sides of a subtraction are, so far, addresses in the same object or not yet known.
fn may_cancel(left: &Targets, right: &Targets) -> bool {
    let is_one_object = |side: &Targets| side.objects.len() == 1 && Marks::SPACES.contains(side.marks);
    left.is_empty()
        || right.is_empty()
        || (is_one_object(left)
            && is_one_object(right)
            && left.marks == right.marks
            && left.objects[0].0 == right.objects[0].0)
}
