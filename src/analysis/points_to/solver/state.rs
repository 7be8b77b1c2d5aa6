//! What the solver knows so far, and how a change reaches the constraints that depend on it.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::objects::{Objects, Task};
use super::targets::{ObjectId, Rules, Targets};
use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::constraints::{Body, BodyId, Constraint, Measure, Node, Shape, System};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::gpu::Memory;
use crate::{Map, OrderedSet};

/// The [room](Work::room) in a module of any size.
const FREE_ROOM: usize = 1 << 16;

/// What unknown memory is taken to hold, from the strongest hypothesis to the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub enum Hypothesis {
    /// No address but a global one leaks.
    #[default]
    OnlyGlobal,
    AnySpace,
    /// Besides, unknown code runs, which may use any shared variable.
    UnknownCode,
    /// The same, as part of another module's code. What that does with constant addresses is its own affair.
    OtherModule,
}

impl Hypothesis {
    /// What a pointer from unknown memory may be.
    pub fn unknown_memory(self) -> SpaceSet {
        let others = if self == Self::OnlyGlobal { SpaceSet::empty() } else { SpaceSet::ANY_SPACE };
        SpaceSet::GLOBAL | SpaceSet::UNKNOWN_MEMORY | others
    }
}

/// Why the strongest hypothesis does not hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fault {
    /// The host is not trusted.
    Host,
    /// By the constraint at that position.
    Leak(Option<Memory>, LeakKind, BodyId, usize),
    /// At that call site.
    UnknownCode(BodyId, usize),
    UnknownCaller(BodyId),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LeakKind {
    Stored,
    /// It is an operand of something that we do not follow.
    Computed,
    /// It is passed to unknown code.
    Passed,
    /// It is returned to an unknown caller.
    Returned,
    /// Assembly makes it.
    Made,
}

/// The fixed point took too long, which only contrived chains of pointers through memory can cause.
#[derive(Debug)]
pub struct OutOfFuel;

/// A function, as it runs under one hypothesis and with one combination of spaces.
#[derive(Default)]
pub struct CallContext {
    pub body: BodyId,
    pub hypothesis: Hypothesis,
    pub nodes: Vec<Targets>,
    pub queued: Vec<bool>,
    /// For each call site, the contexts that it calls.
    pub callees: Vec<SmallVec<[u32; 1]>>,
    /// For each parameter, its spaces and those of the pointers in what it points to. Empty sets match any.
    pub signature: Vec<SpaceSet>,
    /// The sites that may call code which we do not see.
    pub unknown_calls: OrderedSet<usize>,
    /// How it first let a shared, stack or parameter address out.
    pub leak: Option<Fault>,
    pub callers: OrderedSet<(u32, usize)>,
    pub is_root: bool,
}

pub struct Solver<'a> {
    pub system: &'a System,
    pub rules: Rules,
    pub measure: Measure<'a>,
    /// What the host leaves in kernel parameters and constant memory.
    pub host: Hypothesis,
    pub contexts: Vec<CallContext>,
    pub by_body: Map<(BodyId, Hypothesis), Vec<u32>>,
    pub objects: Objects,
    /// Where a constant address first leaked, and where one was first returned to an unknown caller.
    constant_leaks: [Option<Fault>; 2],
    /// The bodies in which a budget cost precision.
    pub over_budget: OrderedSet<BodyId>,
    /// Those in which `max-offsets` did. It seldom decides a space, so it is told apart.
    pub coarse: OrderedSet<BodyId>,
    pub work: Work,
}

#[derive(Default)]
pub struct Work {
    pub queue: VecDeque<Task>,
    /// Calls wait until their arguments have settled, so that few contexts are made for half-known ones.
    pub calls: VecDeque<Task>,
    pub fuel: usize,
    /// The constraints that the twins of full contexts may still add.
    pub room: usize,
    pub measured: Map<(BodyId, u32), Offsets>,
}

impl<'a> Solver<'a> {
    pub fn new(system: &'a System, rules: Rules, measure: Measure<'a>, host: Hypothesis) -> Self {
        let (contexts, by_body, constant_leaks, over_budget, coarse) = Default::default();
        let size: usize = system.bodies.iter().map(|body| body.constraints.len()).sum();
        let (objects, work) = (Objects::of(system), Work { room: FREE_ROOM + 2 * size, ..Work::default() });
        Self { system, rules, measure, host, contexts, by_body, objects, constant_leaks, over_budget, coarse, work }
    }

