//! Declarations of `plugin/ir.cpp`. A function is `safe` where any live handles of these types will do.

use std::ffi::c_char;
use std::marker::PhantomData;

use llvm_sys::prelude::LLVMUseRef;
use llvm_sys::target::LLVMTargetDataRef;

use super::handles::{Argument, Block, Call, Function, Global, Inst, Module, Space, Type, Value, Variable};

/// Borrowed bytes, with no terminator.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text<'a> {
    data: *const u8,
    size: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { data: text.as_ptr(), size: text.len(), borrow: PhantomData }
    }
}

impl<'a> Text<'a> {
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: a `Text` is made from a slice, here or in the shim.
        unsafe { bytes(self.data.cast(), self.size) }
    }
}

/// # Safety
/// `data` must point to `size` bytes that live for `'a`, unless `size` is zero.
pub unsafe fn bytes<'a>(data: *const c_char, size: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), size) } }
}

/// # Safety
/// As for [`bytes`]. Those that are not UTF-8 are replaced.
pub unsafe fn string(data: *const c_char, size: usize) -> String {
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { bytes(data, size) }).into_owned()
}

/// What the attributes of a call and its callee allow it to do to memory. The twin of `Effects` in `plugin/ir.cpp`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Effects {
    pub any: bool,
    /// These two are about the memory that its pointer arguments point into.
    pub reads_arguments: bool,
    pub writes_arguments: bool,
    /// Whether it may write any other memory that the module can reach.
    pub writes_other: bool,
}

/// Defines methods that only call a function of the shim, which takes any live handles.
macro_rules! forward {
    ($handle:ty: $($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)? = $symbol:ident;)*) => {
        impl $handle {$(
            $(#[$doc])*
            pub fn $name(self, $($argument: $ty),*) $(-> $result)? {
                unsafe extern "C" {
                    safe fn $symbol(handle: $handle, $($argument: $ty),*) $(-> $result)?;
                }
                $symbol(self, $($argument),*)
            }
        )*}
    };
}
pub(crate) use forward;

unsafe extern "C" {
    pub fn sf_use_index(of: LLVMUseRef) -> u32;
    pub safe fn sf_argument_index(argument: Argument) -> u32;

    pub safe fn sf_is_scalable(ty: Type) -> bool;
    pub fn sf_index_bits(layout: LLVMTargetDataRef, space: Space) -> u32;
    pub fn sf_is_non_integral(layout: LLVMTargetDataRef, space: Space) -> bool;

    pub fn sf_constant_with_operands(expression: Value, operands: *const Value, ty: Type) -> Value;
    pub fn sf_fold_load(module: Module, bytes: Value, ty: Type, offset: i64) -> Option<Value>;
    pub safe fn sf_is_interposable(global: Global) -> bool;
    pub safe fn sf_has_definitive_initializer(variable: Variable) -> bool;
    pub fn sf_comdat_size(object: Global) -> usize;
    pub safe fn sf_has_metadata(value: Value, kind: Text) -> bool;
    pub fn sf_list_as_used(module: Module, functions: *const Function, count: usize);
    pub fn sf_detach_global(global: Global);

    pub fn sf_is_trivially_dead(inst: Inst) -> bool;
    pub fn sf_atomic_operation(update: Inst) -> Text<'static>;
    pub safe fn sf_mutate_type(inst: Inst, ty: Type);
    pub fn sf_copy_load_metadata(to: Inst, from: Inst);
    pub fn sf_insert_before(inst: Inst, at: Inst);
    pub fn sf_split_block(at: Inst, name: Text) -> Block;
    pub fn sf_split_predecessors(block: Block, from: *const Block, count: usize, suffix: *const c_char) -> Block;
    pub fn sf_stand_for(inst: Inst, other: Inst);
    pub fn sf_detach_instruction(inst: Inst);
    pub fn sf_free(value: Value);
    pub fn sf_set_sync_scope(inst: Inst, name: Text);

    pub safe fn sf_intrinsic_name(function: Function) -> Text<'static>;
    pub fn sf_is_listed_as(function: Function, list: Text, key: Text) -> bool;
    pub fn sf_does_not_capture(call: Call, index: u32) -> bool;
    pub fn sf_only_reads(call: Call, index: u32) -> bool;
    pub fn sf_redeclare_intrinsic(call: Call, ty: Type) -> bool;
    pub fn sf_set_assembly(call: Call, ty: Type, text: Text, constraints: Text, has_side_effects: bool);
    pub fn sf_rebuild_call(call: Call, callee: Function, arguments: *const Value) -> Call;
    pub fn sf_reorder_parameter_attributes(owner: Value, from: *const u32, count: usize);
    pub fn sf_clone_function(function: Function) -> Function;
    pub fn sf_clone_blocks(blocks: *mut Block, count: usize);
    pub fn sf_swap_bodies(function: Function, copy: Function);
    pub fn sf_move_body(function: Function, ty: Type) -> Function;
}
