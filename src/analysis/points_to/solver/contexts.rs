//! Calls. A function has one context for each hypothesis and combination of spaces that it is called with.
//!
//! Which calls share a context is only a matter of precision: a context gets the arguments of all of them.

use smallvec::SmallVec;

use super::objects::Task;
use super::state::{CallContext, Hypothesis, LeakKind, Solver};
use super::targets::{ObjectId, Targets};
use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::constraints::{BodyId, Callee, Entry, Node, Shape, Source};
use crate::analysis::points_to::spaces::SpaceSet;

/// How often a constraint may run, on average, before the analysis gives up.
const FUEL_PER_CONSTRAINT: usize = 256;

impl Solver<'_> {
    /// The context in which a kernel is launched, or a function is called by unknown code.
    pub(super) fn add_root(&mut self, id: BodyId, hypothesis: Hypothesis) -> u32 {
        let body = &self.system.bodies[id.0 as usize];
        let mut arguments = Vec::new();
        for parameter in &body.parameters {
            arguments.push(match body.shape(*parameter) {
                _ if body.entry != Entry::Launch => SpaceSet::DATA.into(),
                _ if body.copied_parameters.contains(parameter) => {
                    (SpaceSet::CONSTANT | SpaceSet::UNKNOWN_MEMORY).into()
                }
                // OpenCL's `__local` arguments are parts of the dynamic shared memory.
                Shape::Specific(SpaceSet::SHARED) => self.address(Source::Shared(0), id, hypothesis).at_any_offset(),
                Shape::Specific(_) => SpaceSet::UNKNOWN_MEMORY.into(),
                _ => self.host.unknown_memory().into(),
            });
        }
        let root = self.enter(id, hypothesis, arguments, None);
        self.contexts[root as usize].is_root = true;
        self.enqueue(Task { context: root, constraint: body.constraints.len() as u32 - 1 });
        root
    }

    /// Passes arguments to the context that suits them, which is `current` if it still does.
    fn enter(&mut self, id: BodyId, hypothesis: Hypothesis, arguments: Vec<Targets>, current: Option<u32>) -> u32 {
        let body = &self.system.bodies[id.0 as usize];
        let mut signature = Vec::new();
        for (argument, &parameter) in arguments.iter().zip(&body.parameters) {
            let own = match body.shape(parameter) {
                _ if body.copied_parameters.contains(&parameter) => SpaceSet::empty(),
                Shape::Pointer if argument.spaces.contains(SpaceSet::DATA) => {
                    argument.spaces | hypothesis.unknown_memory()
                }
                Shape::Pointer => argument.spaces,
                Shape::Word if !argument.spaces.contains(SpaceSet::DATA) => argument.spaces,
                _ => SpaceSet::empty(),
            };
            let held = argument.ids().map(|id| self.objects.held(id)).collect();
            // An argument that has overflowed would make the objects of all other callers escape.
            signature.extend([self.canonical(own) | (argument.spaces & SpaceSet::OVERFLOWED), self.canonical(held)]);
        }

        let known = self.by_body.entry((id, hypothesis)).or_default();
        let fits = |(ours, theirs): (&SpaceSet, &SpaceSet)| ours == theirs || ours.is_empty() || theirs.is_empty();
        let suits = |known: &u32| self.contexts[*known as usize].signature.iter().zip(&signature).all(fits);
        let has_room = |context: u32| {
            let held = body.parameters.iter().map(|node| &self.contexts[context as usize].nodes[node.0 as usize]);
            held.zip(&arguments).all(|(ours, theirs)| ours.has_room_for(theirs, self.rules.options.max_targets / 2))
        };
        let (fresh, count) = (self.contexts.len() as u32, body.constraints.len());
        let context = match (current.filter(|it| suits(it) && has_room(*it)), known.iter().position(suits)) {
            (Some(context), _) => context,
            (_, Some(at)) if has_room(known[at]) || self.work.room < count => known[at],
            // A full context keeps its callers, and a twin takes further ones.
            (_, Some(at)) => {
                (known[at], self.work.room) = (fresh, self.work.room - count);
                fresh
            }
            // Some contexts will prove equal or fall out of use, so allow more of them than copies.
            _ if known.len() > 2 * self.rules.options.max_clones + 1 => {
                self.over_budget.insert(id);
                known[known.len() - 1]
            }
            _ => {
                known.push(fresh);
                fresh
            }
        };
        if context == fresh {
            self.contexts.push(CallContext {
                body: id,
                hypothesis,
                nodes: vec![Targets::default(); body.shapes.len()],
                queued: vec![false; count],
                callees: vec![SmallVec::new(); body.sites.len()],
                signature: signature.clone(),
                ..Default::default()
            });
            self.work.fuel += FUEL_PER_CONSTRAINT * count;
            (0..count as u32).for_each(|constraint| self.enqueue(Task { context, constraint }));
        }
        let known = self.contexts[context as usize].signature.iter_mut().zip(signature);
        known.filter(|(ours, _)| ours.is_empty()).for_each(|(ours, theirs)| *ours = theirs);
        arguments.into_iter().zip(&body.parameters).for_each(|(value, &node)| self.put(context, node, value));
        context
    }

    /// All mixtures of spaces are equally useless.
    fn canonical(&self, spaces: SpaceSet) -> SpaceSet {
        let spaces = spaces & SpaceSet::SPACES;
        if spaces.is_empty() { spaces } else { SpaceSet::of(spaces.sole_memory(self.rules.features)) }
    }

    pub(super) fn call(&mut self, task: Task, index: usize) {
        let (caller, site) = (task.context, &self.body_of(task.context).sites[index]);
        let arguments: Vec<Targets> = site.arguments.iter().map(|&node| self.value(caller, node)).collect();
        let (functions, is_unknown) = match site.callee {
            Callee::Direct(function) => (vec![function], false),
            Callee::Indirect(pointer, signature) => self.called_through(signature, self.get(caller, pointer)),
            Callee::Unknown => (Vec::new(), true),
        };
        if is_unknown {
            self.contexts[caller as usize].unknown_calls.insert(index);
            arguments.iter().for_each(|argument| self.leak(task, argument, LeakKind::Passed));
            site.results.clone().for_each(|result| self.put(caller, Node(result), SpaceSet::DATA.into()));
        }
        let previous = std::mem::take(&mut self.contexts[caller as usize].callees[index]);
        for function in functions {
            let current = previous.iter().copied().find(|&id| self.contexts[id as usize].body == function);
            let callee = self.enter(function, self.contexts[caller as usize].hypothesis, arguments.clone(), current);
            self.contexts[caller as usize].callees[index].push(callee);
            if self.contexts[callee as usize].callers.insert((caller, index)) {
                self.pass_results(callee, caller, index);
            }
        }
    }

    /// The definitions that a call through `pointer` may run, and whether it may run anything else.
    fn called_through(&self, signature: usize, pointer: &Targets) -> (Vec<BodyId>, bool) {
        let known = |(id, offsets): &(ObjectId, Offsets)| {
            let ObjectId::Function(index) = *id else { return None };
            (offsets.single() == Some(0) && self.system.bodies[index.0 as usize].signature == Some(signature))
                .then_some(index)
        };
        let functions: Vec<BodyId> = pointer.objects.iter().filter_map(known).collect();
        let is_unknown = pointer.spaces.contains(SpaceSet::UNKNOWN_MEMORY) || functions.len() < pointer.objects.len();
        (functions, is_unknown)
    }

    pub(super) fn give_back(&mut self, task: Task) {
        let callee = task.context;
        for at in 0..self.contexts[callee as usize].callers.len() {
            let (caller, site) = self.contexts[callee as usize].callers[at];
            self.pass_results(callee, caller, site);
        }
        if self.contexts[callee as usize].is_root {
            for result in self.body_of(callee).results.clone() {
                self.leak(task, &self.get(callee, Node(result)).clone(), LeakKind::Returned);
            }
        }
    }

    fn pass_results(&mut self, callee: u32, caller: u32, site: usize) {
        for (from, to) in self.body_of(callee).results.clone().zip(self.body_of(caller).sites[site].results.clone()) {
            self.put(caller, Node(to), self.get(callee, Node(from)).clone());
        }
    }
}
