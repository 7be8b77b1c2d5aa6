//! Calls, of functions, intrinsics and inline assembly.

use inkwell::values::{CallSiteValue, InstructionOpcode as Opcode};
use llvm_sys::core::*;
use llvm_sys::{LLVMTailCallKind, LLVMValueKind};

use super::attributes::{self, Attributes, Owner, Slot};
use super::ffi::{self, Effects};
use super::handles::{Argument, Call, Function, Inst, Type, Value};

pub struct InlineAsm {
    pub text: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

impl Call {
    pub fn inst(self) -> Inst {
        self.0
    }

    fn site(self) -> CallSiteValue<'static> {
        // SAFETY: live handle of a call.
        unsafe { CallSiteValue::new(self.raw()) }
    }

    pub fn called_value(self) -> Value {
        // SAFETY: live handle of a call.
        Value::of(unsafe { LLVMGetCalledValue(self.raw()) })
    }

    pub fn function_type(self) -> Type {
        Type::from_inkwell(self.site().get_called_fn_type())
    }

    /// Whether calling `function` here agrees with its type, its convention and the sizes of what it is passed by value.
    pub fn fits(self, function: Function) -> bool {
        let size = |of: Attributes| of.ty("byval").map(|ty| function.module().layout().alloc_size(ty));
        let is_passed_alike =
            |it: Argument| size(it.attributes()) == size(self.attributes(Slot::Parameter(it.index())));
        function.value_type() == self.function_type()
            && function.calling_convention() == self.calling_convention()
            && (self.called_value() == function.value() || function.arguments().all(is_passed_alike))
    }

    pub fn calling_convention(self) -> u32 {
        self.site().get_call_convention()
    }

    /// The function that is called directly, if the call [fits](Self::fits) it.
    pub fn callee(self) -> Option<Function> {
        self.called_value().as_function().filter(|&callee| self.fits(callee))
    }

