//! Reduces calls to flows: of functions, of intrinsics, of the runtime and of inline assembly.

use super::flows::{ANY_SIZE, Callee, Flow, Shape, Site, Span};
use super::lower::Lowering;
use super::targets::Marks;
use crate::analysis::address::ScopedAtomic;
use crate::ir::{Call, InlineAsm, Slot, TypeKind};
use crate::target::Gpu;
use crate::target::assembly::{Assembly, Input};
use crate::target::intrinsics::Intrinsic;
use crate::target::runtime::Runtime;

/// The number of AMDGPU's `HW_REG_SH_MEM_BASES`.
const APERTURE_REGISTER: i64 = 15;

impl Lowering<'_> {
    pub fn call(&mut self, call: Call) {
        if let Some((name, kind)) = call.intrinsic().zip(Intrinsic::of(call)) {
            return self.intrinsic(call, name, kind);
        }
        if let Some(asm) = call.inline_asm() {
            return self.assembly(call, &asm);
        }
        if let Some(runtime) = Runtime::of(call) {
            return self.runtime(call, runtime);
        }
        let called = call.called_value();
        let callee = match call.callee() {
            // The calls of a function that we may not edit must go on to the general versions.
            _ if !call.is_plain() || !self.may_change => Callee::Unknown,
            Some(callee) if self.program.is_seen(callee) => Callee::Direct(callee),
            _ if called.is_constant() => Callee::Unknown,
            _ => Callee::Indirect(self.node(called)),
        };
        self.site(call, callee);
    }

    fn site(&mut self, call: Call, callee: Callee) {
        let arguments = call.arguments().flat_map(|argument| self.inputs(argument)).collect();
        if let Callee::Unknown = callee {
            call.operands().skip(call.argument_count()).for_each(|bundled| self.leak(bundled));
        }
        let results = self.nodes(call.value());
        self.out.sites.push(Site { call, callee, arguments, results });
        self.add(Flow::Call(self.out.sites.len() - 1));
    }

    fn intrinsic(&mut self, call: Call, name: &'static str, kind: Intrinsic) {
        let result = call.value();
        let alignment = |index| call.attributes(Slot::Parameter(index)).number("align").unwrap_or(1);
        let length = || call.operand(2).as_int().and_then(|size| u64::try_from(size).ok());
        match name {
            _ if kind == Intrinsic::Transfer => {
                let (to, from) = (self.node(call.operand(0)), self.node(call.operand(1)));
                let span = self.byte_span(length(), call, alignment(0).min(alignment(1)));
                self.add(Flow::Transfer { to, from, span });
            }
            _ if kind == Intrinsic::Fill => {
                let (address, span) = (self.node(call.operand(0)), self.byte_span(length(), call, alignment(0)));
                let nulls = call.operand(1).is_zero() && span.words && span.size.is_multiple_of(self.program.word);
                let from = if nulls {
                    Some(self.node(call.operand(0).ty().in_space(Gpu::GENERIC).zero()))
                } else {
                    self.inputs(call.operand(1))[0]
                };
                self.add(Flow::Store { from, address, span: Span { words: nulls, ..span } });
            }
            "llvm.masked.load" | "llvm.masked.gather" => {
                let to = self.nodes(result);
                self.load(to.clone(), call.ty(), call.operand(0), 1);
                self.copy(to, call.operand(call.argument_count() - 1));
            }
            "llvm.masked.store" | "llvm.masked.scatter" => self.store(call.operand(0), call.operand(1), 1),
            _ if kind == Intrinsic::Mask => self.mask(call.inst()),
            "llvm.nvvm.mapa" => {
                self.lose(call.operand(0));
                let to = self.node(result);
                self.seed(to, Marks::CLUSTER | Marks::ANONYMOUS);
            }
            "llvm.amdgcn.s.getreg" if call.operand(0).as_int().is_none_or(|field| field & 63 == APERTURE_REGISTER) => {
                self.add(Flow::Make(Marks::FOREIGN));
            }
            _ if ScopedAtomic::named(name).is_some() => self.update(result, call.operand(0), call.arguments().skip(1)),
            _ => match kind {
                Intrinsic::Lifetime | Intrinsic::Inert | Intrinsic::Query => self.compute(result, []),
                // Another lane's stack address must not be taken for this one's.
                Intrinsic::FromAnotherLane if !self.target.subtarget.stack_is_per_lane_only() => {
                    self.compute(result, [call.operand(0)]);
                }
                Intrinsic::Identity | Intrinsic::FromAnotherLane => {
                    let to = self.nodes(result);
                    self.copy(to, call.operand(0));
                }
                Intrinsic::UnknownCode => self.site(call, Callee::Unknown),
                _ => self.other_intrinsic(call),
            },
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
        let is_pure = !call.effects().any() && call.ty().scalar().kind() != TypeKind::Float;
        let is_pointer = |index: &usize| call.operand(*index).space().is_some();
        let (pointers, numbers): (Vec<_>, Vec<_>) = (0..call.argument_count()).partition(is_pointer);
        // Some return the pointer that they are said not to capture.
        let may_return_it = !call.effects().any() && call.value().space() == Some(Gpu::GENERIC);
        for index in pointers {
            let is_only_accessed = call.does_not_capture(index) && !may_return_it;
            if is_only_accessed { self.lose(call.operand(index)) } else { self.leak(call.operand(index)) }
        }
        let numbers = numbers.into_iter().map(|index| call.operand(index));
        if is_pure {
            self.compute(call.value(), numbers);
        } else {
            numbers.for_each(|number| self.leak(number));
            self.compute(call.value(), []);
        }
        // Such as `stacksave`. A pointer that an intrinsic loads would do without, but those are rare.
        for to in self.nodes(call.value()).map(super::flows::Node) {
            if self.out.shape(to) == Shape::Pointer {
                self.seed(to, Marks::FOREIGN);
            }
        }
    }

    fn runtime(&mut self, call: Call, runtime: Runtime) {
        match runtime {
            Runtime::Allocate { .. } => {
                let to = self.node(call.value());
                let elsewhere = if self.program.heap_may_move { Marks::LOCAL } else { Marks::empty() };
                self.seed(to, Marks::GLOBAL | Marks::ANONYMOUS | elsewhere);
            }
            Runtime::Free | Runtime::Inert => self.compute(call.value(), []),
        }
    }

    fn assembly(&mut self, call: Call, asm: &InlineAsm) {
        let assembly = Assembly::read(asm, self.program.gpu);
        if !assembly.makes.is_empty() {
            self.add(Flow::Make(assembly.makes.iter().map(|&memory| Marks::of(memory)).collect()));
        }
        if assembly.calls {
            return self.site(call, Callee::Unknown);
        }
        let mut computed_from = Vec::new();
        for (index, argument) in call.arguments().enumerate() {
            match assembly.input(index) {
                Input::Operand => computed_from.push(argument),
                Input::Address => self.lose(argument),
                Input::Kept => self.leak(argument),
            }
        }
        self.compute(call.value(), computed_from);
    }
}
