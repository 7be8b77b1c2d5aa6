//! Reduces calls to constraints: of functions, of intrinsics, of the runtime and of inline assembly.

use super::lowering::Lowering;
use crate::analysis::derivation::mask_moves;
use crate::analysis::points_to::constraints::{ANY_SIZE, Callee, Constraint, Node, Shape, Site, Span};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::gpu::assembly::Input;
use crate::gpu::{Intrinsic, MemIntrinsic, Memory, Runtime, Special};
use crate::ir::{Call, InlineAsm, Inst, Slot, Space, TypeKind};

impl Lowering<'_> {
    pub fn call(&mut self, call: Call) {
        if let Some(kind) = Intrinsic::of(call) {
            return self.intrinsic(call, kind);
        }
        if let Some(asm) = call.inline_asm() {
            return self.assembly(call, &asm);
        }
        if let Some(runtime) = Runtime::of(call) {
            return self.runtime(call, runtime);
        }
        let called = call.called_value();
        let callee = match call.callee().and_then(|callee| self.program.seen(callee)) {
            // The calls of a function that we may not edit must go on to the general versions.
            _ if !call.is_plain() || !self.origins.may_change => Callee::Unknown,
            Some(callee) => Callee::Direct(callee),
            _ if called.is_constant() => Callee::Unknown,
            _ => Callee::Indirect(
                self.node(called),
                self.program.signature(call.function_type(), call.calling_convention()),
            ),
        };
        self.site(call, callee);
    }

    fn site(&mut self, call: Call, callee: Callee) {
        let arguments = call.arguments().flat_map(|argument| self.inputs(argument)).collect();
        if let Callee::Unknown = callee {
            call.operands().skip(call.argument_count()).for_each(|bundled| self.leak(bundled));
        }
        let results = self.nodes(call.value());
        self.out.sites.push(Site { callee, arguments, results });
        self.origins.calls.push(call);
        self.add(Constraint::Call(self.out.sites.len() - 1));
    }

    fn intrinsic(&mut self, call: Call, kind: Intrinsic) {
        let result = call.value();
        let alignment = |index| call.attributes(Slot::Parameter(index)).number("align").unwrap_or(1);
        let length = || call.operand(2).as_int().and_then(|size| u64::try_from(size).ok());
        match kind {
            Intrinsic::Memory(MemIntrinsic::Copy | MemIntrinsic::Move) => {
                let (to, from) = (self.node(call.operand(0)), self.node(call.operand(1)));
                let span = self.byte_span(length(), call, alignment(0).min(alignment(1)));
                self.add(Constraint::Transfer { to, from, span });
            }
            Intrinsic::Memory(MemIntrinsic::Fill) => {
                let (address, span) = (self.node(call.operand(0)), self.byte_span(length(), call, alignment(0)));
                let nulls = call.operand(1).is_zero() && span.words && span.size.is_multiple_of(self.program.word);
                let from = if nulls {
                    Some(self.node(call.operand(0).ty().in_space(Space::GENERIC).zero()))
                } else {
                    self.inputs(call.operand(1))[0]
                };
                self.add(Constraint::Store { from, address, span: Span { words: nulls, ..span } });
            }
            Intrinsic::Memory(MemIntrinsic::MaskedLoad | MemIntrinsic::Gather) => {
                let to = self.nodes(result);
                self.load(to.clone(), call.ty(), call.operand(0), 1);
                self.copy(to, call.operand(call.argument_count() - 1));
            }
            Intrinsic::Memory(MemIntrinsic::MaskedStore | MemIntrinsic::Scatter) => {
                self.store(call.operand(0), call.operand(1), 1)
            }
            Intrinsic::Mask => self.mask(call.inst()),
            Intrinsic::Instruction(Special::MapsToCluster) => {
                self.escape(call.operand(0));
                let to = self.node(result);
                self.seed(to, SpaceSet::CLUSTER | SpaceSet::UNKNOWN_MEMORY);
            }
            Intrinsic::Instruction(Special::ReadsRegister(of_windows))
                if call.operand(0).as_int().is_none_or(|field| field & 63 == of_windows) =>
            {
                self.add(Constraint::Make(SpaceSet::ANY_SPACE));
            }
            Intrinsic::Instruction(Special::ScopedAtomic) => {
                self.update(result, call.operand(0), call.arguments().skip(1))
            }
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Inert | Intrinsic::Query => {
                self.compute(result, [])
            }
            // Another lane's stack address must not be taken for this one's.
            Intrinsic::FromAnotherLane if !self.target.subtarget.stack_is_per_lane => {
                self.compute(result, [call.operand(0)]);
            }
            Intrinsic::Identity | Intrinsic::FromAnotherLane => {
                let to = self.nodes(result);
                self.copy(to, call.operand(0));
            }
            Intrinsic::UnknownCode => self.site(call, Callee::Unknown),
            _ => self.other_intrinsic(call),
        }
    }

    fn mask(&mut self, mask: Inst) {
        let (to, from) = (self.node(mask.value()), self.node(mask.operand(0)));
        self.add(Constraint::AnyOffset { to, from });
        self.inputs(mask.operand(1)).into_iter().flatten().for_each(|bits| self.taint(to, bits));
        let shared = self.program.gpu.space(Memory::Shared).expect("every GPU has shared memory");
        if mask.space() == Some(Space::GENERIC) && !mask_moves(mask, shared, &self.target) {
            self.seed(to, SpaceSet::DATA);
        }
    }

    /// The bytes of a memory intrinsic. A length that varies splits no pointer if it is a multiple of their size.
    fn byte_span(&self, length: Option<u64>, call: Call, alignment: u64) -> Span {
        let low_bits = self.program.word - 1;
        let whole =
            || self.target.analyses.known_bits(call.operand(2)).is_some_and(|bits| bits.zero & low_bits == low_bits);
        let size = length.filter(|&size| size < ANY_SIZE);
        Span { offset: 0, size: size.unwrap_or(ANY_SIZE), alignment, words: size.is_some() || whole() }
    }

    /// An intrinsic runs no code of the program's, so it can do no more than its attributes and operands allow.
    fn other_intrinsic(&mut self, call: Call) {
        let is_pure = !call.effects().any && call.ty().scalar().kind() != TypeKind::Float;
        let is_pointer = |index: &usize| call.operand(*index).space().is_some();
        let (pointers, numbers): (Vec<_>, Vec<_>) = (0..call.argument_count()).partition(is_pointer);
        // Some return the pointer that they are said not to capture.
        let may_return_it = !call.effects().any && call.value().space() == Some(Space::GENERIC);
        for index in pointers {
            let is_only_accessed = call.does_not_capture(index) && !may_return_it;
            if is_only_accessed { self.escape(call.operand(index)) } else { self.leak(call.operand(index)) }
        }
        let numbers = numbers.into_iter().map(|index| call.operand(index));
        if is_pure {
            self.compute(call.value(), numbers);
        } else {
            numbers.for_each(|number| self.leak(number));
            self.compute(call.value(), []);
        }
        // Such as `stacksave`. A pointer that an intrinsic loads would do without, but those are rare.
        for to in self.nodes(call.value()).map(Node) {
            if self.out.shape(to) == Shape::Pointer {
                self.seed(to, SpaceSet::ANY_SPACE);
            }
        }
    }

    fn runtime(&mut self, call: Call, runtime: Runtime) {
        match runtime {
            Runtime::Allocate { .. } => {
                let to = self.node(call.value());
                // `openmp-opt` may yet move the block to the stack.
                let may_move = call.function().module().flag("openmp").is_some();
                let elsewhere = if may_move { SpaceSet::LOCAL } else { SpaceSet::empty() };
                self.seed(to, SpaceSet::GLOBAL | SpaceSet::UNKNOWN_MEMORY | elsewhere);
            }
            Runtime::Free | Runtime::Inert => self.compute(call.value(), []),
        }
    }

    fn assembly(&mut self, call: Call, asm: &InlineAsm) {
        let assembly = self.target.gpu.read_assembly(asm);
        if !assembly.makes.is_empty() {
            self.add(Constraint::Make(assembly.makes.iter().map(|&memory| SpaceSet::of(memory)).collect()));
        }
        if assembly.calls {
            return self.site(call, Callee::Unknown);
        }
        let mut computed_from = Vec::new();
        for (index, argument) in call.arguments().enumerate() {
            match assembly.input(index) {
                Input::Operand => computed_from.push(argument),
                Input::Address => self.escape(argument),
                Input::Kept => self.leak(argument),
            }
        }
        self.compute(call.value(), computed_from);
    }
}
