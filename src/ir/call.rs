//! Calls, of functions, intrinsics and inline assembly.

use inkwell::llvm_sys::LLVMValueKind;
use inkwell::llvm_sys::core::*;

use super::{Attributes, Function, Inst, Opcode, Slot, Type, Value, ffi, subtype};

subtype! {
    /// A `call`, `invoke` or `callbr`. Its arguments are its first operands.
    Call: Inst
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ModRef {
    pub reads: bool,
    pub writes: bool,
}

impl ModRef {
    pub fn any(self) -> bool {
        self.reads || self.writes
    }
}

/// What the attributes of a call and its callee allow it to do to memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Effects {
    /// To memory that its pointer arguments point into.
    pub arguments: ModRef,
    /// To memory that the module cannot reach.
    pub hidden: ModRef,
    pub other: ModRef,
}

impl Effects {
    pub fn any(self) -> bool {
        self.arguments.any() || self.hidden.any() || self.other.any()
    }
}

pub struct InlineAsm {
    pub text: String,
    pub constraints: String,
    pub has_side_effects: bool,
}

impl Call {
    pub fn inst(self) -> Inst {
        self.0
    }

    pub fn called_value(self) -> Value {
        self.operand(self.operand_count() - 1)
    }

    pub fn function_type(self) -> Type {
        // SAFETY: live handle of a call.
        Type::of(unsafe { LLVMGetCalledFunctionType(self.raw()) })
    }

    /// Whether calling `function` here agrees with its type and convention.
    pub fn fits(self, function: Function) -> bool {
        // SAFETY: live handle of a call.
        let convention = unsafe { LLVMGetInstructionCallConv(self.raw()) };
        function.value_type() == self.function_type() && function.calling_convention() == convention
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
                text: String::from_utf8_lossy(ffi::bytes(text, text_size)).into_owned(),
                constraints: String::from_utf8_lossy(ffi::bytes(constraints, constraints_size)).into_owned(),
                has_side_effects: LLVMGetInlineAsmHasSideEffects(called.raw()) != 0,
            }
        })
    }

    pub fn argument_count(self) -> usize {
        // SAFETY: live handle of a call.
        unsafe { LLVMGetNumArgOperands(self.raw()) as usize }
    }

    pub fn arguments(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        (0..self.argument_count()).map(move |index| self.operand(index))
    }

    /// Whether this is an ordinary `call`: no `invoke`, no `musttail` and no operand bundles.
    pub fn is_plain(self) -> bool {
        self.opcode() == Opcode::Call && !self.is_must_tail() && self.operand_count() == self.argument_count() + 1
    }

    pub fn cannot_be_duplicated(self) -> bool {
        self.has(Slot::Function, "noduplicate")
    }

    pub fn is_must_tail(self) -> bool {
        ffi::sf_is_must_tail(self)
    }

    /// The attributes on the call itself.
    pub fn attributes(self, slot: Slot) -> Attributes {
        Attributes::new(self.value(), slot)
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

    pub fn effects(self) -> Effects {
        let raw = ffi::sf_call_effects(self);
        let decode = |bits: u8| ModRef { reads: bits & 1 != 0, writes: bits & 2 != 0 };
        Effects { arguments: decode(raw.arguments), hidden: decode(raw.hidden), other: decode(raw.other) }
    }

    pub fn limit_to_argument_memory(self) {
        ffi::sf_limit_to_argument_memory(self);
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

    /// Calls `function`, with its type. The caller makes the arguments fit.
    pub fn set_callee(self, function: Function) {
        ffi::sf_set_callee(self, function);
    }

    /// Replaces this plain call by one of `callee`, which has the same result and other parameters. Argument `index`
    /// gets the attributes that argument `from[index]` had, or none.
    pub fn rebuild(self, callee: Function, arguments: &[Value], from: &[Option<usize>]) -> Self {
        assert!(!self.is_erased() && self.is_plain() && callee.value_type().result() == self.ty());
        assert!(callee.arguments().map(|parameter| parameter.ty()).eq(arguments.iter().map(|value| value.ty())));
        // SAFETY: a `call` in a block, and one argument of the right type for each parameter.
        let new = unsafe { ffi::sf_rebuild_call(self, callee, arguments.as_ptr()) };
        super::attributes::reorder(new.value(), from);
        new.take_name(self.value());
        self.replace_with(new.value());
        new
    }

    /// Whether a plain call has the `tail` marker, which promises that the callee reads none of the caller's stack.
    pub fn is_tail(self) -> bool {
        assert!(self.is_plain());
        // SAFETY: a `call`.
        unsafe { LLVMIsTailCall(self.raw()) != 0 }
    }

    pub fn clear_tail(self) {
        if self.is_tail() {
            // SAFETY: a `call`.
            unsafe { LLVMSetTailCall(self.raw(), 0) }
        }
    }

    /// Makes a `memmove` a `memcpy`. The caller has proved that the two ranges are apart.
    pub fn rule_out_overlap(self) {
        const NAME: &str = "llvm.memcpy";
        assert_eq!(self.intrinsic(), Some("llvm.memmove"));
        let mut types = [0, 1, 2].map(|index| self.operand(index).ty().raw());
        // SAFETY: LLVM reads that many bytes. Both intrinsics are overloaded on these three types.
        let memcpy = Value::of(unsafe {
            let id = LLVMLookupIntrinsicID(NAME.as_ptr().cast(), NAME.len());
            LLVMGetIntrinsicDeclaration(self.function().module().raw(), id, types.as_mut_ptr(), types.len())
        });
        self.set_callee(memcpy.as_function().expect("an intrinsic is a function"));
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

    /// Makes an indirect call direct. If `guarded`, a new direct call runs when the pointer equals `target`, and this
    /// one stays for the other cases.
    pub fn promote(self, target: Function, guarded: bool) -> Self {
        assert!(!self.is_erased() && self.is_plain() && self.fits(target));
        // SAFETY: a plain call in a block, and a function of its type.
        unsafe { ffi::sf_promote_call(self, target, guarded) }
    }
}
