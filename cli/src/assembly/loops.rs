//! Finds the loops of one function, from its labels and branches.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Counts, InLoops, Symbol};

pub(super) struct Flow<'a> {
    blocks: Vec<Block<'a>>,
    /// Inline assembly may define one label many times.
    labels: HashMap<&'a str, Vec<usize>>,
}

#[derive(Default)]
struct Block<'a> {
    /// What the function held when the block began.
    counts: Counts,
    mentions: usize,
    targets: Vec<&'a str>,
    /// Whether the next block does not follow it.
    stops: bool,
}

impl Default for Flow<'_> {
    fn default() -> Self {
        Self { blocks: vec![Block::default()], labels: HashMap::new() }
    }
}

impl<'a> Flow<'a> {
    fn begin(&mut self, function: &Symbol) {
        self.blocks.push(Block { counts: function.counts, mentions: function.mentions.len(), ..Block::default() });
    }

    pub fn label(&mut self, name: &'a str, function: &Symbol) {
        self.labels.entry(name).or_default().push(self.blocks.len());
        self.begin(function);
    }

    pub fn branch(&mut self, targets: impl Iterator<Item = &'a str>, may_fall: bool, function: &Symbol) {
        let block = self.blocks.last_mut().expect("a function starts with a block");
        (block.targets, block.stops) = (targets.collect(), !may_fall);
        self.begin(function);
    }

    /// Records what lies in the function's loops, and says whether a call does.
    pub fn finish(mut self, function: &mut Symbol) -> bool {
        self.begin(function);
        let mut graph = DiGraph::<(), ()>::new();
        self.blocks.iter().for_each(|_| _ = graph.add_node(()));
        for (index, block) in self.blocks.iter().enumerate().take(self.blocks.len() - 1) {
            let nearest = |name: &&str| self.labels.get(name)?.iter().copied().min_by_key(|it| it.abs_diff(index));
            for next in block.targets.iter().filter_map(nearest).chain((!block.stops).then_some(index + 1)) {
                graph.add_edge(NodeIndex::new(index), NodeIndex::new(next), ());
            }
        }
        let cycles = kosaraju_scc(&graph).into_iter().filter(|it| it.len() > 1 || graph.contains_edge(it[0], it[0]));
        let mut has_call = false;
        for node in cycles.flatten() {
            let (start, end) = (&self.blocks[node.index()], &self.blocks[node.index() + 1]);
            function.in_loops.add(InLoops::between(&start.counts, &end.counts));
            function.mentions[start.mentions..end.mentions].iter_mut().for_each(|mention| mention.in_loop = true);
            has_call |= end.counts.calls > start.counts.calls;
        }
        has_call
    }
}

impl InLoops {
    pub(super) fn between(start: &Counts, end: &Counts) -> Self {
        Self {
            generic_in_loops: end.generic_accesses - start.generic_accesses,
            stack_in_loops: end.stack_accesses - start.stack_accesses,
            loads_in_loops: end.reads - start.reads,
        }
    }

    pub(super) fn add(&mut self, more: Self) {
        self.generic_in_loops += more.generic_in_loops;
        self.stack_in_loops += more.stack_in_loops;
        self.loads_in_loops += more.loads_in_loops;
    }
}
