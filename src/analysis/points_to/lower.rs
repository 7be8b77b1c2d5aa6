//! Reduces a function's instructions and constants to [`Flows`]. Calls are in `lower_calls`.
//!
//! Every way in which bits pass from one value to another is a flow, so an address cannot travel unseen as an integer,
//! as bytes or inside a vector. Floating-point arithmetic is not followed: its operands leak. Comparisons pass
//! nothing on. An `inbounds` GEP stays in the object that it is based on, unless its index is made of addresses.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::flows::{ANY_SIZE, Flow, Flows, Node, Shape, Source, Span};
use super::program::Program;
use super::reload::Reloads;
use super::targets::Marks;
use crate::analysis::address::addresses;
use crate::analysis::derivation::{WINDOW_ALIGNMENT_BITS, mask_moves};
use crate::analysis::index::index_values;
use crate::ir::{Argument, Function, Inst, Opcode, Type, TypeKind, Value, aligned_at};
use crate::target::{Gpu, Memory, Target};
use crate::{Map, Set};

/// An aggregate with more scalar members than this is one number.
const MAX_MEMBERS: usize = 64;

/// The scalar or vector members of a type, with their offsets.
type Members = SmallVec<[(Type, i64); 2]>;

pub struct Lowering<'a> {
    pub program: &'a Program,
    pub target: Target,
    pub out: Flows,
    /// The instruction being lowered.
    pub inst: Inst,
    pub may_change: bool,
    nodes: Map<Value, Range<u32>>,
    constants: Vec<Value>,
    leaked: Set<Node>,
    reloads: Reloads,
}

pub fn lower(program: &Program, target: Target, function: Function, may_change: bool) -> Flows {
    let blocks = function.reachable_blocks();
    let inst = blocks[0].terminator();
    let (out, nodes, constants, leaked) = Default::default();
    let mut lowering = Lowering {
        program,
        target,
        out,
        inst,
        may_change,
        nodes,
        constants,
        leaked,
        reloads: Reloads::new(target.layout),
    };
    lowering.out.lanes_share_stacks = !target.subtarget.stack_is_per_lane_only();
    lowering.out.results = lowering.add_nodes(function.value_type().result());
    function.arguments().for_each(|argument| lowering.parameter(argument));
    for inst in blocks.into_iter().flat_map(|block| block.instructions()) {
        lowering.inst = inst;
        lowering.out.instructions += 1;
        lowering.reloads.note(inst);
        lowering.instruction(inst);
        while let Some(constant) = lowering.constants.pop() {
            lowering.constant(constant);
        }
    }
    lowering.add(Flow::Return);
    lowering.out.shrink_to_fit();
    lowering.out
}

