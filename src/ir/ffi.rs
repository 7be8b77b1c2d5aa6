//! Declarations of `plugin/ir.cpp` and `plugin/walk.cpp`. A function is `safe` where any live handles of these types will do.

use std::marker::PhantomData;

use inkwell::llvm_sys::prelude::LLVMUseRef;
use inkwell::llvm_sys::target::LLVMTargetDataRef;

use super::{Argument, Block, Call, Function, Global, Inst, Module, Space, Type, Value, Variable};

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
pub unsafe fn bytes<'a>(data: *const std::ffi::c_char, size: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if size == 0 { &[] } else { unsafe { std::slice::from_raw_parts(data.cast(), size) } }
}

#[repr(C)]
pub struct RawEffects {
    pub arguments: u8,
    pub hidden: u8,
    pub other: u8,
}

unsafe extern "C" {
    pub safe fn sf_opcode(value: Value) -> u32;
    pub safe fn sf_is_instruction(value: Value) -> bool;
    pub safe fn sf_is_call(value: Value) -> bool;
    pub safe fn sf_is_constant(value: Value) -> bool;
    pub safe fn sf_type(value: Value) -> Type;
    pub safe fn sf_space(value: Value) -> Space;
    pub safe fn sf_type_space(ty: Type) -> Space;
    pub safe fn sf_operand_count(value: Value) -> u32;
    pub safe fn sf_operand(value: Value, index: usize) -> Option<Value>;
    pub safe fn sf_block_count(function: Function) -> usize;
    pub safe fn sf_terminator(block: Block) -> Option<Inst>;
    pub safe fn sf_successor_count(block: Block) -> u32;
    pub fn sf_successor(block: Block, index: u32) -> Block;
    pub safe fn sf_parent(inst: Inst) -> Option<Block>;
    pub safe fn sf_next(inst: Inst) -> Option<Inst>;

    pub fn sf_use_index(of: LLVMUseRef) -> u32;
    pub safe fn sf_argument_index(argument: Argument) -> u32;
    pub safe fn sf_take_name(to: Value, from: Value);
    pub safe fn sf_is_swift_error(value: Value) -> bool;

    pub safe fn sf_is_scalable(ty: Type) -> bool;
    pub fn sf_index_bits(layout: LLVMTargetDataRef, space: Space) -> u32;
    pub fn sf_is_non_integral(layout: LLVMTargetDataRef, space: Space) -> bool;

    pub fn sf_constant_with_operands(expression: Value, operands: *const Value, ty: Type) -> Value;
    pub fn sf_constant_as_instruction(expression: Value) -> Inst;
    pub fn sf_fold_load(module: Module, bytes: Value, ty: Type, offset: i64) -> Option<Value>;
    pub safe fn sf_remove_dead_constant_users(global: Global);
    pub safe fn sf_is_interposable(global: Global) -> bool;
    pub safe fn sf_has_definitive_initializer(variable: Variable) -> bool;
    pub safe fn sf_can_raise_alignment(variable: Variable) -> bool;
    pub fn sf_comdat_size(object: Global) -> usize;
    pub safe fn sf_has_metadata(value: Value, kind: Text) -> bool;
    pub safe fn sf_twin_variable(variable: Variable, space: Space) -> Variable;
    pub fn sf_list_as_used(module: Module, functions: *const Function, count: usize);
    pub fn sf_detach_global(global: Global);

    pub fn sf_comes_before(first: Inst, second: Inst) -> bool;
    pub fn sf_is_trivially_dead(inst: Inst) -> bool;
    pub safe fn sf_may_read_memory(inst: Inst) -> bool;
    pub safe fn sf_may_write_memory(inst: Inst) -> bool;
    pub safe fn sf_has_debug_uses(inst: Inst) -> bool;
    pub safe fn sf_is_volatile(inst: Inst) -> bool;
    pub safe fn sf_is_atomic(inst: Inst) -> bool;
    pub fn sf_atomic_operation(update: Inst) -> Text<'static>;
    pub safe fn sf_mutate_type(inst: Inst, ty: Type);
    pub safe fn sf_copy_location(to: Inst, from: Inst);
    pub fn sf_copy_load_metadata(to: Inst, from: Inst);
    pub safe fn sf_drop_poison_flags(inst: Inst);
    pub fn sf_insert_before(inst: Inst, at: Inst);
    pub safe fn sf_first_insertion_point(block: Block) -> Option<Inst>;
    pub fn sf_detach_instruction(inst: Inst);
    pub fn sf_free(value: Value);
    pub safe fn sf_set_sync_scope(inst: Inst, name: Text);

    pub safe fn sf_intrinsic_name(function: Function) -> Text<'static>;
    pub fn sf_is_annotated_kernel(function: Function) -> bool;
    pub safe fn sf_call_effects(call: Call) -> RawEffects;
    pub safe fn sf_limit_to_argument_memory(call: Call);
    pub safe fn sf_allow_hidden_effects(function: Function);
    pub fn sf_does_not_capture(call: Call, index: u32) -> bool;
    pub fn sf_only_reads(call: Call, index: u32) -> bool;
    pub safe fn sf_is_must_tail(call: Call) -> bool;
    pub safe fn sf_set_callee(call: Call, function: Function);
    pub fn sf_redeclare_intrinsic(call: Call, ty: Type) -> bool;
    pub fn sf_promote_call(call: Call, target: Function, guarded: bool) -> Call;
    pub fn sf_rebuild_call(call: Call, callee: Function, arguments: *const Value) -> Call;
    pub fn sf_reorder_parameter_attributes(owner: Value, from: *const u32, count: usize);
    pub fn sf_clone_function(function: Function) -> Function;
    pub fn sf_move_body(function: Function, ty: Type) -> Function;
}
