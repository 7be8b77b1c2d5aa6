//! A module, reduced to how addresses move through it. This is plain data, and names no IR.

use std::fmt;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::spaces::SpaceSet;

/// A scalar or vector value, or one such member of an aggregate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

/// A position in [`System::bodies`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct BodyId(pub u32);

/// What a node's type lets it hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// A generic pointer.
    Pointer,
    /// A pointer into that space.
    Specific(SpaceSet),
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

/// A value that comes from no other node.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Spaces(SpaceSet),
    Function(BodyId),
    /// One of [`System::shared`].
    Shared(usize),
    /// One of [`System::tables`], in that space.
    Table(usize, SpaceSet),
    /// An alloca or a `byval` parameter, in that space and with that alignment. Each context has its own.
    Object(SpaceSet, u64),
}

#[derive(Debug)]
#[rustfmt::skip]
pub enum Constraint {
    Seed { to: Node, source: Source },
    Copy { to: Node, from: Node },
    /// Adds [measured](Measure) offsets, in arithmetic of so many bits.
    Gep { to: Node, from: Node, inbounds: bool, bits: u32 },
    /// The same targets, at any offset.
    AnyOffset { to: Node, from: Node },
    /// `to` is computed from the bits of `from`.
    Taint { to: Node, from: Node },
    /// A subtraction, which gives nothing away if both sides are addresses in one object.
    Difference { to: Node, from: [Node; 2] },
    /// A GEP's [measured](Measure) `index`, which may be the distance between two objects.
    Rebase { to: Node, index: Node, is_loaded_bytes: bool },
    Load { to: Node, address: Node, span: Span },
    /// A load that is needed only if one of these writes, of so many bytes, may overlap it.
    Reload { to: Node, address: Node, span: Span, writes: Vec<(Node, u64)> },
    /// With no `from`, the value is plain data.
    Store { from: Option<Node>, address: Node, span: Span },
    /// A `memcpy`.
    Transfer { to: Node, from: Node, span: Span },
    /// Code that we cannot follow may read and write the objects, but does not learn a generic address.
    Escape(Node),
    /// The value goes where we cannot follow it.
    Leak(Node),
    /// Assembly makes a generic address in these spaces.
    Make(SpaceSet),
    /// One of [`Body::sites`].
    Call(usize),
    Return,
}

/// The offsets that a body's constraint at that position adds, or the values of its index. They are costly and few are
/// needed, so the solver asks for them.
pub type Measure<'a> = &'a dyn Fn(BodyId, usize) -> crate::analysis::offsets::Offsets;

#[derive(Debug)]
pub enum Callee {
    Direct(BodyId),
    /// With the [`Body::signature`] that fits the call.
    Indirect(Node, usize),
    Unknown,
}

#[derive(Debug)]
pub struct Site {
    pub callee: Callee,
    /// One for each member of each argument; plain data has none.
    pub arguments: Vec<Option<Node>>,
    pub results: Range<u32>,
}

/// Who can start a function, besides the calls that we see.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Entry {
    #[default]
    Nobody,
    Launch,
    UnknownCode,
    /// It is an inline function or a template, which only other modules call unseen.
    OtherModules,
}

/// One function.
#[derive(Default)]
pub struct Body {
    pub entry: Entry,
    /// A number for its type and convention, if a call of it is followed.
    pub signature: Option<usize>,
    /// A generic address can name the stack of another thread.
    pub lanes_share_stacks: bool,
    pub shapes: Vec<Shape>,
    /// The last is [`Constraint::Return`].
    pub constraints: Vec<Constraint>,
    /// For each node, the constraints that read it.
    pub readers: Vec<SmallVec<[u32; 4]>>,
    pub sites: Vec<Site>,
    /// As [`Site::arguments`]. For a `byval` parameter, it is the pointer that the copy is made from.
    pub parameters: Vec<Node>,
    pub copied_parameters: Vec<Node>,
    pub results: Range<u32>,
}

#[derive(Debug)]
pub struct Shared {
    pub alignment: u64,
    /// It can be reached other than by its symbol in an instruction.
    pub has_escaped: bool,
}

/// A constant that holds addresses.
#[derive(Debug, Default)]
pub struct Table {
    pub alignment: u64,
    /// The offset, size and value of each member, and the bytes that are added to that value if they are known.
    pub members: Vec<(i64, u64, Source, Option<i64>)>,
}

#[derive(Default)]
pub struct System {
    pub bodies: Vec<Body>,
    /// The shared variables. The first is the dynamic shared memory, which all `extern` arrays name.
    pub shared: Vec<Shared>,
    pub tables: Vec<Table>,
}

impl Body {
    pub fn add_node(&mut self, shape: Shape) -> Node {
        self.shapes.push(shape);
        self.readers.push(SmallVec::new());
        Node(self.shapes.len() as u32 - 1)
    }

    pub fn shape(&self, node: Node) -> Shape {
        self.shapes[node.0 as usize]
    }

    pub fn add(&mut self, constraint: Constraint) {
        use Constraint::*;
        let inputs: SmallVec<[Node; 4]> = match constraint {
            Seed { .. } | Make(_) => smallvec![],
            Copy { from, .. } | Gep { from, .. } | AnyOffset { from, .. } | Taint { from, .. } => smallvec![from],
            Escape(node) | Leak(node) | Rebase { index: node, .. } | Load { address: node, .. } => smallvec![node],
            Difference { from: [first, second], .. } | Transfer { to: first, from: second, .. } => {
                smallvec![first, second]
            }
            Reload { address, ref writes, .. } => writes.iter().map(|write| write.0).chain([address]).collect(),
            Store { from, address, .. } => from.into_iter().chain([address]).collect(),
            Call(site) => {
                let site = &self.sites[site];
                let callee = if let Callee::Indirect(node, _) = site.callee { Some(node) } else { None };
                site.arguments.iter().flatten().copied().chain(callee).collect()
            }
            Return => self.results.clone().map(Node).collect(),
        };
        inputs.iter().for_each(|node| self.readers[node.0 as usize].push(self.constraints.len() as u32));
        self.constraints.push(constraint);
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "n{}", self.0)
    }
}

impl fmt::Display for Body {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "  entered by {:?} with {:?}, returns nodes {:?}", self.entry, self.parameters, self.results)?;
        self.constraints.iter().try_for_each(|constraint| match *constraint {
            Constraint::Call(site) => writeln!(out, "  {:?}", self.sites[site]),
            _ => writeln!(out, "  {constraint:?}"),
        })
    }
}