impl Lowering<'_> {
    pub fn add(&mut self, flow: Flow) {
        self.out.add(flow, self.inst);
    }

    fn shape(&self, ty: Type) -> Shape {
        match ty.scalar().kind() {
            TypeKind::Pointer(Gpu::GENERIC) => Shape::Pointer,
            TypeKind::Pointer(space) => {
                // AMDGPU takes the spaces that it does not know for global memory.
                let as_global = || self.target.keeps_bits(Gpu::GENERIC, space).then_some(Memory::Global);
                Shape::Specific(Marks::of(self.target.memory(space).or_else(as_global)))
            }
            TypeKind::Integer { bits } if u64::from(bits) == 8 * self.program.word => Shape::Word,
            _ => Shape::Number,
        }
    }

    /// Whether the bits of `ty` are whole generic addresses. Those of a narrow pointer are only an offset.
    fn is_words(&self, ty: Type) -> bool {
        ty.space().map_or(self.shape(ty) == Shape::Word, |space| self.target.keeps_bits(Gpu::GENERIC, space))
    }

    fn members(&self, ty: Type) -> Members {
        if !ty.is_aggregate() {
            return if ty.kind() == TypeKind::Void { smallvec![] } else { smallvec![(ty, 0)] };
        }
        let split = || {
            let (mut members, mut work) = (Members::new(), vec![(ty, 0)]);
            for _ in 0..8 * MAX_MEMBERS {
                let Some((ty, offset)) = work.pop() else { return (members.len() <= MAX_MEMBERS).then_some(members) };
                if !ty.is_aggregate() {
                    members.push((ty, offset));
                }
                for index in (0..Some(ty.member_count()).filter(|&count| count <= MAX_MEMBERS as u64)?).rev() {
                    work.push((ty.member(index)?, offset + self.target.layout.member_offset(ty, index)? as i64));
                }
            }
            None
        };
        split().unwrap_or(smallvec![(ty, 0)])
    }

    fn is_split(&self, ty: Type) -> bool {
        ty.is_aggregate() && self.members(ty).first().is_none_or(|member| member.0 != ty)
    }

    fn add_nodes(&mut self, ty: Type) -> Range<u32> {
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
        if value.space() == Some(Gpu::GENERIC) {
            self.out.pointers.push((value, Node(nodes.start)));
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

    pub fn seed(&mut self, to: Node, marks: Marks) {
        if self.out.shape(to) != Shape::Number {
            self.add(Flow::Seed { to, source: Source::Marks(marks) });
        }
    }

    fn copy_node(&mut self, to: Node, from: Option<Node>) {
        from.into_iter().for_each(|from| self.add(Flow::Copy { to, from }));
    }

    /// `from` has the members of `to`.
    pub fn copy(&mut self, to: Range<u32>, from: Value) {
        to.zip(self.inputs(from)).for_each(|(to, from)| self.copy_node(Node(to), from));
    }

    /// Each member of `result` is data that was computed from the operands.
    pub fn compute(&mut self, result: Value, operands: impl IntoIterator<Item = Value>) {
        let results = self.nodes(result);
        results.clone().for_each(|to| self.seed(Node(to), Marks::DATA));
        for operand in operands {
            if operand.as_int().is_some() {
                continue;
            }
            for from in self.inputs(operand).into_iter().flatten() {
                if self.is_narrow(from) {
                    self.add(Flow::Lose(from));
                } else {
                    results.clone().for_each(|to| self.taint(Node(to), from));
                }
            }
        }
    }

    /// The bits of a narrow pointer are taken for an offset from here on, so a generic address must not hide in them.
    fn taint(&mut self, to: Node, from: Node) {
        self.add(if self.is_narrow(to) { Flow::Leak(from) } else { Flow::Taint { to, from } });
    }

    /// Whether the node's bits are an offset into a space. It takes a cast, which we see, to make them generic.
    fn is_narrow(&self, node: Node) -> bool {
        matches!(self.out.shape(node), Shape::Specific(space) if !Marks::global_on(self.program.gpu).contains(space))
    }

    pub fn leak(&mut self, value: Value) {
        for node in self.inputs(value).into_iter().flatten() {
            if self.leaked.insert(node) {
                self.add(if self.is_narrow(node) { Flow::Lose(node) } else { Flow::Leak(node) });
            }
        }
    }

    pub fn lose(&mut self, value: Value) {
        self.inputs(value).into_iter().flatten().for_each(|node| self.add(Flow::Lose(node)));
    }

    /// The bytes of each member of an access of `ty`. If `lanes`, each lane has an address of its own.
    fn spans(&self, ty: Type, alignment: u64, lanes: bool) -> SmallVec<[Span; 2]> {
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
        to.zip(spans).for_each(|(to, span)| self.add(Flow::Load { to: Node(to), address, span }));
    }

    pub fn store(&mut self, value: Value, address: Value, alignment: u64) {
        let (spans, address) = (self.spans(value.ty(), alignment, address.ty().is_vector()), self.node(address));
        for (from, span) in self.inputs(value).into_iter().zip(spans) {
            let narrow = from.filter(|&from| self.is_narrow(from));
            narrow.into_iter().for_each(|from| self.add(Flow::Lose(from)));
            self.add(Flow::Store { from: from.filter(|_| narrow.is_none()), address, span });
        }
    }

    /// An atomic that reads its result from `address`, and writes something computed from `operands` and what was there,
    /// which memory never forgets.
    pub fn update(&mut self, result: Value, address: Value, operands: impl IntoIterator<Item = Value>) {
        let (old, ty) = (self.nodes(result), result.ty());
        self.load(old, ty, address, 1);
        let new = self.out.add_node(Shape::Number);
        let inputs: Vec<_> = operands.into_iter().flat_map(|operand| self.inputs(operand)).flatten().collect();
        inputs.into_iter().for_each(|from| self.add(Flow::Taint { to: new, from }));
        let (span, address) = (Span { words: false, ..self.spans(ty, 1, false)[0] }, self.node(address));
        self.add(Flow::Store { from: Some(new), address, span });
    }

    fn parameter(&mut self, argument: Argument) {
        let nodes = self.nodes(argument.value());
        let Some(ty) = argument.attributes().ty("byval") else { return self.out.parameters.extend(nodes.map(Node)) };
        let (to, from) = (Node(nodes.start), self.out.add_node(self.shape(argument.ty())));
        self.out.parameters.push(from);
        self.out.copied_parameters.push(from);
        let space = match self.out.shape(to) {
            Shape::Specific(space) => space,
            _ if self.program.gpu == Gpu::Nvptx && Gpu::Nvptx.is_kernel(argument.function()) => Marks::PARAMETER,
            _ => Marks::of(
                self.target.analyses.assumed_space(argument.value()).and_then(|space| self.target.memory(space)),
            ),
        };
        let alignment = argument.attributes().number("align").unwrap_or(1);
        self.add(Flow::Seed { to, source: Source::Object { space, alignment } });
        let size = self.target.layout.alloc_size(ty).unwrap_or(ANY_SIZE);
        self.add(Flow::Transfer { to, from, span: Span { offset: 0, size, alignment, words: true } });
    }

    fn constant(&mut self, constant: Value) {
        let nodes = self.nodes(constant);
        if let Some(opcode) = constant.operator() {
            self.operator(constant, opcode);
        } else if let Some(global) = constant.as_global() {
            self.add(Flow::Seed { to: Node(nodes.start), source: Source::Global(global) });
        } else if constant.is_constant_aggregate() && self.is_split(constant.ty()) {
            let mut next = nodes.start;
            for member in constant.operands() {
                self.copy(next..nodes.end, member);
                next += self.members(member.ty()).len() as u32;
            }
        } else if constant.is_constant_aggregate() && constant.ty().is_vector() {
            constant.operands().for_each(|lane| self.copy(nodes.clone(), lane));
        } else if constant.is_constant_aggregate() {
            self.compute(constant, constant.operands());
        } else if !constant.is_undefined() {
            for node in nodes.map(Node) {
                // In a narrow space, zero is an address like any other.
                self.seed(node, if constant.is_zero() && !self.is_narrow(node) { Marks::NULL } else { Marks::DATA });
            }
        }
    }

    fn instruction(&mut self, inst: Inst) {
        for address in addresses(inst) {
            let address = inst.operand(address.index);
            if address.space() == Some(Gpu::GENERIC) {
                let node = self.node(address);
                self.out.addresses.push(node);
            }
        }
        let value = inst.value();
        match inst.opcode() {
            Opcode::Alloca => {
                let on_stack = inst.space() == Some(Gpu::GENERIC) && self.program.gpu == Gpu::Nvptx;
                let memory = if on_stack {
                    Some(Memory::Local)
                } else {
                    inst.space().and_then(|space| self.target.memory(space))
                };
                let (to, space) = (self.node(value), Marks::of(memory));
                self.add(Flow::Seed { to, source: Source::Object { space, alignment: inst.alignment() } });
            }
            Opcode::Load => {
                let to = self.nodes(value);
                let span = self.spans(inst.ty(), inst.alignment(), false).first().copied().filter(|span| span.words);
                let Some((span, reload)) = span.and_then(|span| Some((span, self.reloads.find(inst)?))) else {
                    return self.load(to, inst.ty(), inst.operand(0), inst.alignment());
                };
                reload.values.into_iter().for_each(|earlier| self.copy(to.clone(), earlier));
                let writes = reload.writes.into_iter().map(|(address, size)| (self.node(address), size)).collect();
                let address = self.node(inst.operand(0));
                self.add(Flow::Reload { to: Node(to.start), address, span, writes });
            }
            Opcode::Store => self.store(inst.operand(0), inst.operand(1), inst.alignment()),
            Opcode::AtomicRMW if !inst.is_atomic_update("xchg") => {
                self.update(value, inst.operand(0), [inst.operand(1)])
            }
            Opcode::AtomicRMW | Opcode::AtomicCmpXchg => {
                let (old, new) = (self.nodes(value), inst.operand(inst.operand_count() - 1));
                self.load(old, new.ty(), inst.operand(0), inst.alignment());
                self.store(new, inst.operand(0), inst.alignment());
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                inst.as_call().into_iter().for_each(|call| self.call(call))
            }
            Opcode::Return => inst.operands().for_each(|result| self.copy(self.out.results.clone(), result)),
            Opcode::ExtractValue | Opcode::InsertValue => self.member_access(inst),
            Opcode::Br | Opcode::Switch | Opcode::Unreachable | Opcode::Fence => {}
            opcode => self.operator(value, opcode),
        }
    }

    fn member_access(&mut self, inst: Inst) {
        let (value, aggregate) = (inst.value(), inst.operand(0));
        if !self.is_split(aggregate.ty()) {
            return self.compute(value, inst.operands());
        }
        let (mut ty, mut skipped) = (aggregate.ty(), 0);
        for index in inst.indices().into_iter().map(u64::from) {
            skipped +=
                (0..index).filter_map(|before| ty.member(before)).map(|ty| self.members(ty).len() as u32).sum::<u32>();
            ty = ty.member(index).expect("a valid index");
        }
        let (to, from, count) = (self.nodes(value), self.nodes(aggregate), self.members(ty).len() as u32);
        if inst.opcode() == Opcode::ExtractValue {
            return to.zip(from.start + skipped..).for_each(|(to, from)| self.copy_node(Node(to), Some(Node(from))));
        }
        let replaced = to.start + skipped..to.start + skipped + count;
        let kept = to.zip(from).filter(|(to, _)| !replaced.contains(to));
        kept.for_each(|(to, from)| self.copy_node(Node(to), Some(Node(from))));
        self.copy(replaced, inst.operand(1));
    }

    /// What instructions and constant expressions have in common.
    fn operator(&mut self, value: Value, opcode: Opcode) {
        use Opcode::*;
        let moved = match opcode {
            ICmp | FCmp => return,
            GetElementPtr if value.operand(0).is_zero() && !value.is_inbounds() => {
                return self.compute(value, value.operands());
            }
            GetElementPtr => return self.step(value),
            Phi => 0..value.operand_count(),
            Select => 1..3,
            InsertElement | ShuffleVector => 0..2,
            Freeze => {
                // It gives an undefined operand a value, so it must not look as if none had reached it.
                self.nodes(value).for_each(|to| self.seed(Node(to), Marks::NULL));
                0..1
            }
            ExtractElement | AddrSpaceCast => 0..1,
            IntToPtr if self.is_words(value.ty()) && self.is_words(value.operand(0).ty()) => {
                return self.integer_to_pointer(value);
            }
            PtrToInt | BitCast if self.is_words(value.ty()) && self.is_words(value.operand(0).ty()) => 0..1,
            Sub if self.shape(value.ty()) == Shape::Word => return self.difference(value, |side| side),
            Sub if value.operands().all(|side| side.is(Trunc) && self.shape(side.operand(0).ty()) == Shape::Word) => {
                return self.difference(value, |side| side.operand(0));
            }
            VAArg | LandingPad | Resume | CatchPad | CleanupPad => {
                value.operands().for_each(|operand| self.leak(operand));
                self.compute(value, []);
                return self.add(Flow::Make(Marks::FOREIGN));
            }
            _ if gives_plain_data(opcode) => {
                value.operands().for_each(|operand| self.leak(operand));
                return if self.shape(value.ty()) == Shape::Word {
                    self.compute(value, [])
                };
            }
            _ => return self.compute(value, value.operands()),
        };
        let to = self.nodes(value);
        moved.for_each(|index| self.copy(to.clone(), value.operand(index)));
    }

    /// A GEP that may leave its object can be made to equal any address, and give it away as an integer.
    fn step(&mut self, gep: Value) {
        let (to, from) = (self.node(gep), self.node(gep.operand(0)));
        self.add(Flow::Step { to, from, gep, by: OnceCell::new() });
        for value in gep.operands().skip(1).filter(|index| index.as_int().is_none()) {
            let Some(index) = self.inputs(value)[0] else { continue };
            self.add(Flow::Rebase { to, index, value });
            if !gep.is_inbounds() && !self.is_narrow(to) && self.shape(value.ty()) == Shape::Word {
                self.taint(to, index);
            }
        }
    }

    /// A subtraction. `whole` gives the word that an operand stands for.
    fn difference(&mut self, value: Value, whole: fn(Value) -> Value) {
        let (to, from) = (self.node(value), [0, 1].map(|index| self.node(whole(value.operand(index)))));
        self.seed(to, Marks::DATA);
        self.add(Flow::Difference { to, from });
    }

    /// Aligning or swizzling an address leaves it in its space: look through steps that change only low bits.
    fn integer_to_pointer(&mut self, pointer: Value) {
        let integer = pointer.operand(0);
        let base = std::iter::successors(Some(integer), |&step| self.nudged(step)).take(8).last().unwrap_or(integer);
        let (to, from, whole) = (self.node(pointer), self.node(base), self.node(integer));
        if base == integer {
            self.add(Flow::Copy { to, from });
        } else {
            self.add(Flow::Blur { to, from });
            self.add(Flow::Taint { to, from: whole });
        }
    }

    /// The operand that an integer operation changes only by a little.
    fn nudged(&self, step: Value) -> Option<Value> {
        const NEAR: i64 = 1 << WINDOW_ALIGNMENT_BITS;
        let (allowed, commutes) = match step.operator()? {
            Opcode::Add => (-NEAR..NEAR, true),
            Opcode::Sub => (-NEAR..NEAR, false),
            Opcode::Or | Opcode::Xor => (0..NEAR, true),
            Opcode::And => (-NEAR..0, true),
            _ => return None,
        };
        let is_allowed = |index| {
            let values = index_values(step.operand(index), self.target.analyses).hull();
            values.is_some_and(|values| allowed.contains(&values.first) && allowed.contains(&values.last))
        };
        if is_allowed(1) { Some(step.operand(0)) } else { (commutes && is_allowed(0)).then(|| step.operand(1)) }
    }

    pub fn mask(&mut self, mask: Inst) {
        let (to, from) = (self.node(mask.value()), self.node(mask.operand(0)));
        self.add(Flow::Blur { to, from });
        self.inputs(mask.operand(1)).into_iter().flatten().for_each(|bits| self.taint(to, bits));
        let shared = self.program.gpu.space(Memory::Shared).expect("both GPUs have shared memory");
        if mask.space() == Some(Gpu::GENERIC) && !mask_moves(mask, shared, &self.target) {
            self.seed(to, Marks::DATA);
        }
    }
}

/// Comparisons and floating-point arithmetic.
fn gives_plain_data(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        ICmp | FCmp | FAdd | FSub | FMul | FDiv | FRem | FPExt | FPTrunc | FPToSI | FPToUI | SIToFP | UIToFP
    )
}
