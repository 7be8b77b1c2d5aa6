//! Counts what each kernel costs, in the assembly that the back end wrote.
//!
//! A kernel is charged with every function that it names, directly or through other functions and initialisers.

mod amdgpu;
mod ptx;
pub mod ptxas;

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Gpu {
    Nvptx,
    Amdgpu,
}

impl Gpu {
    pub fn of_triple(triple: &str) -> Option<Self> {
        match triple.split('-').next()? {
            "nvptx" | "nvptx64" => Some(Self::Nvptx),
            "amdgcn" => Some(Self::Amdgpu),
            _ => None,
        }
    }

    /// The vendor of a processor such as `sm_90` or `gfx942`.
    pub fn of_arch(arch: &str) -> Option<Self> {
        [Self::Nvptx, Self::Amdgpu]
            .into_iter()
            .zip(["sm_", "gfx"])
            .find(|(_, start)| arch.starts_with(start))
            .map(|(gpu, _)| gpu)
    }

    pub fn triple(self) -> &'static str {
        match self {
            Self::Nvptx => "nvptx64-nvidia-cuda",
            Self::Amdgpu => "amdgcn-amd-amdhsa",
        }
    }

    pub fn default_arch(self) -> &'static str {
        match self {
            Self::Nvptx => "sm_90",
            Self::Amdgpu => "gfx942",
        }
    }
}

/// One kernel's figures. What the target lacks, or the toolchain cannot tell, is `None`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct Cost {
    pub generic_accesses: u64,
    pub stack_bytes: u64,
    pub hidden_arguments: Option<u64>,
    pub registers: Option<u64>,
}

/// A function or a variable, as a parser found it.
#[derive(Default)]
struct Symbol<'a> {
    generic_accesses: u64,
    /// Left at zero where the assembly gives each kernel's whole stack.
    frame_bytes: u64,
    /// Words that may be the names of other symbols.
    mentions: Vec<&'a str>,
}

#[derive(Default)]
struct Parsed<'a> {
    symbols: IndexMap<&'a str, Symbol<'a>>,
    /// With the figures that the assembly states outright.
    kernels: IndexMap<String, Cost>,
}

pub struct Assembly {
    pub kernels: IndexMap<String, Cost>,
    /// Each function that a kernel can reach.
    pub reached: IndexMap<String, Reached>,
}

#[derive(Clone, Copy, Default)]
pub struct Reached {
    /// Not counting its callees'.
    pub generic_accesses: u64,
    /// Whether a kernel that reaches it has a stack.
    pub has_stack: bool,
}

pub fn read(gpu: Gpu, text: &str) -> anyhow::Result<Assembly> {
    let Parsed { symbols, mut kernels } = match gpu {
        Gpu::Nvptx => ptx::parse(text),
        Gpu::Amdgpu => amdgpu::parse(text)?,
    };
    let graph = mention_graph(&symbols);
    let stacks = deepest_stacks(&graph);
    let mut reached = IndexMap::<_, Reached>::new();
    for (name, cost) in &mut kernels {
        let Some(start) = symbols.get_index_of(name.as_str()) else { anyhow::bail!("the kernel {name} has no code") };
        cost.stack_bytes += stacks[start];
        for node in Dfs::new(&graph, NodeIndex::new(start)).iter(&graph) {
            let (name, symbol) = graph[node];
            cost.generic_accesses += symbol.generic_accesses;
            let function = reached.entry(name.to_owned()).or_default();
            function.generic_accesses = symbol.generic_accesses;
            function.has_stack |= cost.stack_bytes > 0;
        }
    }
    Ok(Assembly { kernels, reached })
}

type Graph<'a> = DiGraph<(&'a str, &'a Symbol<'a>), ()>;

/// The nodes are numbered like the symbols.
fn mention_graph<'a>(symbols: &'a IndexMap<&str, Symbol>) -> Graph<'a> {
    let mut graph = Graph::new();
    for (name, symbol) in symbols {
        graph.add_node((name, symbol));
    }
    for (from, symbol) in symbols.values().enumerate() {
        for to in symbol.mentions.iter().filter_map(|word| symbols.get_index_of(word)) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    graph
}

/// The frames along each symbol's deepest chain of calls. A recursive cycle counts once.
fn deepest_stacks(graph: &Graph) -> Vec<u64> {
    let mut stacks = vec![0; graph.node_count()];
    // Callees come first.
    for cycle in kosaraju_scc(graph) {
        let frames: u64 = cycle.iter().map(|&node| graph[node].1.frame_bytes).sum();
        let callees = cycle.iter().flat_map(|&node| graph.neighbors(node)).map(|callee| stacks[callee.index()]).max();
        for node in cycle {
            stacks[node.index()] = frames + callees.unwrap_or(0);
        }
    }
    stacks
}
