//! Reduces a function's instructions and constants to constraints. Calls are in `calls`.
//!
//! Every way in which bits pass from one value to another is a constraint, so an address cannot travel unseen as an
//! integer, as bytes or inside a vector. Floating-point arithmetic is not followed: its operands leak. Comparisons pass
//! nothing on. An `inbounds` GEP stays in the object that it is based on, unless its index is made of addresses.

use std::rc::Rc;

use super::lowering::{Lowering, Origins, gives_plain_data};
use super::program::Program;
use super::reload::Reloads;
use crate::analysis::address::{addresses, unnamed_addresses};
use crate::analysis::index::index_values;
use crate::analysis::offsets::WINDOW_ALIGNMENT_BITS;
use crate::analysis::points_to::constraints::{ANY_SIZE, Body, Constraint, Node, Shape, Source, Span};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::gpu::Target;
use crate::host::Context;
use crate::ir::{Argument, Function, Inst, Opcode, Space, Value};

pub fn lower(context: &Context, program: &mut Program, function: Function) -> (Body, Rc<Origins>) {
    let (target, entry) = (Target::of(context, function), program.entry(context, function));
    let signature =
        program.seen(function).map(|_| program.signature(function.value_type(), function.calling_convention()));
    let (mut lowering, mut reloads) = (Lowering::new(program, target), Reloads::new(target.layout));
    lowering.out.results = lowering.add_nodes(function.value_type().result());
    function.arguments().for_each(|argument| lowering.parameter(argument));
    for inst in function.reachable().0.into_iter().flat_map(|block| block.instructions()) {
        lowering.inst = inst;
        reloads.note(inst);
        lowering.instruction(inst, &mut reloads);
        while let Some(constant) = lowering.constants.pop() {
            lowering.constant(constant);
        }
    }
    lowering.add(Constraint::Return);
    // The constraints of all functions are kept at once, and most functions are short.
    lowering.out.constraints.shrink_to_fit();
    lowering.out.readers.shrink_to_fit();
    let lanes_share_stacks = !target.subtarget.stack_is_per_lane;
    (Body { entry, signature, lanes_share_stacks, ..lowering.out }, Rc::new(lowering.origins))
}