    /// The intrinsic's name without its type suffixes, such as `llvm.memcpy`.
    pub fn intrinsic(self) -> Option<&'static str> {
        self.called_value().as_function()?.intrinsic()
    }

    pub fn inline_asm(self) -> Option<InlineAsm> {
        let called = self.called_value();
        let (mut text_size, mut constraints_size) = (0, 0);
        // SAFETY: inline assembly, whose strings are copied at once.
        (called.kind() == LLVMValueKind::LLVMInlineAsmValueKind).then(|| unsafe {
            let text = LLVMGetInlineAsmAsmString(called.raw(), &mut text_size);
            let constraints = LLVMGetInlineAsmConstraintString(called.raw(), &mut constraints_size);
            InlineAsm {
                text: ffi::string(text, text_size),
                constraints: ffi::string(constraints, constraints_size),
                has_side_effects: LLVMGetInlineAsmHasSideEffects(called.raw()) != 0,
            }
        })
    }

    pub fn argument_count(self) -> usize {
        self.site().count_arguments() as usize
    }

    pub fn arguments(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..self.argument_count()).map(move |index| self.operand(index))
    }

    /// Whether this is an ordinary `call`: no `invoke`, no `musttail` and no operand bundles.
    pub fn is_plain(self) -> bool {
        self.is(Opcode::Call) && !self.is_must_tail() && self.operand_count() == self.argument_count() + 1
    }

    pub fn is_must_tail(self) -> bool {
        self.0.0.get_tail_call_kind() == Ok(LLVMTailCallKind::LLVMTailCallKindMustTail)
    }

    /// The attributes on the call itself.
    pub fn attributes(self, slot: Slot) -> Attributes {
        Attributes::new(Owner::Call(self.site()), self.value(), slot)
    }

    /// Whether the call or its callee has the attribute.
    pub fn has(self, slot: Slot, name: &'static str) -> bool {
        self.attributes(slot).has(name) || self.callee().is_some_and(|callee| callee.attributes(slot).has(name))
    }

    /// The type that the call copies from argument `index`, if that is passed `byval`.
    pub fn byval_type(self, index: usize) -> Option<Type> {
        let slot = Slot::Parameter(index);
        self.attributes(slot).ty("byval").or_else(|| self.callee()?.attributes(slot).ty("byval"))
    }

    /// Whether the attributes say that argument `index` is not captured.
    pub fn does_not_capture(self, index: usize) -> bool {
        // SAFETY: a call with that argument.
        index < self.argument_count() && unsafe { ffi::sf_does_not_capture(self, index as u32) }
    }

    /// Whether the attributes say that nothing is written through argument `index`.
    pub fn only_reads(self, index: usize) -> bool {
        // SAFETY: a call with that argument.
        index < self.argument_count() && unsafe { ffi::sf_only_reads(self, index as u32) }
    }

    /// Replaces this plain call by one of `callee`, which has the same result and other parameters. Argument `index`
    /// gets the attributes that argument `from[index]` had, or none.
    pub fn rebuild(self, callee: Function, arguments: &[Value], from: &[Option<usize>]) -> Self {
        assert!(!self.is_erased() && self.is_plain() && callee.value_type().result() == self.ty());
        assert!(callee.arguments().map(|parameter| parameter.ty()).eq(arguments.iter().map(|value| value.ty())));
        // SAFETY: a `call` in a block, and one argument of the right type for each parameter.
        let new = unsafe { ffi::sf_rebuild_call(self, callee, arguments.as_ptr()) };
        attributes::reorder(new.value(), from);
        new.take_name(self.value());
        self.replace_with(new.value());
        new
    }

    /// Whether a plain call has the `tail` marker, which promises that the callee reads none of the caller's stack.
    pub fn is_tail(self) -> bool {
        assert!(self.is_plain());
        self.site().is_tail_call()
    }

    pub fn clear_tail(self) {
        if self.is_tail() {
            self.site().set_tail_call(false);
        }
    }

    /// Makes a `memmove` a `memcpy`. The caller has proved that the two ranges are apart.
    pub fn rule_out_overlap(self) {
        assert_eq!(self.intrinsic(), Some("llvm.memmove"));
        let memcpy =
            self.function().module().intrinsic("llvm.memcpy", &[0, 1, 2].map(|index| self.operand(index).ty()));
        self.set_callee(memcpy.expect("every LLVM has that intrinsic"));
    }

    /// Makes a call of inline assembly run `asm`, with these arguments. Its attributes and location stay.
    pub fn set_assembly(self, asm: InlineAsm, arguments: &[Value]) {
        assert!(self.inline_asm().is_some() && arguments.len() == self.argument_count());
        let ty = self.ty().function_of(&Vec::from_iter(arguments.iter().map(|it| it.ty())), false);
        for (index, &argument) in arguments.iter().enumerate().filter(|&(index, it)| *it != self.operand(index)) {
            self.set_operand(index, argument);
            self.attributes(Slot::Parameter(index)).remove("nonnull");
        }
        // SAFETY: a call of inline assembly, and a function type that fits it.
        unsafe {
            ffi::sf_set_assembly(
                self,
                ty,
                asm.text.as_str().into(),
                asm.constraints.as_str().into(),
                asm.has_side_effects,
            )
        }
    }

    /// Calls the overload of the same intrinsic that takes `arguments` and gives this call's type, if there is one.
    /// Otherwise nothing changes.
    pub fn overload_for(self, arguments: &[Value]) -> bool {
        assert!(!self.is_erased() && arguments.len() == self.argument_count());
        let old = self.function_type();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        // SAFETY: a call in a module, and a function type.
        let found =
            old.is_variadic() || unsafe { ffi::sf_redeclare_intrinsic(self, self.ty().function_of(&types, false)) };
        if found {
            arguments.iter().enumerate().for_each(|(index, &argument)| self.set_operand(index, argument));
        }
        found
    }
}

ffi::forward! {
    Call:
    fn effects() -> Effects = sf_call_effects;
    fn limit_to_argument_memory() = sf_limit_to_argument_memory;
    /// Calls `function`, with its type. The caller makes the arguments fit.
    fn set_callee(function: Function) = sf_set_callee;
}
