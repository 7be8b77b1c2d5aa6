//! Counts what each kernel costs, in the assembly that the back end wrote. The report, the benchmark and the tests all
//! count here.
//!
//! A kernel is charged with every function that it names, directly or through other functions and initialisers.

mod amdgpu;
mod graph;
mod loops;
mod occupancy;
mod ptx;
mod ptxas;
#[cfg(test)]
mod tests;

use std::fmt;

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};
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
    /// Warps on one of NVIDIA's SMs, or waves on one of AMD's SIMDs.
    pub occupancy: Option<u64>,
    /// The most threads that a block can have.
    pub widest_launch: Option<u64>,
    pub spill_bytes: Option<u64>,
    #[serde(flatten)]
    pub in_loops: InLoops,
}

/// The accesses in a loop, or in a function that a loop calls.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct InLoops {
    pub generic_in_loops: u64,
    pub stack_in_loops: u64,
    /// Loads from anywhere but the stack and the parameters.
    pub loads_in_loops: u64,
}

/// Why some of a kernel's figures are only a lower bound.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Gap {
    /// The callee's symbol.
    Elsewhere(String),
    Recursion(String),
    DynamicStack,
    /// Whether a function that the kernel does not name has a generic access.
    IndirectCall(bool),
}

impl Gap {
    /// Each gap hides some stack.
    pub fn hides_accesses(&self) -> bool {
        matches!(self, Self::Elsewhere(_) | Self::IndirectCall(true))
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::names::demangle;
        match self {
            Self::Elsewhere(callee) => write!(out, "it calls {}, which no file in its link defines", demangle(callee)),
            Self::Recursion(function) => write!(out, "{} is recursive", demangle(function)),
            Self::DynamicStack => out.write_str("its stack has a size that is known only at run time"),
            Self::IndirectCall(_) => out.write_str("it calls through a pointer"),
        }
    }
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
    calls: u64,
}

/// A function or a variable, as a parser found it.
#[derive(Default)]
struct Symbol<'a> {
    counts: Counts,
    /// Left at zero where the assembly gives each kernel's whole stack.
    frame_bytes: u64,
    /// Words that may be the names of other symbols.
    mentions: Vec<Mention<'a>>,
    /// Not counting its callees'.
    in_loops: InLoops,
    is_exported: bool,
    has_dynamic_stack: bool,
    has_indirect_call: bool,
}

#[derive(Clone, Copy)]
struct Mention<'a> {
    name: &'a str,
    is_call: bool,
    in_loop: bool,
}

impl<'a> Symbol<'a> {
    fn mention(&mut self, names: impl Iterator<Item = &'a str>, is_call: bool) {
        self.mentions.extend(names.map(|name| Mention { name, is_call, in_loop: false }));
    }
}

#[derive(Default, Serialize)]
pub struct Kernel {
    #[serde(flatten)]
    pub cost: Cost,
    /// Those of AMDGPU's hidden arguments that a kernel can do without.
    optional_arguments: Vec<String>,
    /// The symbols that it is charged with, itself included, each with its own generic accesses.
    #[serde(serialize_with = "names")]
    pub reaches: Vec<(String, u64)>,
    #[serde(skip)]
    pub gaps: Vec<Gap>,
    /// Which of the linked files defines it.
    #[serde(skip)]
    pub file: usize,
}

fn names<S: serde::Serializer>(reaches: &[(String, u64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(reaches.iter().map(|function| &function.0))
}

pub type Kernels = IndexMap<String, Kernel>;

#[derive(Default)]
struct Parsed<'a> {
    symbols: IndexMap<&'a str, Symbol<'a>>,
    /// With the figures that the assembly states outright.
    kernels: Kernels,
    /// The names that another file must define, if this one does not.
    imports: IndexSet<&'a str>,
}

/// All that is counted in a module.
#[derive(Serialize)]
pub struct Module<'a> {
    kernels: Kernels,
    symbols: IndexMap<&'a str, Counts>,
    /// The sum of each function's frame in PTX, and of each kernel's stack on AMDGPU.
    stack_bytes: u64,
}

/// What `ptxas -v` said of each file, and what `nvlink -v` said of them all.
pub struct Logs<'a> {
    /// The processor that they assembled for.
    pub arch: &'a str,
    pub ptxas: Vec<String>,
    pub is_relocatable: bool,
    pub nvlink: Option<String>,
}

/// The kernels of files that are linked together.
pub fn read(gpu: Gpu, texts: &[String], logs: Option<&Logs>) -> Result<Kernels> {
    let files = texts.iter().map(|text| match gpu {
        Gpu::Nvptx => Ok(ptx::parse(text)),
        Gpu::Amdgpu => amdgpu::parse(text),
    });
    let mut files = files.collect::<Result<Vec<_>>>()?;
    match logs {
        Some(logs) => ptxas::refine(&mut files, logs),
        None => graph::charge_kernels(&mut files),
    }
}

/// The generic accesses in a piece of inline assembly.
pub fn generic_accesses(gpu: Gpu, text: &str) -> u64 {
    match gpu {
        Gpu::Nvptx => ptx::count_fragment(text),
        Gpu::Amdgpu => amdgpu::count_fragment(text),
    }
    .generic_accesses
}

/// Reads PTX, AMDGPU assembly, or what `llvm-objdump -d` prints for an AMDGPU object.
pub fn count(text: &str) -> Result<Module<'_>> {
    let has_directive = |name: &str| text.lines().any(|line| line.trim_start().starts_with(name));
    let mut parsed = if has_directive(".amdgcn_target ") {
        amdgpu::parse(text)?
    } else if has_directive(".target sm_") {
        ptx::parse(text)
    } else if text.contains("file format elf64-amdgpu") {
        amdgpu::parse_disassembly(text)
    } else {
        bail!("this is neither PTX nor AMDGPU assembly")
    };
    let frames = parsed.symbols.values().map(|symbol| symbol.frame_bytes);
    let stack_bytes = frames.chain(parsed.kernels.values().map(|kernel| kernel.cost.stack_bytes)).sum();
    let symbols = parsed.symbols.iter().map(|(&name, symbol)| (name, symbol.counts)).collect();
    Ok(Module { kernels: graph::charge_kernels(std::slice::from_mut(&mut parsed))?, symbols, stack_bytes })
}
