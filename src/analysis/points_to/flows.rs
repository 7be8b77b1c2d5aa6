//! A function, reduced to how addresses flow through it. The solver runs this once for each calling context.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::SmallVec;

use super::targets::Marks;
use crate::analysis::offsets::Offsets;
use crate::ir::{Call, Function, Global, Inst, Value};

/// A scalar or vector value, or one such member of an aggregate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Node(pub u32);

/// What a node's type lets it hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// A generic pointer.
    Pointer,
    /// A pointer into that space.
    Specific(Marks),
    /// An integer as wide as a generic pointer, which moves one unchanged.
    Word,
    /// Anything else. It is always taken for data, and records only the addresses that it could give away.
    Number,
}

/// The bytes that an access touches, from its address.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub offset: i64,
    pub size: u64,
    pub alignment: u64,
    /// The value is whole generic pointers, or integers of their width.
    pub words: bool,
}

/// The size of an access whose length is not known.
pub const ANY_SIZE: u64 = 1 << 48;

#[derive(Debug)]
pub enum Source {
    Marks(Marks),
    Global(Global),
    /// An alloca or a `byval` parameter, of which each context has its own.
    Object {
        space: Marks,
        alignment: u64,
    },
}

#[derive(Debug)]
pub enum Flow {
    Seed {
        to: Node,
        source: Source,
    },
    Copy {
        to: Node,
        from: Node,
    },
    /// A GEP. Its offsets are worked out only if it is applied to a listed object.
    Step {
        to: Node,
        from: Node,
        gep: Value,
        by: OnceCell<Offsets>,
    },
    /// The same targets, at any offset.
    Blur {
        to: Node,
        from: Node,
    },
    /// `to` is computed from the bits of `from`.
    Taint {
        to: Node,
        from: Node,
    },
    /// A subtraction, which gives nothing away if both sides are addresses in one object.
    Difference {
        to: Node,
        from: [Node; 2],
    },
    /// A GEP whose `index` may be the distance between two objects, and so lead from one into the other.
    Rebase {
        to: Node,
        index: Node,
        value: Value,
    },
    Load {
        to: Node,
        address: Node,
        span: Span,
    },
    /// A load that is needed only if one of these writes, of so many bytes, may overlap it.
    Reload {
        to: Node,
        address: Node,
        span: Span,
        writes: Vec<(Node, u64)>,
    },
    /// With no `from`, the value is plain data.
    Store {
        from: Option<Node>,
        address: Node,
        span: Span,
    },
    /// A `memcpy`.
    Transfer {
        to: Node,
        from: Node,
        span: Span,
    },
    /// Code that we cannot follow may read and write the objects, but does not learn a generic address.
    Lose(Node),
    /// The value goes where we cannot follow it.
    Leak(Node),
    /// Assembly makes a generic address in these spaces.
    Make(Marks),
    Call(usize),
    Return,
}

pub enum Callee {
    Direct(Function),
    Indirect(Node),
    Unknown,
}

pub struct Site {
    pub call: Call,
    pub callee: Callee,
    /// One for each member of each argument; plain data has none.
    pub arguments: Vec<Option<Node>>,
    pub results: Range<u32>,
}

#[derive(Default)]
pub struct Flows {
    pub shapes: Vec<Shape>,
    /// Each with the instruction that it stands for.
    pub flows: Vec<(Flow, Inst)>,
    /// For each node, the flows that read it.
    pub readers: Vec<SmallVec<[u32; 4]>>,
    pub sites: Vec<Site>,
    /// As [`Site::arguments`]. For a `byval` parameter, it is the pointer that the copy is made from.
    pub parameters: Vec<Node>,
    pub copied_parameters: Vec<Node>,
    pub results: Range<u32>,
    /// The generic pointers.
    pub pointers: Vec<(Value, Node)>,
    /// Those through which memory is accessed, once for each access.
    pub addresses: Vec<Node>,
    pub instructions: usize,
    /// A generic address can name the stack of another thread.
    pub lanes_share_stacks: bool,
}

impl Flows {
    pub fn add_node(&mut self, shape: Shape) -> Node {
        self.shapes.push(shape);
        self.readers.push(SmallVec::new());
        Node(self.shapes.len() as u32 - 1)
    }

    /// The flows of all functions are kept at once, and most functions are short.
    pub fn shrink_to_fit(&mut self) {
        self.flows.shrink_to_fit();
        self.readers.shrink_to_fit();
        self.sites.shrink_to_fit();
    }

    pub fn shape(&self, node: Node) -> Shape {
        self.shapes[node.0 as usize]
    }

    pub fn add(&mut self, flow: Flow, inst: Inst) {
        use Flow::*;
        let inputs: SmallVec<[Node; 4]> = match flow {
            Seed { .. } | Make(_) => SmallVec::new(),
            Copy { from, .. }
            | Step { from, .. }
            | Blur { from, .. }
            | Taint { from, .. }
            | Lose(from)
            | Leak(from) => [from].into_iter().collect(),
            Rebase { index, .. } => [index].into_iter().collect(),
            Difference { from, .. } => from.into_iter().collect(),
            Load { address, .. } => [address].into_iter().collect(),
            Reload { address, ref writes, .. } => writes.iter().map(|write| write.0).chain([address]).collect(),
            Store { from, address, .. } => from.into_iter().chain([address]).collect(),
            Transfer { to, from, .. } => [to, from].into_iter().collect(),
            Call(site) => {
                let site = &self.sites[site];
                let callee = if let Callee::Indirect(node) = site.callee { Some(node) } else { None };
                site.arguments.iter().flatten().copied().chain(callee).collect()
            }
            Return => self.results.clone().map(Node).collect(),
        };
        for node in inputs {
            self.readers[node.0 as usize].push(self.flows.len() as u32);
        }
        self.flows.push((flow, inst));
    }
}
