//! Calling contexts. A function has one instance for each world and combination of spaces that it is called with.
//!
//! Which calls share an instance is only a matter of precision: an instance gets the arguments of all of them.

use smallvec::SmallVec;

use super::flows::{Callee, Node, Shape, Site};
use super::solver::{Solver, Task};
use super::targets::{Marks, ObjectId, Targets};
use super::{Cause, Escape, World};
use crate::OrderedSet;

pub struct Instance {
    /// The index of the program's definition.
    pub function: u32,
    pub world: World,
    pub nodes: Vec<Targets>,
    pub queued: Vec<bool>,
    /// For each call site, the instances that it calls.
    pub callees: Vec<SmallVec<[u32; 1]>>,
    /// The sites that may call code which we do not see.
    pub unknown_calls: OrderedSet<usize>,
    /// How it first let a shared, stack or parameter address out.
    pub leak: Option<Cause>,
    signature: Signature,
    callers: OrderedSet<(u32, usize)>,
    is_root: bool,
}

/// For each parameter, its spaces and those of the pointers in what it points to. Empty sets match any.
#[derive(Default)]
struct Signature(Vec<Marks>);

impl Signature {
    fn matches(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(ours, theirs)| ours == theirs || ours.is_empty() || theirs.is_empty())
    }

    fn fill_from(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).filter(|(ours, _)| ours.is_empty()).for_each(|(ours, theirs)| *ours = *theirs);
    }
}

