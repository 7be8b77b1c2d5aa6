//! Counts what each kernel costs, in the assembly that the back end wrote. The report, the benchmark and the tests all
//! count here.
//!
//! A kernel is charged with every function that it names, directly or through other functions and initialisers.

mod amdgpu;
mod ptx;
pub mod ptxas;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, bail};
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

/// What one function or variable holds, without its callees. What a target lacks is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct Counts {
    generic_accesses: u64,
    stack_accesses: u64,
    /// Loads from anywhere but the stack and the parameters.
    reads: u64,
    /// Stores and atomics, likewise.
    writes: u64,
    /// PTX loads through the cache for data that does not change.
    read_only_loads: u64,
    /// PTX accesses of constant memory.
    constant_accesses: u64,
    /// PTX casts of a constant address to a generic one.
    constant_casts: u64,
    /// Shared addresses in a PTX initialiser, which `ptxas` refuses.
    static_casts: u64,
    /// Of AMDGPU only: for PTX, `ptxas` chooses the instructions and the spills.
    instructions: u64,
    spill_bytes: u64,
}

/// A function or a variable, as a parser found it.
#[derive(Default)]
struct Symbol<'a> {
    counts: Counts,
    /// Left at zero where the assembly gives each kernel's whole stack.
    frame_bytes: u64,
    /// Words that may be the names of other symbols.
    mentions: Vec<&'a str>,
}

#[derive(Default, Serialize)]
struct Kernel<'a> {
    #[serde(flatten)]
    cost: Cost,
    /// Those of AMDGPU's hidden arguments that a kernel can do without.
    optional_arguments: Vec<String>,
    /// The symbols that it is charged with, itself included.
    reaches: Vec<&'a str>,
}

#[derive(Default)]
struct Parsed<'a> {
    symbols: IndexMap<&'a str, Symbol<'a>>,
    /// With the figures that the assembly states outright.
    kernels: IndexMap<String, Kernel<'a>>,
}

/// All that is counted in a module.
#[derive(Serialize)]
pub struct Module<'a> {
    kernels: IndexMap<String, Kernel<'a>>,
    symbols: IndexMap<&'a str, Counts>,
    /// The sum of each function's frame in PTX, and of each kernel's stack on AMDGPU.
    stack_bytes: u64,
}

/// What a report needs of a module.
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

pub fn read(gpu: Gpu, text: &str) -> Result<Assembly> {
    let Module { kernels, symbols, .. } = charge_kernels(match gpu {
        Gpu::Nvptx => ptx::parse(text),
        Gpu::Amdgpu => amdgpu::parse(text)?,
    })?;
    let mut reached = IndexMap::<_, Reached>::new();
    for kernel in kernels.values() {
        for &name in &kernel.reaches {
            let function = reached.entry(name.to_owned()).or_default();
            function.generic_accesses = symbols[name].generic_accesses;
            function.has_stack |= kernel.cost.stack_bytes > 0;
        }
    }
    Ok(Assembly { kernels: kernels.into_iter().map(|(name, kernel)| (name, kernel.cost)).collect(), reached })
}

/// Reads PTX, AMDGPU assembly, or what `llvm-objdump -d` prints for an AMDGPU object.
pub fn count(text: &str) -> Result<Module<'_>> {
    let has_directive = |name: &str| text.lines().any(|line| line.trim_start().starts_with(name));
    charge_kernels(if has_directive(".amdgcn_target ") {
        amdgpu::parse(text)?
    } else if has_directive(".target sm_") {
        ptx::parse(text)
    } else if text.contains("file format elf64-amdgpu") {
        amdgpu::parse_disassembly(text)
    } else {
        bail!("this is neither PTX nor AMDGPU assembly")
    })
}

fn charge_kernels(Parsed { symbols, mut kernels }: Parsed) -> Result<Module> {
    let graph = mention_graph(&symbols);
    let stacks = deepest_stacks(&graph);
    let mut stack_bytes = symbols.values().map(|symbol| symbol.frame_bytes).sum();
    for (name, kernel) in &mut kernels {
        let start = symbols.get_index_of(name.as_str()).with_context(|| format!("the kernel {name} has no code"))?;
        stack_bytes += kernel.cost.stack_bytes;
        kernel.cost.stack_bytes += stacks[start];
        for node in Dfs::new(&graph, NodeIndex::new(start)).iter(&graph) {
            let (name, symbol) = graph[node];
            kernel.cost.generic_accesses += symbol.counts.generic_accesses;
            kernel.reaches.push(name);
        }
    }
    let symbols = symbols.iter().map(|(&name, symbol)| (name, symbol.counts)).collect();
    Ok(Module { kernels, symbols, stack_bytes })
}

type Graph<'a, 'text> = DiGraph<(&'text str, &'a Symbol<'text>), ()>;

/// The nodes are numbered like the symbols.
fn mention_graph<'a, 'text>(symbols: &'a IndexMap<&'text str, Symbol<'text>>) -> Graph<'a, 'text> {
    let mut graph = Graph::new();
    for (&name, symbol) in symbols {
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
