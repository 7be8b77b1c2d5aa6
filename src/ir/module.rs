//! Modules.

use std::ffi::CStr;
use std::iter::successors;
use std::ptr::NonNull;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMModule, LLVMUnnamedAddr};

use super::{Alias, Function, Global, Layout, Linkage, Space, Type, Value, Variable};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Module(NonNull<LLVMModule>);

type First = unsafe extern "C" fn(LLVMModuleRef) -> LLVMValueRef;
type Next = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

impl Module {
    pub(super) fn new(raw: LLVMModuleRef) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    pub(super) fn raw(self) -> LLVMModuleRef {
        self.0.as_ptr()
    }

    pub fn triple(self) -> String {
        // SAFETY: live handle; the C string is copied at once.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw())) }.to_string_lossy().into_owned()
    }

    pub fn layout(self) -> Layout {
        Layout::of(self)
    }

    fn list(self, first: First, next: Next) -> impl Iterator<Item = Global> {
        // SAFETY: `first` and `next` walk one of the module's lists, which nothing edits until they are done.
        let all =
            unsafe { successors(Value::new(first(self.raw())), |at| Value::new(next(at.raw()))).collect::<Vec<_>>() };
        all.into_iter().map(Global)
    }

    /// The functions as they are now, declarations included.
    pub fn functions(self) -> impl Iterator<Item = Function> {
        self.list(LLVMGetFirstFunction, LLVMGetNextFunction).map(Function)
    }

    /// The functions that have a body.
    pub fn definitions(self) -> impl Iterator<Item = Function> {
        self.functions().filter(|function| !function.is_declaration())
    }

    pub fn variables(self) -> impl Iterator<Item = Variable> {
        self.list(LLVMGetFirstGlobal, LLVMGetNextGlobal).map(Variable)
    }

    pub fn aliases(self) -> impl Iterator<Item = Alias> {
        self.list(LLVMGetFirstGlobalAlias, LLVMGetNextGlobalAlias).map(Alias)
    }

    /// The operands of each node of the named metadata that are values or strings. Others are `None`.
    pub fn named_metadata(self, name: &CStr) -> Vec<Vec<Option<Value>>> {
        // SAFETY: live handle; each buffer has the length that LLVM has just reported, and holds nodes.
        unsafe {
            let mut nodes =
                vec![std::ptr::null_mut(); LLVMGetNamedMetadataNumOperands(self.raw(), name.as_ptr()) as usize];
            LLVMGetNamedMetadataOperands(self.raw(), name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| Value::of(node).metadata_operands()).collect()
        }
    }

    /// The value of an integer module flag.
    pub fn flag(self, name: &str) -> Option<i64> {
        self.named_metadata(c"llvm.module.flags").into_iter().find_map(|flag| match flag[..] {
            [_, Some(key), Some(value)] if key.metadata_string()? == name => value.as_int(),
            _ => None,
        })
    }

    /// The module-level assembly.
    pub fn assembly(self) -> String {
        let mut size = 0;
        // SAFETY: live handle; LLVM reports the length of the text that it keeps.
        let text = unsafe { super::ffi::bytes(LLVMGetModuleInlineAsm(self.raw(), &mut size), size) };
        String::from_utf8_lossy(text).into_owned()
    }

    pub fn int_type(self, bits: u32) -> Type {
        // SAFETY: live handle.
        Type::of(unsafe { LLVMInt8TypeInContext(LLVMGetModuleContext(self.raw())) }).with_int_bits(bits)
    }

    pub fn pointer_type(self, space: Space) -> Type {
        self.int_type(8).in_space(space)
    }

    /// Adds functions to `llvm.compiler.used`. No handle to that list may be held.
    pub fn list_as_used(self, functions: &[Function]) {
        // SAFETY: that many globals.
        unsafe { super::ffi::sf_list_as_used(self, functions.as_ptr(), functions.len()) }
    }

    /// Adds a private constant whose address means nothing.
    pub fn add_constant(self, name: &CStr, value: Value, space: Space) -> Variable {
        // SAFETY: live handles; the setters get the variable that was just made.
        let variable = unsafe {
            let raw = LLVMAddGlobalInAddressSpace(self.raw(), value.ty().raw(), name.as_ptr(), space.0);
            LLVMSetLinkage(raw, Linkage::Private.into());
            LLVMSetGlobalConstant(raw, 1);
            LLVMSetUnnamedAddress(raw, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
            Variable(Global(Value::of(raw)))
        };
        variable.set_initializer(value);
        variable
    }
}