impl Lowering<'_> {
    fn parameter(&mut self, argument: Argument) {
        let nodes = self.nodes(argument.value());
        let Some(ty) = argument.attributes().ty("byval") else { return self.out.parameters.extend(nodes.map(Node)) };
        let (to, from) = (Node(nodes.start), self.out.add_node(self.shape(argument.ty())));
        self.out.parameters.push(from);
        self.out.copied_parameters.push(from);
        let space = match self.out.shape(to) {
            Shape::Specific(space) => space,
            _ if self.target.gpu.is_in_parameter_memory(argument) => SpaceSet::PARAMETER,
            _ => SpaceSet::of(
                self.target.analyses.assumed_space(argument.value()).and_then(|space| self.target.memory(space)),
            ),
        };
        let alignment = argument.attributes().number("align").unwrap_or(1);
        self.add(Constraint::Seed { to, source: Source::Object(space, alignment) });
        let size = self.target.layout.alloc_size(ty).unwrap_or(ANY_SIZE);
        self.add(Constraint::Transfer { to, from, span: Span { offset: 0, size, alignment, words: true } });
    }

    fn constant(&mut self, constant: Value) {
        let nodes = self.nodes(constant);
        if let Some(opcode) = constant.operator() {
            self.operator(constant, opcode);
        } else if let Some(global) = constant.as_global() {
            let source = self.program.address_of(global);
            self.add(Constraint::Seed { to: Node(nodes.start), source });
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
                let is_null = constant.is_zero() && !self.is_narrow(node);
                self.seed(node, if is_null { SpaceSet::NULL } else { SpaceSet::DATA });
            }
        }
    }

    fn instruction(&mut self, inst: Inst, reloads: &mut Reloads) {
        let unnamed = unnamed_addresses(inst, self.target.gpu).into_iter().map(|it| it.pointer.get());
        for address in addresses(inst).into_iter().map(|it| inst.operand(it.index)).chain(unnamed) {
            if address.space() == Some(Space::GENERIC) {
                let node = self.node(address);
                self.origins.addresses.push(node);
            }
        }
        let value = inst.value();
        match inst.opcode() {
            Opcode::Alloca => {
                let is_generic = inst.space() == Some(Space::GENERIC) && self.target.features.has_generic_allocas;
                let space = if is_generic { SpaceSet::LOCAL } else { SpaceSet::of(self.target.gpu.memory_of(inst)) };
                let to = self.node(value);
                self.add(Constraint::Seed { to, source: Source::Object(space, inst.alignment()) });
            }
            Opcode::Load => {
                let to = self.nodes(value);
                let span = self.spans(inst.ty(), inst.alignment(), false).first().copied().filter(|span| span.words);
                let Some((span, reload)) = span.and_then(|span| Some((span, reloads.find(inst)?))) else {
                    return self.load(to, inst.ty(), inst.operand(0), inst.alignment());
                };
                reload.values.into_iter().for_each(|earlier| self.copy(to.clone(), earlier));
                let writes = reload.writes.into_iter().map(|(address, size)| (self.node(address), size)).collect();
                let address = self.node(inst.operand(0));
                self.add(Constraint::Reload { to: Node(to.start), address, span, writes });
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
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => self.call(inst.as_call().expect("a call")),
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
        if inst.is(Opcode::ExtractValue) {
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
            GetElementPtr => return self.gep(value),
            Phi => 0..value.operand_count(),
            Select => 1..3,
            InsertElement | ShuffleVector => 0..2,
            Freeze => {
                // It gives an undefined operand a value, so it must not look as if none had reached it.
                self.nodes(value).for_each(|to| self.seed(Node(to), SpaceSet::NULL));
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
                return self.add(Constraint::Make(SpaceSet::ANY_SPACE));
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
    fn gep(&mut self, gep: Value) {
        let (to, from) = (self.node(gep), self.node(gep.operand(0)));
        let (layout, inbounds) = (self.target.layout, gep.is_inbounds());
        let bits = layout.index_bits(gep.space().unwrap_or(Space::GENERIC));
        self.add_measured(Constraint::Gep { to, from, inbounds, bits }, gep);
        for value in gep.operands().skip(1).filter(|index| index.as_int().is_none()) {
            let Some(index) = self.inputs(value)[0] else { continue };
            let is_loaded_bytes =
                value.is(Opcode::Load) && layout.gep_terms(gep).is_some_and(|it| it.scaled.contains(&(value, 1)));
            self.add_measured(Constraint::Rebase { to, index, is_loaded_bytes }, value);
            if !inbounds && !self.is_narrow(to) && self.shape(value.ty()) == Shape::Word {
                self.taint(to, index);
            }
        }
    }

    /// A subtraction. `whole` gives the word that an operand stands for.
    fn difference(&mut self, value: Value, whole: fn(Value) -> Value) {
        let (to, from) = (self.node(value), [0, 1].map(|index| self.node(whole(value.operand(index)))));
        self.seed(to, SpaceSet::DATA);
        self.add(Constraint::Difference { to, from });
    }

    /// Aligning or swizzling an address leaves it in its space: look through steps that change only low bits.
    fn integer_to_pointer(&mut self, pointer: Value) {
        let integer = pointer.operand(0);
        let base = std::iter::successors(Some(integer), |&step| self.nudged(step)).take(8).last().unwrap_or(integer);
        let (to, from, whole) = (self.node(pointer), self.node(base), self.node(integer));
        if base == integer {
            self.add(Constraint::Copy { to, from });
        } else {
            self.add(Constraint::AnyOffset { to, from });
            self.add(Constraint::Taint { to, from: whole });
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
}
