//! Modules.

use std::iter::successors;
use std::mem::ManuallyDrop;

use inkwell::module::Linkage;
use inkwell::values::{BasicMetadataValueEnum, UnnamedAddress};
use llvm_sys::core::{LLVMGetFirstGlobalAlias, LLVMGetModuleInlineAsm, LLVMGetNextGlobalAlias};

use super::ffi;
use super::handles::{Alias, Function, Global, Module, Space, Type, Value, Variable};

impl Module {
    pub(super) fn inner(self) -> ManuallyDrop<inkwell::module::Module<'static>> {
        // SAFETY: live handle, which `ManuallyDrop` keeps inkwell from freeing.
        ManuallyDrop::new(unsafe { inkwell::module::Module::new(self.0.as_ptr()) })
    }

    /// The first part of the target triple, such as `x86_64`.
    pub fn architecture(self) -> String {
        self.inner().get_triple().as_str().to_string_lossy().split('-').next().unwrap_or_default().to_owned()
    }

    /// Whether the triple names NVIDIA's OpenCL driver, and not CUDA's.
    pub fn is_for_nvcl(self) -> bool {
        self.inner().get_triple().as_str().to_string_lossy().split('-').any(|part| part == "nvcl")
    }

    /// The functions as they are now, declarations included.
    pub fn functions(self) -> impl Iterator<Item = Function> {
        Vec::from_iter(self.inner().get_functions()).into_iter().map(Function)
    }

    /// The functions that have a body.
    pub fn definitions(self) -> impl Iterator<Item = Function> {
        self.functions().filter(|function| !function.is_declaration())
    }

    pub fn variables(self) -> impl Iterator<Item = Variable> {
        Vec::from_iter(self.inner().get_globals()).into_iter().map(|global| Variable(Global(global)))
    }

    pub fn aliases(self) -> impl Iterator<Item = Alias> {
        // SAFETY: live handle; nothing edits the list during the walk.
        let all = unsafe {
            let first = Value::new(LLVMGetFirstGlobalAlias(self.0.as_ptr()));
            Vec::from_iter(successors(first, |at| Value::new(LLVMGetNextGlobalAlias(at.raw()))))
        };
        all.into_iter().filter_map(Value::as_alias)
    }

    /// The value of an integer module flag.
    pub fn flag(self, name: &str) -> Option<i64> {
        match self.inner().get_flag(name)?.get_node_values()?[..] {
            [BasicMetadataValueEnum::IntValue(number)] => number.get_sign_extended_constant(),
            _ => None,
        }
    }

    /// The module-level assembly.
    pub fn assembly(self) -> String {
        let mut size = 0;
        // SAFETY: live handle; LLVM reports the length of the text that it keeps.
        unsafe { ffi::string(LLVMGetModuleInlineAsm(self.0.as_ptr(), &mut size), size) }
    }

    pub fn int_type(self, bits: u32) -> Type {
        Type::from_inkwell(self.inner().get_context().i8_type()).with_int_bits(bits)
    }

    pub fn pointer_type(self, space: Space) -> Type {
        self.int_type(8).in_space(space)
    }

    /// A constant array of `i8`.
    pub fn bytes(self, bytes: &[u8]) -> Value {
        Value::from_inkwell(self.inner().get_context().const_string(bytes, false))
    }

    /// Adds functions to `llvm.compiler.used`. No handle to that list may be held.
    pub fn list_as_used(self, functions: &[Function]) {
        // SAFETY: that many globals.
        unsafe { ffi::sf_list_as_used(self, functions.as_ptr(), functions.len()) }
    }

    /// Adds a private constant whose address means nothing.
    pub fn add_constant(self, name: &str, value: Value, space: Space) -> Variable {
        let global = self.inner().add_global(value.ty(), Some(space.inner()), name);
        global.set_linkage(Linkage::Private);
        global.set_constant(true);
        global.set_unnamed_address(UnnamedAddress::Global);
        global.set_initializer(&value);
        Variable(Global(global))
    }
}
