//! A safe view of the host's IR.
//!
//! inkwell supplies the vocabulary (opcodes, predicates, linkage), the builder and the data layout. Its value and type
//! wrappers panic on tokens, metadata and target types and dispose of the host's objects, so the handles here wrap
//! llvm-sys pointers, and accept all valid IR.
//!
//! # Why the handles are safe
//!
//! Handles are made only from what the host passes to a running pass, and no pass keeps one after it returns. Erasing
//! only detaches a value; it is freed when the pass is over (see [`bury`]). So a handle always points to a live
//! object of its kind. That is the "live handle" which the `SAFETY` comments cite. The exception is LLVM's own:
//! replacing or erasing a *global* rebuilds the constant expressions that use it, so drop those handles first.

mod attributes;
mod builder;
mod call;
mod constant;
pub(crate) mod ffi;
mod function;
mod global;
mod instruction;
mod layout;
mod metadata;
mod module;
mod types;
mod value;

use std::cell::RefCell;

pub use attributes::{Attributes, Slot};
pub use builder::Builder;
pub use call::{Call, Effects, InlineAsm, ModRef};
pub use function::{Argument, Block, Function};
pub use global::{Alias, Global, Variable};
pub use inkwell::module::Linkage;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use inkwell::{AtomicRMWBinOp, IntPredicate};
pub use instruction::{Inst, Location};
pub use layout::{GepTerms, Layout, aligned_at};
pub use module::Module;
pub use types::{Space, Type, TypeKind};
pub use value::{Use, Value};

/// Declares a handle for a narrower kind of value, which can be used wherever the wider one can.
macro_rules! subtype {
    ($(#[$doc:meta])* $name:ident: $parent:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name(pub(super) $parent);

        impl std::ops::Deref for $name {
            type Target = $parent;
            fn deref(&self) -> &$parent {
                &self.0
            }
        }

        impl From<$name> for $crate::ir::Value {
            fn from(narrow: $name) -> Self {
                narrow.value()
            }
        }
    };
}
use subtype;

thread_local! {
    static ERASED: RefCell<Vec<Value>> = const { RefCell::new(Vec::new()) };
}

fn mark_erased(value: Value) {
    ERASED.with_borrow_mut(|erased| erased.push(value));
}

/// Frees what has been erased on this thread.
///
/// # Safety
/// No handle to an erased value may be used afterwards.
pub(crate) unsafe fn bury() {
    for value in ERASED.take() {
        // SAFETY: the value was detached once, has no uses, and the caller holds no handle to it.
        unsafe { ffi::sf_free(value) }
    }
}
