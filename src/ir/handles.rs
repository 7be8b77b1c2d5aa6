//! The handles. Each is inkwell's own if that accepts all valid IR, and otherwise has inkwell's traits.

use std::cell::RefCell;
use std::ptr::NonNull;

use inkwell::basic_block::BasicBlock;
use inkwell::types::{AnyType, AsTypeRef, BasicType};
use inkwell::values::{AggregateValue, AnyValue, AsValueRef, BasicValue, FunctionValue, GlobalValue, InstructionValue};
use llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use llvm_sys::{LLVMModule, LLVMType, LLVMValue};

/// An instruction, argument, constant or any other operand. inkwell's enums of values panic on tokens and metadata.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) NonNull<LLVMValue>);

/// Any type. inkwell's enums of types panic on tokens, metadata and the targets' own types.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Type(pub(super) NonNull<LLVMType>);

/// The host's module, which inkwell's handle would free.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Module(pub(super) NonNull<LLVMModule>);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Block(pub(super) BasicBlock<'static>);

/// The number of an address space. `crate::gpu` knows what it means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(transparent)]
pub struct Space(pub u32);

/// One operand slot of an instruction or constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Use {
    pub user: Value,
    pub index: usize,
}

/// Declares handles for narrower kinds of value, each of which can be used wherever the wider one can.
macro_rules! subtypes {
    ($($(#[$doc:meta])* $name:ident($inner:ty): $parent:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name(pub(super) $inner);

        impl std::ops::Deref for $name {
            type Target = $parent;
            fn deref(&self) -> &$parent {
                const { assert!(size_of::<$name>() == size_of::<LLVMValueRef>()) };
                // SAFETY: both handles are nothing but the value's address.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }

        impl From<$name> for Value {
            fn from(narrow: $name) -> Self {
                narrow.value()
            }
        }
    )*};
}

subtypes! {
    Inst(InstructionValue<'static>): Value;
    /// A `call`, `invoke` or `callbr`. Its arguments are its first operands.
    Call(Inst): Inst;
    /// A function's parameter.
    Argument(Value): Value;
    /// A function, variable, alias or ifunc.
    Global(GlobalValue<'static>): Value;
    /// A function, defined or declared.
    Function(FunctionValue<'static>): Global;
    Variable(Global): Global;
    Alias(Global): Global;
}

// SAFETY: a live handle.
unsafe impl AsValueRef for Value {
    fn as_value_ref(&self) -> LLVMValueRef {
        self.raw()
    }
}
// SAFETY: every value is one.
unsafe impl AnyValue<'static> for Value {}
// SAFETY: inkwell checks the type wherever it depends on it.
unsafe impl BasicValue<'static> for Value {}
// SAFETY: the same.
unsafe impl AggregateValue<'static> for Value {}

// SAFETY: a live handle.
unsafe impl AsTypeRef for Type {
    fn as_type_ref(&self) -> LLVMTypeRef {
        self.raw()
    }
}
// SAFETY: every type is one.
unsafe impl AnyType<'static> for Type {}
// SAFETY: inkwell checks the kind wherever it depends on it.
unsafe impl BasicType<'static> for Type {}

thread_local! {
    /// The values that have been detached, and wait to be freed.
    pub(super) static ERASED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}
