//! Global variables and aliases, and what they share with functions.

use std::ptr::NonNull;

use inkwell::module::Linkage;
use inkwell::values::UnnamedAddress;
use inkwell::{DLLStorageClass, GlobalVisibility};
use llvm_sys::core::*;

use super::ffi;
use super::handles::{Alias, ERASED, Global, Module, Space, Type, Value, Variable};

impl Global {
    pub fn global(self) -> Self {
        self
    }

    fn parent(self) -> Option<Module> {
        // SAFETY: live handle of a global.
        NonNull::new(unsafe { LLVMGetGlobalParent(self.raw()) }).map(Module)
    }

    pub fn module(self) -> Module {
        self.parent().expect("the global was erased")
    }

    pub fn is_erased(self) -> bool {
        self.parent().is_none()
    }

    /// The type of what the global holds, or of the function.
    pub fn value_type(self) -> Type {
        // SAFETY: live handle of a global.
        Type::of(unsafe { LLVMGlobalGetValueType(self.raw()) })
    }

    pub fn is_declaration(self) -> bool {
        self.0.is_declaration()
    }

    pub fn linkage(self) -> Linkage {
        self.0.get_linkage()
    }

    /// Whether every module that uses it may have a definition, as of a template or an inline function.
    pub fn is_inline(self) -> bool {
        matches!(self.linkage(), Linkage::LinkOnceODR | Linkage::WeakODR)
    }

    /// Whether no other module can name this global.
    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    /// Whether this is a definition that the linker cannot replace by one that means something else.
    pub fn is_final(self) -> bool {
        !self.is_declaration() && self.linkage() != Linkage::AvailableExternally && !ffi::sf_is_interposable(self)
    }

    /// Whether each thread sees another variable under this name.
    pub fn is_thread_local(self) -> bool {
        self.as_alias().map_or(self.value(), Alias::aliasee).as_variable().is_some_and(|it| it.0.0.is_thread_local())
    }

    fn is_object(self) -> bool {
        self.as_function().is_some() || self.as_variable().is_some()
    }

    /// Whether the linker keeps or drops this global together with others.
    pub fn shares_comdat(self) -> bool {
        // SAFETY: a function or variable.
        self.is_object() && unsafe { ffi::sf_comdat_size(self) } > 1
    }

    /// Gives a function or variable internal linkage.
    pub fn make_local(self) {
        assert!(self.is_object());
        self.0.set_visibility(GlobalVisibility::Default);
        self.0.set_dll_storage_class(DLLStorageClass::Default);
        self.0.set_linkage(Linkage::Internal);
        // SAFETY: a function or variable.
        unsafe { llvm_sys::comdat::LLVMSetComdat(self.raw(), std::ptr::null_mut()) }
    }

    /// Keeps a `linkonce_odr` definition in the module even if nothing there uses it.
    pub fn keep_symbol(self) {
        if self.linkage() == Linkage::LinkOnceODR {
            self.0.set_linkage(Linkage::WeakODR);
        }
    }

    /// Whether the address means nothing, so that equal constants may be merged.
    pub fn has_unnamed_address(self) -> bool {
        self.0.get_unnamed_address() == UnnamedAddress::Global
    }

    pub(crate) fn detach(self) {
        if !self.is_erased() {
            // SAFETY: a global in a module.
            unsafe { ffi::sf_detach_global(self) };
            ERASED.with_borrow_mut(|erased| erased.push(self.value()));
        }
    }
}

impl Variable {
    /// The initialiser as written, which the linker or the host may replace.
    pub fn initializer(self) -> Option<Value> {
        // SAFETY: live handle of a variable.
        Value::new(unsafe { LLVMGetInitializer(self.raw()) })
    }

    /// The initialiser, if the variable is sure to start with it.
    pub fn definitive_initializer(self) -> Option<Value> {
        self.initializer().filter(|_| ffi::sf_has_definitive_initializer(self))
    }

    pub fn set_initializer(self, value: Value) {
        assert!(value.is_constant() && value.ty() == self.value_type());
        self.0.0.set_initializer(&value);
    }

    /// Whether the variable is declared `constant`.
    pub fn is_immutable(self) -> bool {
        self.0.0.is_constant()
    }

    /// The stated alignment, if there is one.
    pub fn alignment(self) -> Option<u64> {
        Some(u64::from(self.0.0.get_alignment())).filter(|&bytes| bytes != 0)
    }

    pub fn set_alignment(self, bytes: u64) {
        assert!(bytes.is_power_of_two());
        self.0.0.set_alignment(bytes.min(1 << 31) as u32);
    }

    /// Removes the variable. Any uses that are left become poison.
    pub fn erase(self) {
        self.detach();
    }
}

impl Alias {
    pub fn aliasee(self) -> Value {
        self.operand(0)
    }

    pub fn set_aliasee(self, value: Value) {
        assert!(value.is_constant() && value.ty() == self.ty());
        // SAFETY: a constant of the alias's type.
        unsafe { LLVMAliasSetAliasee(self.raw(), value.raw()) }
    }
}

ffi::forward! {
    Global:
    /// Drops the constant expressions over this global that nothing uses, so that its uses are all real.
    fn remove_dead_constant_users() = sf_remove_dead_constant_users;
}

ffi::forward! {
    Variable:
    /// Whether this module decides where the variable lies, so that a larger alignment takes effect.
    fn can_raise_alignment() -> bool = sf_can_raise_alignment;
    /// A variable like this one in `space`, with no name and in no comdat.
    fn twin_in(space: Space) -> Variable = sf_twin_variable;
}