impl Solver<'_> {
    /// The instance in which a kernel is launched, or a function is called by unknown code.
    pub(super) fn add_root(&mut self, function: u32, world: World) -> u32 {
        let is_launched = !self.program.definitions[function as usize].has_unknown_callers;
        let flows = &self.flows[function as usize];
        let mut arguments = Vec::new();
        for parameter in &flows.parameters {
            arguments.push(match flows.shape(*parameter) {
                _ if !is_launched => Marks::DATA.into(),
                _ if flows.copied_parameters.contains(parameter) => (Marks::CONSTANT | Marks::ANONYMOUS).into(),
                // OpenCL's `__local` arguments are parts of the dynamic shared memory.
                Shape::Specific(Marks::SHARED) => self.shared(None, world).blurred(),
                Shape::Specific(_) => Marks::ANONYMOUS.into(),
                _ => self.host.into(),
            });
        }
        let root = self.enter(function, world, arguments, None);
        self.instances[root as usize].is_root = true;
        self.enqueue(Task { instance: root, flow: flows.flows.len() as u32 - 1 });
        root
    }

    /// Passes arguments to the instance that suits them, which is `current` if it still does.
    fn enter(&mut self, function: u32, world: World, arguments: Vec<Targets>, current: Option<u32>) -> u32 {
        let flows = &self.flows[function as usize];
        let mut signature = Signature::default();
        for (argument, &parameter) in arguments.iter().zip(&flows.parameters) {
            let own = match flows.shape(parameter) {
                _ if flows.copied_parameters.contains(&parameter) => Marks::empty(),
                Shape::Pointer if argument.marks.contains(Marks::DATA) => argument.marks | world.outside(),
                Shape::Pointer => argument.marks,
                Shape::Word if !argument.marks.contains(Marks::DATA) => argument.marks,
                _ => Marks::empty(),
            };
            let held = argument.objects.iter().map(|entry| self.objects.held(entry.0)).collect();
            signature.0.extend([own, held].map(|marks| self.canonical(marks)));
        }

        let known = self.by_function.entry((function, world)).or_default();
        let suits = |id: &u32| self.instances[*id as usize].signature.matches(&signature);
        let id = match current.filter(suits).or_else(|| known.iter().copied().find(suits)) {
            Some(id) => id,
            // Some instances will prove equal or fall out of use, so allow more of them than copies.
            None if known.len() > 2 * self.context.options.max_clones + 1 => {
                self.over_budget.insert(function);
                known[known.len() - 1]
            }
            None => {
                let id = self.instances.len() as u32;
                known.push(id);
                self.instances.push(Instance {
                    function,
                    world,
                    nodes: vec![Targets::default(); flows.shapes.len()],
                    queued: vec![false; flows.flows.len()],
                    callees: vec![SmallVec::new(); flows.sites.len()],
                    unknown_calls: OrderedSet::default(),
                    leak: None,
                    signature: Signature(signature.0.clone()),
                    callers: OrderedSet::default(),
                    is_root: false,
                });
                self.start(id);
                id
            }
        };
        self.instances[id as usize].signature.fill_from(&signature);
        arguments
            .into_iter()
            .zip(&flows.parameters)
            .for_each(|(argument, &parameter)| self.put(id, parameter, argument));
        id
    }

    /// All mixtures of spaces are equally useless.
    fn canonical(&self, marks: Marks) -> Marks {
        let spaces = marks & Marks::SPACES;
        if spaces.is_empty() { spaces } else { Marks::of(spaces.sole_memory(self.program.gpu)) }
    }

    pub(super) fn call(&mut self, task: Task, index: usize) {
        let (caller, definitions) = (task.instance, &self.program.definitions);
        let site = &self.flows_of(caller).sites[index];
        let arguments: Vec<Targets> = site.arguments.iter().map(|&node| self.value(caller, node)).collect();
        let (functions, is_unknown) = match site.callee {
            Callee::Direct(function) => {
                (definitions.get_index_of(&function).map(|at| at as u32).into_iter().collect(), false)
            }
            Callee::Indirect(pointer) => self.called_through(site, self.get(caller, pointer)),
            Callee::Unknown => (Vec::new(), true),
        };
        if is_unknown {
            self.instances[caller as usize].unknown_calls.insert(index);
            arguments.iter().for_each(|argument| self.leak(task, argument, Escape::Passed));
            site.results.clone().for_each(|result| self.put(caller, Node(result), Marks::DATA.into()));
        }
        let previous = std::mem::take(&mut self.instances[caller as usize].callees[index]);
        for function in functions {
            let current = previous.iter().copied().find(|&id| self.instances[id as usize].function == function);
            let callee = self.enter(function, self.instances[caller as usize].world, arguments.clone(), current);
            self.instances[caller as usize].callees[index].push(callee);
            if self.instances[callee as usize].callers.insert((caller, index)) {
                self.pass_results(callee, caller, index);
            }
        }
    }

    /// The definitions that a call through `pointer` may run, and whether it may run anything else.
    fn called_through(&self, site: &Site, pointer: &Targets) -> (Vec<u32>, bool) {
        let known = |(id, offsets): &(ObjectId, _)| {
            let ObjectId::Function(index) = *id else { return None };
            let (&function, _) = self.program.definitions.get_index(index as usize)?;
            let is_entry = crate::analysis::offsets::Offsets::single(offsets) == Some(0);
            (is_entry && site.call.fits(function) && self.program.is_seen(function)).then_some(index)
        };
        let functions: Vec<u32> = pointer.objects.iter().filter_map(known).collect();
        let is_unknown = pointer.marks.contains(Marks::ANONYMOUS) || functions.len() < pointer.objects.len();
        (functions, is_unknown)
    }

    pub(super) fn give_back(&mut self, task: Task) {
        let callee = task.instance;
        for at in 0..self.instances[callee as usize].callers.len() {
            let (caller, site) = self.instances[callee as usize].callers[at];
            self.pass_results(callee, caller, site);
        }
        if self.instances[callee as usize].is_root {
            for result in self.flows_of(callee).results.clone() {
                self.leak(task, &self.get(callee, Node(result)).clone(), Escape::Passed);
            }
        }
    }

    fn pass_results(&mut self, callee: u32, caller: u32, site: usize) {
        for (from, to) in self.flows_of(callee).results.clone().zip(self.flows_of(caller).sites[site].results.clone()) {
            self.put(caller, Node(to), self.get(callee, Node(from)).clone());
        }
    }
}
