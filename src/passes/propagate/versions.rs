//! Decides which instances of a function share one body.
//!
//! A body may assume only what holds in all of its instances, and each of its calls has one callee. So any grouping is
//! right if, whenever two instances share a body, so do the instances that they call at each site.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::unionfind::UnionFind;

use crate::analysis::copyable::can_copy;
use crate::analysis::points_to::{Called, Solution};
use crate::host::Context;
use crate::ir::Function;
use crate::rewrite::specialise::{cost_of_copy, growth_allowance};
use crate::target::Gpu;
use crate::{OrderedMap, OrderedSet};

/// Recursive instances are compared this many pairs deep.
const MAX_COMPARED: usize = 256;

/// The bodies that one function needs. The first is the original.
pub struct Versions {
    pub function: Function,
    /// The instances of each.
    pub bodies: Vec<Vec<usize>>,
    /// It has fewer bodies than would have helped.
    pub is_over_budget: bool,
}

/// The versions of each function that can run, callees first.
pub fn plan(context: &Context, gpu: Gpu, solution: &Solution) -> Vec<Versions> {
    let mut instances: OrderedMap<Function, Vec<usize>> = OrderedMap::default();
    for (id, instance) in solution.instances.iter().enumerate() {
        instances.entry(instance.function).or_default().push(id);
    }
    let mut calls = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = instances.keys().map(|_| calls.add_node(())).collect();
    let node = |id: usize| nodes[instances.get_index_of(&solution.instances[id].function).expect("listed above")];
    for id in 0..solution.instances.len() {
        direct_callees(solution, id).flatten().for_each(|callee| _ = calls.add_edge(node(id), node(callee), ()));
    }
    let order: Vec<usize> = kosaraju_scc(&calls).into_iter().flatten().map(|node| node.index()).collect();

    let mut grouping =
        Grouping { solution, gpu, classes: UnionFind::new(solution.instances.len()), distinct: OrderedSet::default() };
    order.iter().for_each(|&index| grouping.merge_equal(&instances[index]));

    let size = |ids: &Vec<usize>| solution.instances[ids[0]].instructions();
    let mut allowance = growth_allowance(context, instances.values().map(size).sum());
    let mut is_over_budget = vec![false; instances.len()];
    // Callers first: merging their bodies can only leave their callees with fewer.
    for &index in order.iter().rev() {
        let (&function, ids) = instances.get_index(index).expect("in range");
        let bodies = grouping.bodies(ids);
        let is_copyable = bodies.len() > 1 && can_copy(function);
        for (copies, body) in bodies.iter().skip(1).enumerate() {
            let cost = cost_of_copy(function, copies == 0);
            let fits = copies < context.options.max_clones && cost <= allowance;
            is_over_budget[index] |= is_copyable && !fits;
            if is_copyable && fits && context.permits("ClonedFunction", function) {
                allowance -= cost;
            } else {
                grouping.merge(bodies[0][0], body[0]);
            }
        }
    }
    let versions = |index: usize| {
        let (&function, ids) = instances.get_index(index).expect("in range");
        Versions { function, bodies: grouping.bodies(ids), is_over_budget: is_over_budget[index] }
    };
    order.into_iter().map(versions).collect()
}

fn direct_callees(solution: &Solution, id: usize) -> impl Iterator<Item = Option<usize>> {
    solution.instances[id]
        .called
        .iter()
        .map(|called| if let Called::Direct(callee) = *called { Some(callee) } else { None })
}

struct Grouping<'a> {
    solution: &'a Solution,
    gpu: Gpu,
    classes: UnionFind<usize>,
    /// The functions whose instances have been compared, so that those in different classes differ.
    distinct: OrderedSet<Function>,
}

impl Grouping<'_> {
    /// Groups the instances of one function, once its callees outside its own cycle have been.
    fn merge_equal(&mut self, ids: &[usize]) {
        for (position, &id) in ids.iter().enumerate() {
            if let Some(&equal) = ids[..position].iter().find(|&&earlier| self.are_equal(earlier, id)) {
                self.merge(equal, id);
            }
        }
        self.distinct.insert(self.solution.instances[ids[0]].function);
    }

    /// Whether two instances, and those that they call, would narrow the same accesses to the same spaces.
    fn are_equal(&self, first: usize, second: usize) -> bool {
        let mut pairs: OrderedSet<(usize, usize)> = [(first, second)].into_iter().collect();
        for next in 0..MAX_COMPARED {
            let Some(&(a, b)) = pairs.get_index(next) else { return true };
            let verdicts = |id: usize| self.solution.instances[id].addresses().map(|marks| marks.sole_memory(self.gpu));
            if self.distinct.contains(&self.solution.instances[a].function) || !verdicts(a).eq(verdicts(b)) {
                return false;
            }
            pairs.extend(self.callee_pairs(a, b).filter(|&(a, b)| !self.classes.equiv(a, b)));
        }
        false
    }

    fn callee_pairs(&self, a: usize, b: usize) -> impl Iterator<Item = (usize, usize)> + use<'_> {
        direct_callees(self.solution, a).zip(direct_callees(self.solution, b)).filter_map(|(a, b)| a.zip(b))
    }

    fn merge(&mut self, first: usize, second: usize) {
        let mut work = vec![(first, second)];
        while let Some((a, b)) = work.pop() {
            if self.classes.union(a, b) {
                work.extend(self.callee_pairs(a, b));
            }
        }
    }

    /// The classes of a function's instances. First is the root's, or else the one that narrows least, into which those
    /// past the budget are merged; the rest follow from the most useful.
    fn bodies(&self, ids: &[usize]) -> Vec<Vec<usize>> {
        let mut classes: OrderedMap<usize, Vec<usize>> = OrderedMap::default();
        ids.iter().for_each(|&id| classes.entry(self.classes.find(id)).or_default().push(id));
        let mut bodies: Vec<_> = classes.into_values().collect();
        if bodies.len() > 1 {
            let instances = &self.solution.instances;
            let narrowed =
                |id: usize| instances[id].addresses().filter_map(|marks| marks.sole_memory(self.gpu)).count();
            bodies.sort_by_cached_key(|body| (body.iter().all(|&id| !instances[id].is_root), narrowed(body[0])));
            bodies[1..].reverse();
        }
        bodies
    }
}
