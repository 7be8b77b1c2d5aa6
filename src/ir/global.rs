//! Global variables and aliases, and what they share with functions.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMDLLStorageClass, LLVMUnnamedAddr, LLVMVisibility, comdat};

use super::{Linkage, Module, Space, Type, Value, ffi, mark_erased, subtype};

subtype! {
    /// A function, variable, alias or ifunc.
    Global: Value
}

subtype! {
    /// A global variable.
    Variable: Global
}

subtype! {
    /// A global alias.
    Alias: Global
}

impl Global {
    pub fn global(self) -> Self {
        self
    }

    fn parent(self) -> Option<Module> {
        // SAFETY: live handle of a global.
        Module::new(unsafe { LLVMGetGlobalParent(self.raw()) })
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
        // SAFETY: live handle of a global.
        unsafe { LLVMIsDeclaration(self.raw()) != 0 }
    }

    pub fn linkage(self) -> Linkage {
        // SAFETY: live handle of a global.
        unsafe { LLVMGetLinkage(self.raw()) }.into()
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
        let variable = self.as_alias().map_or(self.value(), Alias::aliasee).as_variable();
        // SAFETY: live handle of a variable.
        variable.is_some_and(|variable| unsafe { LLVMIsThreadLocal(variable.raw()) } != 0)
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
        // SAFETY: a function or variable.
        unsafe {
            LLVMSetVisibility(self.raw(), LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetDLLStorageClass(self.raw(), LLVMDLLStorageClass::LLVMDefaultStorageClass);
            LLVMSetLinkage(self.raw(), Linkage::Internal.into());
            comdat::LLVMSetComdat(self.raw(), std::ptr::null_mut());
        }
    }

    /// Keeps a `linkonce_odr` definition in the module even if nothing there uses it.
    pub fn keep_symbol(self) {
        if self.linkage() == Linkage::LinkOnceODR {
            // SAFETY: live handle of a global.
            unsafe { LLVMSetLinkage(self.raw(), Linkage::WeakODR.into()) }
        }
    }

    /// Whether the address means nothing, so that equal constants may be merged.
    pub fn has_unnamed_address(self) -> bool {
        // SAFETY: live handle of a global.
        unsafe { LLVMGetUnnamedAddress(self.raw()) == LLVMUnnamedAddr::LLVMGlobalUnnamedAddr }
    }

    /// Drops the constant expressions over this global that nothing uses, so that its uses are all real.
    pub fn remove_dead_constant_users(self) {
        ffi::sf_remove_dead_constant_users(self);
    }

    pub(crate) fn detach(self) {
        if !self.is_erased() {
            // SAFETY: a global in a module.
            unsafe { ffi::sf_detach_global(self) };
            mark_erased(self.value());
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
        // SAFETY: a constant of the variable's type.
        unsafe { LLVMSetInitializer(self.raw(), value.raw()) }
    }

    /// Whether the variable is declared `constant`.
    pub fn is_immutable(self) -> bool {
        // SAFETY: live handle of a variable.
        unsafe { LLVMIsGlobalConstant(self.raw()) != 0 }
    }

    /// The stated alignment, if there is one.
    pub fn alignment(self) -> Option<u64> {
        // SAFETY: live handle of a variable.
        Some(u64::from(unsafe { LLVMGetAlignment(self.raw()) })).filter(|&bytes| bytes != 0)
    }

    /// Whether this module decides where the variable lies, so that a larger alignment takes effect.
    pub fn can_raise_alignment(self) -> bool {
        ffi::sf_can_raise_alignment(self)
    }

    pub fn set_alignment(self, bytes: u64) {
        assert!(bytes.is_power_of_two());
        // SAFETY: a variable and a power of two.
        unsafe { LLVMSetAlignment(self.raw(), bytes.min(1 << 31) as u32) }
    }

    /// A variable like this one in `space`, with no name and in no comdat.
    pub fn twin_in(self, space: Space) -> Self {
        ffi::sf_twin_variable(self, space)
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
