//! Values of any kind, their operands and their uses.

use std::ffi::CStr;
use std::fmt;
use std::iter::successors;
use std::ptr::NonNull;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::llvm_sys::{LLVMOpcode, LLVMValue, LLVMValueKind as Kind};

use super::{Alias, Argument, Call, Function, Global, Inst, Opcode, Space, Type, Variable, ffi};

/// An instruction, argument, constant or any other operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(NonNull<LLVMValue>);

/// One operand slot of an instruction or constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Use {
    pub user: Value,
    pub index: usize,
}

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
        ffi::sf_type(self)
    }

    /// The address space of a pointer or vector of pointers.
    pub fn space(self) -> Option<Space> {
        ffi::sf_space(self).known()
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

    /// Moves the name of `other` to this value. A constant takes none.
    pub fn take_name(self, other: Self) {
        ffi::sf_take_name(self, other);
    }

    pub fn as_inst(self) -> Option<Inst> {
        ffi::sf_is_instruction(self).then_some(Inst(self))
    }

    /// This value as a `call`, `invoke` or `callbr`.
    pub fn as_call(self) -> Option<Call> {
        ffi::sf_is_call(self).then_some(Call(Inst(self)))
    }

    pub fn as_argument(self) -> Option<Argument> {
        (self.kind() == Kind::LLVMArgumentValueKind).then_some(Argument(self))
    }

    pub fn as_global(self) -> Option<Global> {
        use Kind::*;
        matches!(
            self.kind(),
            LLVMFunctionValueKind | LLVMGlobalVariableValueKind | LLVMGlobalAliasValueKind | LLVMGlobalIFuncValueKind
        )
        .then_some(Global(self))
    }

    pub fn as_function(self) -> Option<Function> {
        (self.kind() == Kind::LLVMFunctionValueKind).then_some(Function(Global(self)))
    }

    pub fn as_variable(self) -> Option<Variable> {
        (self.kind() == Kind::LLVMGlobalVariableValueKind).then_some(Variable(Global(self)))
    }

    pub fn as_alias(self) -> Option<Alias> {
        (self.kind() == Kind::LLVMGlobalAliasValueKind).then_some(Alias(Global(self)))
    }

    /// The opcode of an instruction or constant expression.
    pub fn operator(self) -> Option<Opcode> {
        let opcode = ffi::sf_opcode(self);
        // SAFETY: the shim returns zero or an `LLVMOpcode` of the LLVM that llvm-sys describes.
        (opcode != 0).then(|| unsafe { std::mem::transmute::<u32, LLVMOpcode>(opcode) }.into())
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

    /// Whether this is a `swifterror` argument or alloca, which may only be read as a pointer.
    pub fn is_swift_error(self) -> bool {
        ffi::sf_is_swift_error(self)
    }

    /// Whether an instruction or global carries metadata of that kind.
    pub fn has_metadata(self, kind: &str) -> bool {
        ffi::sf_has_metadata(self, kind.into())
    }

    /// The number of operands. A global's initialiser or aliasee counts as one.
    pub fn operand_count(self) -> usize {
        ffi::sf_operand_count(self) as usize
    }

    pub fn operand(self, index: usize) -> Self {
        ffi::sf_operand(self, index).expect("no such operand")
    }

    pub fn operands(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// The uses, as they are now: editing does not disturb the list. Plain numbers and nulls list none.
    pub fn uses(self) -> Vec<Use> {
        self.first_uses(usize::MAX)
    }

    /// At most `limit` of the uses, in time that does not depend on the rest.
    pub fn first_uses(self, limit: usize) -> Vec<Use> {
        // SAFETY: live handle, and nothing edits the use list during the walk.
        unsafe {
            successors(NonNull::new(LLVMGetFirstUse(self.raw())), |at| NonNull::new(LLVMGetNextUse(at.as_ptr())))
                .take(limit)
                .map(|at| Use {
                    user: Self::of(LLVMGetUser(at.as_ptr())),
                    index: ffi::sf_use_index(at.as_ptr()) as usize,
                })
                .collect()
        }
    }

    pub fn is_used(self) -> bool {
        // SAFETY: live handle.
        !unsafe { LLVMGetFirstUse(self.raw()) }.is_null()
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
        // SAFETY: live handle; the message is a C string, which is copied before it is freed.
        let text = unsafe {
            let message = LLVMPrintValueToString(self.raw());
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            LLVMDisposeMessage(message);
            text
        };
        out.write_str(text.trim())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
