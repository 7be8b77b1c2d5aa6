//! A safe view of the host's IR.
//!
//! inkwell walks modules, functions, blocks, instructions and uses, and builds instructions. llvm-sys fills its gaps:
//! operands and types, on some of which inkwell panics, and constant expressions, aliases and inline assembly, which it
//! lacks. `plugin/ir.cpp` forwards what LLVM's C interface lacks.
//!
//! # Why the handles are safe
//!
//! Handles are made only from what the host passes to a running pass, and no pass keeps one after it returns. Erasing
//! only detaches a value; it is freed when the pass is over (see [`free_erased`]). So a handle always points to a live
//! object of its kind. That is the "live handle" which the `SAFETY` comments cite. The exception is LLVM's own:
//! replacing or erasing a *global* rebuilds the constant expressions that use it, so drop those handles first.

mod attributes;
mod builder;
mod call;
mod constant;
pub(crate) mod ffi;
mod function;
mod global;
mod handles;
mod instruction;
mod layout;
mod module;
mod scopes;
mod types;
mod value;

pub use attributes::{Attributes, Slot};
pub use builder::Builder;
pub use call::InlineAsm;
pub use handles::{Argument, Block, Call, Function, Global, Inst, Module, Space, Type, Use, Value, Variable};
pub use inkwell::module::Linkage;
pub use inkwell::values::InstructionOpcode as Opcode;
pub use inkwell::{AtomicRMWBinOp, IntPredicate};
pub use instruction::erase_dead;
pub use layout::{Layout, aligned_at};
pub use types::TypeKind;

/// Frees what has been erased on this thread.
///
/// # Safety
/// No handle to an erased value may be used afterwards.
pub(crate) unsafe fn free_erased() {
    for value in handles::ERASED.take() {
        // SAFETY: the value was detached once, has no uses, and the caller holds no handle to it.
        unsafe { ffi::sf_free(value) }
    }
}
