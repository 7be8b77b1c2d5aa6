//! Values of any kind, their operands and their uses.

use std::fmt;
use std::iter::successors;
use std::ptr::NonNull;

use inkwell::values::{
    AnyValue, AsValueRef, BasicValue, FunctionValue, GlobalValue, InstructionOpcode as Opcode, InstructionValue,
};
use llvm_sys::LLVMValueKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::ffi;
use super::handles::{Alias, Argument, Call, Function, Global, Inst, Space, Type, Use, Value, Variable};

impl Use {
    pub fn get(self) -> Value {
        self.user.operand(self.index)
    }

    /// The user, unless it is a constant.
    pub fn inst(self) -> Option<Inst> {
        self.user.as_inst()
    }
}

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    pub(super) fn of(raw: LLVMValueRef) -> Self {
        Self::new(raw).expect("LLVM returned no value")
    }

    pub(super) fn from_inkwell(value: impl AsValueRef) -> Self {
        Self::of(value.as_value_ref())
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    pub(super) fn kind(self) -> Kind {
        // SAFETY: live handle.
        unsafe { LLVMGetValueKind(self.raw()) }
    }

    /// The plain handle of an instruction, function or other narrower handle.
    pub fn value(self) -> Self {
        self
    }

    pub fn ty(self) -> Type {
        // SAFETY: live handle.
        Type::of(unsafe { LLVMTypeOf(self.raw()) })
    }

    /// The address space of a pointer or vector of pointers.
    pub fn space(self) -> Option<Space> {
        self.ty().space()
    }

    /// The name, with any bytes that are not UTF-8 replaced.
    pub fn name(self) -> String {
        String::from_utf8_lossy(&self.name_bytes()).into_owned()
    }

    fn name_bytes(self) -> Vec<u8> {
        let mut size = 0;
        // SAFETY: live handle; LLVM returns `size` bytes, which are copied at once.
        unsafe { ffi::bytes(LLVMGetValueName2(self.raw(), &mut size), size).to_vec() }
    }

    /// Names this value after `other`, plus a suffix. LLVM adds a number if that name is taken.
    pub fn name_after(self, other: Self, suffix: &str) {
        let name = [other.name_bytes().as_slice(), suffix.as_bytes()].concat();
        // SAFETY: live handle; LLVM copies the bytes.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    pub fn as_inst(self) -> Option<Inst> {
        // SAFETY: an instruction.
        (self.kind() == Kind::LLVMInstructionValueKind).then(|| Inst(unsafe { InstructionValue::new(self.raw()) }))
    }

    /// This value as a `call`, `invoke` or `callbr`.
    pub fn as_call(self) -> Option<Call> {
        self.as_inst()?.as_call()
    }

    pub fn as_argument(self) -> Option<Argument> {
        (self.kind() == Kind::LLVMArgumentValueKind).then_some(Argument(self))
    }

    /// Whether this is a `noalias` argument.
    pub fn is_restricted(self) -> bool {
        self.as_argument().is_some_and(|it| it.attributes().has("noalias"))
    }

    /// Whether it is one that is never written through.
    pub fn is_restricted_input(self) -> bool {
        self.is_restricted() && self.as_argument().is_some_and(|it| it.attributes().has("readonly"))
    }

    pub fn as_global(self) -> Option<Global> {
        // SAFETY: live handle, and then a global.
        unsafe { (!LLVMIsAGlobalValue(self.raw()).is_null()).then(|| Global(GlobalValue::new(self.raw()))) }
    }

    pub fn as_function(self) -> Option<Function> {
        // SAFETY: live handle; inkwell checks the kind.
        unsafe { FunctionValue::new(self.raw()) }.map(Function)
    }

    pub fn as_variable(self) -> Option<Variable> {
        self.as_global().filter(|_| self.kind() == Kind::LLVMGlobalVariableValueKind).map(Variable)
    }

    pub fn as_alias(self) -> Option<Alias> {
        self.as_global().filter(|_| self.kind() == Kind::LLVMGlobalAliasValueKind).map(Alias)
    }

    /// The opcode of an instruction or constant expression.
    pub fn operator(self) -> Option<Opcode> {
        match self.kind() {
            // SAFETY: an instruction.
            Kind::LLVMInstructionValueKind => Some(unsafe { InstructionValue::new(self.raw()) }.get_opcode()),
            // SAFETY: a constant expression.
            Kind::LLVMConstantExprValueKind => Some(unsafe { LLVMGetConstOpcode(self.raw()) }.into()),
            _ => None,
        }
    }

    /// Whether this is an instruction or constant expression with that opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.operator() == Some(opcode)
    }

    /// Whether this is a `getelementptr inbounds`, as an instruction or a constant.
    pub fn is_inbounds(self) -> bool {
        // SAFETY: live handle of a GEP.
        self.is(Opcode::GetElementPtr) && unsafe { LLVMIsInBounds(self.raw()) } != 0
    }

    /// Whether an instruction or global carries metadata of that kind.
    pub fn has_metadata(self, kind: &str) -> bool {
        ffi::sf_has_metadata(self, kind.into())
    }

    /// The number of operands. A global's initialiser or aliasee counts as one.
    pub fn operand_count(self) -> usize {
        // SAFETY: live handle, and then a user.
        unsafe { if LLVMIsAUser(self.raw()).is_null() { 0 } else { LLVMGetNumOperands(self.raw()) as usize } }
    }

    pub fn operand(self, index: usize) -> Self {
        assert!(index < self.operand_count());
        // SAFETY: a user with that operand.
        Self::of(unsafe { LLVMGetOperand(self.raw(), index as u32) })
    }

    pub fn operands(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        // SAFETY: a user with that operand. No edit takes one away.
        (0..self.operand_count() as u32).map(move |index| Self::of(unsafe { LLVMGetOperand(self.raw(), index) }))
    }

    /// The uses, as they are now: editing does not disturb the list. Plain numbers and nulls list none.
    pub fn uses(self) -> Vec<Use> {
        self.first_uses(usize::MAX)
    }

    /// At most `limit` of the uses, in time that does not depend on the rest.
    pub fn first_uses(self, limit: usize) -> Vec<Use> {
        let uses = successors(self.get_first_use(), |at| at.get_next_use()).take(limit).map(|at| at.as_mut_ptr());
        // SAFETY: a use, which nothing edits during the walk.
        uses.map(|at| unsafe { Use { user: Self::of(LLVMGetUser(at)), index: ffi::sf_use_index(at) as usize } })
            .collect()
    }

    /// The user of each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        self.uses().into_iter().map(|at| at.user)
    }

    pub fn is_used(self) -> bool {
        self.get_first_use().is_some()
    }

    pub fn replace_uses_with(self, new: Self) {
        assert!(self.ty() == new.ty() && self != new, "cannot replace {self} by {new}");
        assert!(!self.is_constant() || new.is_constant(), "a constant can only be replaced by a constant");
        // SAFETY: live handles of one type, and constant users get a constant.
        unsafe { LLVMReplaceAllUsesWith(self.raw(), new.raw()) }
    }
}

/// The value as LLVM prints it. This numbers the whole function, so it is for rare messages only.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.print_to_string().to_string_lossy().trim())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

ffi::forward! {
    Value:
    /// Moves the name of `other` to this value. A constant takes none.
    fn take_name(other: Value) = sf_take_name;
    /// Whether this is a `swifterror` argument or alloca, which may only be read as a pointer.
    fn is_swift_error() -> bool = sf_is_swift_error;
}
