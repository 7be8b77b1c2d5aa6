//! Decides which contexts of a function share one body.
//!
//! A body may assume only what holds in all of its contexts, and each of its calls has one callee. So any grouping is
//! right if, whenever two contexts share a body, so do the contexts that they call at each site.

use petgraph::unionfind::UnionFind;

use super::remarks::{Explanation, describe};
use crate::analysis::points_to::{Cause, Solution, SpaceSet};
use crate::analysis::{CallGraph, can_copy};
use crate::cost::growth::Growth;
use crate::gpu::GpuRef;
use crate::host::Context;
use crate::ir::{Call, Function, Value};
use crate::{OrderedMap, OrderedSet, Set};

/// Recursive contexts are compared this many pairs deep.
const MAX_COMPARED: usize = 256;

/// One body that a function needs, in terms of the original's values.
pub struct Version {
    pub original: Function,
    pub is_copy: bool,
    pub may_change: bool,
    /// It is launched, or called by unknown code, so it must keep its type.
    pub is_root: bool,
    /// It may run on behalf of another module.
    pub is_exported: bool,
    /// What all its contexts agree on of each generic pointer.
    pub pointers: Vec<(Value, SpaceSet)>,
    /// Each direct call, with the position of the version that it goes to.
    pub callees: Vec<(Call, usize)>,
    /// The function has fewer versions than would have helped, or a budget made it less well known.
    pub is_over_budget: bool,
    /// Why addresses from unknown memory are not global, if anyone reads remarks.
    pub cause: Option<Explanation>,
}

/// The versions of each function that can run, callees first.
pub fn plan(context: &Context, gpu: GpuRef, solution: &Solution) -> Vec<Version> {
    let all = &solution.contexts;
    let mut contexts: OrderedMap<Function, Vec<usize>> = OrderedMap::default();
    all.iter().enumerate().for_each(|(id, it)| contexts.entry(it.function).or_default().push(id));
    let calls = all.iter().flat_map(|it| it.callees()).map(|(call, callee)| (call, all[callee].function));
    let order = CallGraph::with_calls(contexts.keys().copied().collect(), calls).callees_first();
    let mut grouping = Grouping { solution, gpu, classes: UnionFind::new(all.len()), distinct: Set::default() };
    order.iter().for_each(|function| grouping.merge_equal(&contexts[function]));

    let (mut growth, mut over_budget) = (Growth::default(), solution.over_budget.clone());
    // Callers first: merging their bodies can only leave their callees with fewer.
    for &function in order.iter().rev() {
        let bodies = grouping.bodies(&contexts[&function]);
        let is_copyable = bodies.len() > 1 && can_copy(function);
        for body in &bodies[1..] {
            let fits = is_copyable && growth.charge(context, &[(function, Some(function))]);
            over_budget.extend((is_copyable && !fits).then_some(function));
            if !fits || !context.permits("ClonedFunction", function) {
                grouping.merge(bodies[0][0], body[0]);
            }
        }
    }
    for &function in &solution.coarse {
        context.missed("OverBudget", function, || "max-offsets limits what is known of this function".into());
    }

    let bodies =
        Vec::from_iter(order.iter().flat_map(|function| grouping.bodies(&contexts[function]).into_iter().enumerate()));
    let mut position = vec![0; all.len()];
    bodies.iter().enumerate().for_each(|(index, (_, ids))| ids.iter().for_each(|&id| position[id] = index));
    let version = |(rank, ids): &(usize, Vec<usize>)| {
        let (first, each) = (&all[ids[0]], || ids.iter().map(|&id| &all[id]));
        let mut pointers: Vec<(Value, SpaceSet)> = first.pointers().collect();
        each()
            .skip(1)
            .for_each(|it| pointers.iter_mut().zip(it.pointers()).for_each(|(joined, more)| joined.1 |= more.1));
        Version {
            original: first.function,
            is_copy: *rank > 0,
            may_change: first.may_change(),
            is_root: each().any(|it| it.is_root),
            is_exported: each().any(|it| matches!(it.cause, Some(Cause::UnknownCaller(root)) if !root.is_local())),
            pointers,
            callees: first.callees().map(|(call, callee)| (call, position[callee])).collect(),
            is_over_budget: over_budget.contains(&first.function),
            cause: each().find_map(|it| it.cause).filter(|_| context.wants_remarks()).map(describe),
        }
    };
    bodies.iter().map(version).collect()
}

struct Grouping<'a> {
    solution: &'a Solution,
    gpu: GpuRef,
    classes: UnionFind<usize>,
    /// The functions whose contexts have been compared, so that those in different classes differ.
    distinct: Set<Function>,
}

impl Grouping<'_> {
    /// Groups the contexts of one function, once its callees outside its own cycle have been.
    fn merge_equal(&mut self, ids: &[usize]) {
        for (position, &id) in ids.iter().enumerate() {
            if let Some(&equal) = ids[..position].iter().find(|&&earlier| self.are_equal(earlier, id)) {
                self.merge(equal, id);
            }
        }
        self.distinct.insert(self.solution.contexts[ids[0]].function);
    }

    /// Whether two contexts, and those that they call, would narrow the same accesses to the same spaces.
    fn are_equal(&self, first: usize, second: usize) -> bool {
        let mut pairs: OrderedSet<(usize, usize)> = [(first, second)].into_iter().collect();
        for next in 0..MAX_COMPARED {
            let Some(&(a, b)) = pairs.get_index(next) else { return true };
            let verdicts = |id: usize| {
                self.solution.contexts[id].addresses().map(|spaces| spaces.sole_memory(self.gpu.features()))
            };
            if self.distinct.contains(&self.solution.contexts[a].function) || !verdicts(a).eq(verdicts(b)) {
                return false;
            }
            pairs.extend(self.callee_pairs(a, b).filter(|&(a, b)| !self.classes.equiv(a, b)));
        }
        false
    }

    fn callee_pairs(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, usize)> + use<'_> {
        self.solution.contexts[a].callees().zip(self.solution.contexts[b].callees()).map(|(a, b)| (a.1, b.1))
    }

    fn merge(&mut self, first: usize, second: usize) {
        let mut work = vec![(first, second)];
        while let Some((a, b)) = work.pop() {
            if self.classes.union(a, b) {
                work.extend(self.callee_pairs(a, b));
            }
        }
    }

    /// The classes of a function's contexts. First is the root's, or else the one that narrows least, into which those
    /// past the budget are merged; the rest follow from the most useful.
    fn bodies(&self, ids: &[usize]) -> Vec<Vec<usize>> {
        let mut classes: OrderedMap<usize, Vec<usize>> = OrderedMap::default();
        ids.iter().for_each(|&id| classes.entry(self.classes.find(id)).or_default().push(id));
        let mut bodies: Vec<_> = classes.into_values().collect();
        if bodies.len() > 1 {
            let contexts = &self.solution.contexts;
            let narrowed = |id: usize| {
                contexts[id].addresses().filter_map(|spaces| spaces.sole_memory(self.gpu.features())).count()
            };
            bodies.sort_by_cached_key(|body| (body.iter().all(|&id| !contexts[id].is_root), narrowed(body[0])));
            bodies[1..].reverse();
        }
        bodies
    }
}
