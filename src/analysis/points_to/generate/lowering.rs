//! The nodes of one function's values, and the constraints that several kinds of instruction share.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::program::Program;
use crate::analysis::points_to::constraints::{ANY_SIZE, Body, Constraint, Node, Shape, Source, Span};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::analysis::slices;
use crate::gpu::{Memory, Target};
use crate::ir::{Call, Function, Inst, Opcode, Space, Type, TypeKind, Value, aligned_at};
use crate::{Map, Set};

/// An aggregate with more scalar members than this is one number.
const MAX_MEMBERS: usize = 64;

/// The IR that a body stands for.
pub struct Origins {
    pub function: Function,
    pub may_change: bool,
    /// For each constraint, its instruction and the GEP or index that it measures.
    pub constraints: Vec<(Inst, Value)>,
    /// For each call site.
    pub calls: Vec<Call>,
    /// The generic pointers.
    pub pointers: Vec<(Value, Node)>,
    /// Those through which memory is accessed, once for each access.
    pub addresses: Vec<Node>,
}

pub struct Lowering<'a> {
    pub program: &'a mut Program,
    pub target: Target,
    pub out: Body,
    pub origins: Origins,
    /// The instruction being lowered.
    pub inst: Inst,
    /// Those that have nodes, and no constraints yet.
    pub constants: Vec<Value>,
    nodes: Map<Value, Range<u32>>,
    leaked: Set<Node>,
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a mut Program, target: Target) -> Self {
        let (function, (constraints, calls, pointers, addresses)) = (target.analyses.function(), Default::default());
        let may_change = program.definitions[&function].may_change;
        let origins = Origins { function, may_change, constraints, calls, pointers, addresses };
        let (out, constants, nodes, leaked) = Default::default();
        Self { program, target, out, origins, inst: function.entry().terminator(), constants, nodes, leaked }
    }

    pub fn add(&mut self, constraint: Constraint) {
        self.add_measured(constraint, self.inst.value());
    }

    pub fn add_measured(&mut self, constraint: Constraint, measured: Value) {
        self.out.add(constraint);
        self.origins.constraints.push((self.inst, measured));
    }

    pub fn shape(&self, ty: Type) -> Shape {
        match ty.scalar().kind() {
            TypeKind::Pointer(Space::GENERIC) => Shape::Pointer,
            TypeKind::Pointer(space) => {
                // AMDGPU takes the spaces that it does not know for global memory.
                let as_global = || self.target.keeps_bits(Space::GENERIC, space).then_some(Memory::Global);
                Shape::Specific(SpaceSet::of(self.target.memory(space).or_else(as_global)))
            }
            TypeKind::Integer(bits) if u64::from(bits) == 8 * self.program.word => Shape::Word,
            _ => Shape::Number,
        }
    }

    /// Whether the bits of `ty` are whole generic addresses. Those of a narrow pointer are only an offset.
    pub fn is_words(&self, ty: Type) -> bool {
        ty.space().map_or(self.shape(ty) == Shape::Word, |space| self.target.keeps_bits(Space::GENERIC, space))
    }

    pub fn members(&self, ty: Type) -> SmallVec<[(Type, i64); 2]> {
        match ty.kind() {
            TypeKind::Void => smallvec![],
            _ => slices::members(ty, self.target.layout, MAX_MEMBERS).unwrap_or(smallvec![(ty, 0)]),
        }
    }

    pub fn is_split(&self, ty: Type) -> bool {
        ty.is_aggregate() && self.members(ty).first().is_none_or(|member| member.0 != ty)
    }

    pub fn add_nodes(&mut self, ty: Type) -> Range<u32> {
        let first = self.out.shapes.len() as u32;
        for (member, _) in self.members(ty) {
            self.out.add_node(self.shape(member));
        }
        first..self.out.shapes.len() as u32
    }

    /// The nodes of a value, one for each member.
    pub fn nodes(&mut self, value: Value) -> Range<u32> {
        if let Some(nodes) = self.nodes.get(&value) {
            return nodes.clone();
        }
        let nodes = self.add_nodes(value.ty());
        self.nodes.insert(value, nodes.clone());
        if value.is_constant() {
            self.constants.push(value);
        }
        if value.space() == Some(Space::GENERIC) {
            self.origins.pointers.push((value, Node(nodes.start)));
        }
        nodes
    }

    /// The node of a scalar or vector.
    pub fn node(&mut self, value: Value) -> Node {
        Node(self.nodes(value).start)
    }

    /// As [`Self::nodes`], but a number that is known to carry no address has none.
    pub fn inputs(&mut self, value: Value) -> SmallVec<[Option<Node>; 2]> {
        let ty = value.ty();
        let is_plain = || match value.operator() {
            Some(opcode) => gives_plain_data(opcode),
            None => value.as_argument().is_none() && !value.is_constant_aggregate(),
        };
        if !ty.is_aggregate() && self.shape(ty) == Shape::Number && is_plain() {
            return smallvec![None];
        }
        self.nodes(value).map(|node| Some(Node(node))).collect()
    }

    pub fn seed(&mut self, to: Node, spaces: SpaceSet) {
        if self.out.shape(to) != Shape::Number {
            self.add(Constraint::Seed { to, source: Source::Spaces(spaces) });
        }
    }

    pub fn copy_node(&mut self, to: Node, from: Option<Node>) {
        from.into_iter().for_each(|from| self.add(Constraint::Copy { to, from }));
    }

    /// `from` has the members of `to`.
    pub fn copy(&mut self, to: Range<u32>, from: Value) {
        to.zip(self.inputs(from)).for_each(|(to, from)| self.copy_node(Node(to), from));
    }

    /// Each member of `result` is data that was computed from the operands.
    pub fn compute(&mut self, result: Value, operands: impl IntoIterator<Item = Value>) {
        let results = self.nodes(result);
        results.clone().for_each(|to| self.seed(Node(to), SpaceSet::DATA));
        for operand in operands {
            if operand.as_int().is_some() {
                continue;
            }
            for from in self.inputs(operand).into_iter().flatten() {
                if self.is_narrow(from) {
                    self.add(Constraint::Escape(from));
                } else {
                    results.clone().for_each(|to| self.taint(Node(to), from));
                }
            }
        }
    }

    /// The bits of a narrow pointer are taken for an offset from here on, so a generic address must not hide in them.
    pub fn taint(&mut self, to: Node, from: Node) {
        self.add(if self.is_narrow(to) { Constraint::Leak(from) } else { Constraint::Taint { to, from } });
    }

    /// Whether the node's bits are an offset into a space. It takes a cast, which we see, to make them generic.
    pub fn is_narrow(&self, node: Node) -> bool {
        let global = SpaceSet::global_on(self.target.features);
        matches!(self.out.shape(node), Shape::Specific(space) if !global.contains(space))
    }

    pub fn leak(&mut self, value: Value) {
        for node in self.inputs(value).into_iter().flatten() {
            if self.leaked.insert(node) {
                self.add(if self.is_narrow(node) { Constraint::Escape(node) } else { Constraint::Leak(node) });
            }
        }
    }

    pub fn escape(&mut self, value: Value) {
        self.inputs(value).into_iter().flatten().for_each(|node| self.add(Constraint::Escape(node)));
    }

    /// The bytes of each member of an access of `ty`. If `lanes`, each lane has an address of its own.
    pub fn spans(&self, ty: Type, alignment: u64, lanes: bool) -> SmallVec<[Span; 2]> {
        let span = |(member, offset): (Type, i64)| Span {
            offset,
            size: self.target.layout.store_size(if lanes { member.scalar() } else { member }).unwrap_or(ANY_SIZE),
            alignment: aligned_at(alignment, offset),
            words: self.is_words(member),
        };
        self.members(ty).into_iter().map(span).collect()
    }

    pub fn load(&mut self, to: Range<u32>, ty: Type, address: Value, alignment: u64) {
        let (spans, address) = (self.spans(ty, alignment, address.ty().is_vector()), self.node(address));
        to.zip(spans).for_each(|(to, span)| self.add(Constraint::Load { to: Node(to), address, span }));
    }

    pub fn store(&mut self, value: Value, address: Value, alignment: u64) {
        let (spans, address) = (self.spans(value.ty(), alignment, address.ty().is_vector()), self.node(address));
        for (from, span) in self.inputs(value).into_iter().zip(spans) {
            let narrow = from.filter(|&from| self.is_narrow(from));
            narrow.into_iter().for_each(|from| self.add(Constraint::Escape(from)));
            self.add(Constraint::Store { from: from.filter(|_| narrow.is_none()), address, span });
        }
    }

    /// An atomic that reads its result from `address`, and writes something computed from `operands` and what was
    /// there, which memory never forgets.
    pub fn update(&mut self, result: Value, address: Value, operands: impl IntoIterator<Item = Value>) {
        let (old, ty) = (self.nodes(result), result.ty());
        self.load(old, ty, address, 1);
        let new = self.out.add_node(Shape::Number);
        let inputs: Vec<_> = operands.into_iter().flat_map(|operand| self.inputs(operand)).flatten().collect();
        inputs.into_iter().for_each(|from| self.add(Constraint::Taint { to: new, from }));
        let (span, address) = (Span { words: false, ..self.spans(ty, 1, false)[0] }, self.node(address));
        self.add(Constraint::Store { from: Some(new), address, span });
    }
}

/// Comparisons and floating-point arithmetic.
pub fn gives_plain_data(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        ICmp | FCmp | FAdd | FSub | FMul | FDiv | FRem | FPExt | FPTrunc | FPToSI | FPToUI | SIToFP | UIToFP
    )
}
