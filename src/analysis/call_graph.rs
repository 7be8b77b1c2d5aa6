//! The one call graph. It holds direct calls between definitions, and is outdated by any edit of those.

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use crate::ir::{Call, Function, Module};
use crate::{OrderedMap, OrderedSet, reach};

/// Functions, each with the seed that led to it.
pub type Reached = OrderedMap<Function, Function>;
type Filter<'a> = &'a dyn Fn(Call) -> bool;

pub struct CallGraph {
    functions: OrderedSet<Function>,
    graph: DiGraph<(), Call>,
}

impl CallGraph {
    /// This walks the functions' uses, and not their bodies.
    pub fn of(module: Module) -> Self {
        let calls = module.definitions().flat_map(|callee| callee.call_sites().map(move |call| (call, callee)));
        Self::with_calls(module.definitions().collect(), calls)
    }

    /// The graph of only these calls, each with its callee.
    pub fn with_calls(functions: OrderedSet<Function>, calls: impl Iterator<Item = (Call, Function)>) -> Self {
        let mut graph = DiGraph::new();
        functions.iter().for_each(|_| _ = graph.add_node(()));
        let node = |function| NodeIndex::new(functions.get_index_of(&function).expect("a listed function"));
        calls.for_each(|(call, callee)| _ = graph.add_edge(node(call.function()), node(callee), call));
        Self { functions, graph }
    }

    /// The seeds, and all that reach one by calls which `follows` accepts.
    pub fn reaching(&self, seeds: impl IntoIterator<Item = Function>, follows: Filter) -> Reached {
        self.spread(seeds, Incoming, follows)
    }

    /// The function and all that reach it, nearest first. The walk goes only as far as it is asked to.
    pub fn callers(&self, function: Function) -> impl Iterator<Item = Function> {
        let start = self.functions.get_index_of(&function).map(NodeIndex::new);
        reach(start, |node| self.graph.neighbors_directed(node, Incoming)).map(|node| self.functions[node.index()])
    }

    /// The same as [`Self::reaching`], for all that a seed reaches.
    pub fn reached_from(&self, seeds: impl IntoIterator<Item = Function>, follows: Filter) -> Reached {
        self.spread(seeds, Outgoing, follows)
    }

    fn spread(&self, seeds: impl IntoIterator<Item = Function>, way: Direction, follows: Filter) -> Reached {
        let mut found: Reached = seeds.into_iter().map(|seed| (seed, seed)).collect();
        for next in 0.. {
            let Some((function, &seed)) = found.get_index(next) else { break };
            let node = self.functions.get_index_of(function).map(NodeIndex::new);
            for edge in
                node.into_iter().flat_map(|it| self.graph.edges_directed(it, way)).filter(|it| follows(*it.weight()))
            {
                let other = if way == Incoming { edge.source() } else { edge.target() };
                found.entry(self.functions[other.index()]).or_insert(seed);
            }
        }
        found
    }

    /// The functions, each after its callees outside its own cycle.
    pub fn callees_first(&self) -> Vec<Function> {
        kosaraju_scc(&self.graph).into_iter().flatten().map(|node| self.functions[node.index()]).collect()
    }
}