    /// Constant addresses outlive the launch, so this concerns every kernel. One that is only returned goes to another
    /// module's kernel, unless unknown code runs on behalf of this module.
    pub fn constant_leak(&self) -> Option<Fault> {
        let [leaked, returned] = self.constant_leaks;
        leaked.or(returned.filter(|_| self.contexts.iter().any(|context| !context.unknown_calls.is_empty())))
    }

    pub fn body_of(&self, context: u32) -> &'a Body {
        &self.system.bodies[self.contexts[context as usize].body.0 as usize]
    }

    pub(super) fn enqueue(&mut self, task: Task) {
        if !std::mem::replace(&mut self.contexts[task.context as usize].queued[task.constraint as usize], true) {
            let is_call =
                matches!(self.body_of(task.context).constraints[task.constraint as usize], Constraint::Call(_));
            if is_call { &mut self.work.calls } else { &mut self.work.queue }.push_back(task);
        }
    }

    pub(super) fn get(&self, context: u32, node: Node) -> &Targets {
        &self.contexts[context as usize].nodes[node.0 as usize]
    }

    /// The value of a node as it passes to one of another shape, or of plain data.
    pub(super) fn value(&self, context: u32, node: Option<Node>) -> Targets {
        let mut value = node.map(|node| self.get(context, node).clone()).unwrap_or_default();
        if node.is_none_or(|node| self.body_of(context).shape(node) == Shape::Number) {
            value.spaces |= SpaceSet::DATA;
        }
        value
    }

    /// Adds `value` to a node, as far as the node's shape can hold it.
    pub(super) fn put(&mut self, context: u32, node: Node, mut value: Targets) {
        if value.is_empty() {
            return;
        }
        let (body, gpu) = (self.body_of(context), self.rules.features);
        let shape = body.shape(node);
        if matches!(shape, Shape::Pointer | Shape::Specific(_)) && value.spaces.contains(SpaceSet::DATA) {
            value = value.at_any_offset();
            value.spaces =
                (value.spaces - SpaceSet::DATA) | self.contexts[context as usize].hypothesis.unknown_memory();
        }
        match shape {
            Shape::Number => value = value.taint(gpu),
            // A global pointer has the bits of a generic one, so it can smuggle any other.
            Shape::Specific(space) if SpaceSet::global_on(gpu).contains(space) => {
                value.spaces = (value.spaces - SpaceSet::global_on(gpu)) | space;
            }
            Shape::Specific(space) => value.spaces = (value.spaces - SpaceSet::SPACES) | space,
            Shape::Pointer | Shape::Word => {}
        }
        if self.rules.notes_coarse && self.get(context, node).join_is_coarse(&value, self.rules.options.max_offsets) {
            self.coarse.insert(self.contexts[context as usize].body);
        }
        let mut dropped = Vec::new();
        if self.contexts[context as usize].nodes[node.0 as usize].join_within(&value, &self.rules.options, &mut dropped)
        {
            body.readers[node.0 as usize].iter().for_each(|&constraint| self.enqueue(Task { context, constraint }));
        }
        self.overflow(Task { context, constraint: 0 }, dropped);
    }

    pub(super) fn overflow(&mut self, task: Task, dropped: Vec<ObjectId>) {
        if !dropped.is_empty() {
            self.over_budget.insert(self.contexts[task.context as usize].body);
            self.escape(dropped);
        }
    }

    /// The value has gone where pointers into unknown memory and plain data come from.
    pub(super) fn leak(&mut self, task: Task, value: &Targets, how: LeakKind) {
        if value.is_tainted(self.rules.features) {
            self.note_leak(task, value.spaces, how);
            self.escape(value.ids());
        }
    }

    pub(super) fn note_leak(&mut self, task: Task, spaces: SpaceSet, how: LeakKind) {
        let spaces = (spaces & SpaceSet::SPACES) - SpaceSet::global_on(self.rules.features);
        let (body, position) = (self.contexts[task.context as usize].body, task.constraint as usize);
        let cause = |spaces: SpaceSet| Fault::Leak(spaces.memories().next(), how, body, position);
        let (constant, other) = (cause(SpaceSet::CONSTANT), cause(spaces - SpaceSet::CONSTANT));
        if spaces.contains(SpaceSet::CONSTANT)
            && self.contexts[task.context as usize].hypothesis != Hypothesis::OtherModule
        {
            self.constant_leaks[usize::from(how == LeakKind::Returned)].get_or_insert(constant);
        }
        if !(spaces - SpaceSet::CONSTANT).is_empty() {
            self.contexts[task.context as usize].leak.get_or_insert(other);
        }
    }
}
