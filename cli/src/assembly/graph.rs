//! Charges each kernel with what it reaches, across the files of a link.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, Walker};

use super::{Counts, Gap, InLoops, Kernel, Kernels, Mention, Parsed, Symbol};

struct Node<'a> {
    name: &'a str,
    symbol: &'a Symbol<'a>,
    /// The callees that no file defines.
    missing: Vec<&'a str>,
}

type Graph<'a> = DiGraph<Node<'a>, Mention<'a>>;

/// Takes the kernels out of the files. Of a template's instance in several, the first counts.
pub(super) fn charge_kernels(files: &mut [Parsed]) -> Result<Kernels> {
    let mut kernels = Kernels::new();
    for (file, parsed) in files.iter_mut().enumerate() {
        for (name, kernel) in std::mem::take(&mut parsed.kernels) {
            kernels.entry(name).or_insert(Kernel { file, ..kernel });
        }
    }
    let (graph, starts) = mention_graph(files);
    let (stacks, recursive) = (deepest_stacks(&graph), recursive(&graph));
    let is_callable = |node: &&Node| !kernels.contains_key(node.name) && node.symbol.counts.generic_accesses > 0;
    let generic_functions = graph.node_weights().filter(is_callable).count();
    for (name, kernel) in &mut kernels {
        let index = files[kernel.file].symbols.get_index_of(name.as_str());
        let start = starts[kernel.file] + index.with_context(|| format!("the kernel {name} has no code"))?;
        kernel.cost.stack_bytes += stacks[start];
        let reached: Vec<_> = Dfs::new(&graph, NodeIndex::new(start)).iter(&graph).collect();
        add_counts(kernel, &graph, &reached);
        let generic_callees = kernel.reaches[1..].iter().filter(|function| function.1 > 0).count();
        kernel.gaps = gaps(&graph, &reached, &recursive, generic_callees < generic_functions);
    }
    Ok(kernels)
}

fn add_counts(kernel: &mut Kernel, graph: &Graph, reached: &[NodeIndex]) {
    let calls = reached.iter().flat_map(|&node| graph.edges(node)).filter(|edge| edge.weight().in_loop);
    let mut walk = Dfs::empty(graph);
    walk.stack.extend(calls.map(|edge| edge.target()));
    let looped: HashSet<_> = walk.iter(graph).collect();
    let cost = &mut kernel.cost;
    for node in reached {
        let Node { name, symbol, .. } = graph[*node];
        cost.generic_accesses += symbol.counts.generic_accesses;
        cost.spill_bytes = cost.spill_bytes.map(|bytes| bytes + symbol.counts.spill_bytes);
        let whole = InLoops::between(&Counts::default(), &symbol.counts);
        cost.in_loops.add(if looped.contains(node) { whole } else { symbol.in_loops });
        kernel.reaches.push((name.to_owned(), symbol.counts.generic_accesses));
    }
}

fn gaps(graph: &Graph, reached: &[NodeIndex], recursive: &HashSet<NodeIndex>, may_miss_accesses: bool) -> Vec<Gap> {
    let mut gaps = BTreeSet::new();
    for index in reached {
        let node = &graph[*index];
        gaps.extend(node.missing.iter().map(|&callee| Gap::Elsewhere(callee.to_owned())));
        gaps.extend(recursive.contains(index).then(|| Gap::Recursion(node.name.to_owned())));
        // AMDGPU takes a callee in another file for an indirect one.
        let is_indirect = node.symbol.has_indirect_call && node.missing.is_empty();
        gaps.extend(is_indirect.then_some(Gap::IndirectCall(may_miss_accesses)));
    }
    // It also says of each of those that the stack is dynamic.
    if gaps.is_empty() && reached.iter().any(|&node| graph[node].symbol.has_dynamic_stack) {
        gaps.insert(Gap::DynamicStack);
    }
    gaps.into_iter().collect()
}

/// The nodes are numbered like the symbols, and each file's start at the given number.
fn mention_graph<'a>(files: &'a [Parsed]) -> (Graph<'a>, Vec<usize>) {
    let (mut graph, mut starts, mut exported) = (Graph::new(), Vec::new(), HashMap::new());
    for file in files {
        starts.push(graph.node_count());
        for (&name, symbol) in &file.symbols {
            let node = graph.add_node(Node { name, symbol, missing: Vec::new() });
            if symbol.is_exported {
                exported.entry(name).or_insert(node);
            }
        }
    }
    for (file, start) in files.iter().zip(&starts) {
        for (index, symbol) in file.symbols.values().enumerate() {
            let from = NodeIndex::new(start + index);
            for &mention in &symbol.mentions {
                let own = file.symbols.get_index_of(mention.name).map(|index| NodeIndex::new(start + index));
                match own.or_else(|| exported.get(mention.name).copied()) {
                    Some(to) => _ = graph.add_edge(from, to, mention),
                    None => graph[from].missing.extend(file.imports.get(mention.name)),
                }
            }
        }
    }
    (graph, starts)
}

/// One function of each cycle of direct calls.
fn recursive(graph: &Graph) -> HashSet<NodeIndex> {
    let calls =
        EdgeFiltered::from_fn(graph, |edge| edge.weight().is_call && graph[edge.source()].symbol.counts.calls > 0);
    let calls_itself = |node| graph.edges_connecting(node, node).any(|edge| edge.weight().is_call);
    kosaraju_scc(&calls).into_iter().filter(|it| it.len() > 1 || calls_itself(it[0])).map(|it| it[0]).collect()
}

/// The frames along each symbol's deepest chain of calls. A recursive cycle counts once.
fn deepest_stacks(graph: &Graph) -> Vec<u64> {
    let mut stacks = vec![0; graph.node_count()];
    // Callees come first.
    for cycle in kosaraju_scc(graph) {
        let frames: u64 = cycle.iter().map(|&node| graph[node].symbol.frame_bytes).sum();
        let callees = cycle.iter().flat_map(|&node| graph.neighbors(node)).map(|callee| stacks[callee.index()]).max();
        for node in cycle {
            stacks[node.index()] = frames + callees.unwrap_or(0);
        }
    }
    stacks
}
