//! Functions, their arguments and their blocks.

use std::iter::successors;
use std::ptr::NonNull;

use inkwell::llvm_sys::LLVMBasicBlock;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;

use super::{Attributes, Call, Global, Inst, Slot, Type, TypeKind, Value, ffi, subtype};
use crate::Set;

subtype! {
    /// A function, defined or declared.
    Function: Global
}

subtype! {
    /// A function's parameter.
    Argument: Value
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Block(NonNull<LLVMBasicBlock>);

impl Function {
    pub fn calling_convention(self) -> u32 {
        // SAFETY: live handle of a function.
        unsafe { LLVMGetFunctionCallConv(self.raw()) }
    }

    /// Whether `nvvm.annotations` calls this a kernel. From LLVM 21 on, only the calling convention does.
    pub fn is_annotated_kernel(self) -> bool {
        // SAFETY: a function in a module.
        !self.is_erased() && unsafe { ffi::sf_is_annotated_kernel(self) }
    }

    /// The intrinsic's name without its type suffixes.
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: the names in LLVM's table of intrinsics are ASCII.
        Some(unsafe { str::from_utf8_unchecked(ffi::sf_intrinsic_name(self).bytes()) }).filter(|name| !name.is_empty())
    }

    pub fn attributes(self, slot: Slot) -> Attributes {
        Attributes::new(self.value(), slot)
    }

    /// Gives each parameter the attributes that parameter `from[index]` had, or none.
    pub fn reorder_attributes(self, from: &[Option<usize>]) {
        super::attributes::reorder(self.value(), from);
    }

    /// Whether the function itself has the attribute.
    pub fn has(self, name: &'static str) -> bool {
        self.attributes(Slot::Function).has(name)
    }

    pub fn argument_count(self) -> usize {
        // SAFETY: live handle of a function.
        unsafe { LLVMCountParams(self.raw()) as usize }
    }

    pub fn argument(self, index: usize) -> Argument {
        assert!(index < self.argument_count());
        // SAFETY: a function with that parameter.
        Argument(Value::of(unsafe { LLVMGetParam(self.raw(), index as u32) }))
    }

    pub fn arguments(self) -> impl DoubleEndedIterator<Item = Argument> + ExactSizeIterator {
        (0..self.argument_count()).map(move |index| self.argument(index))
    }

    pub fn entry(self) -> Block {
        self.blocks().next().expect("a defined function")
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        // SAFETY: live handle of a function.
        let first = Block::new(unsafe { LLVMGetFirstBasicBlock(self.raw()) });
        // SAFETY: live handle of a block, which no pass takes from its function.
        successors(first, |block| Block::new(unsafe { LLVMGetNextBasicBlock(block.raw()) }))
    }

    /// The blocks that can run, in reverse post-order: each comes after those that dominate it.
    pub fn reachable_blocks(self) -> Vec<Block> {
        self.reachable().0
    }

    /// [`Self::reachable_blocks`], and the same blocks as a set.
    pub fn reachable(self) -> (Vec<Block>, Set<Block>) {
        let mut order = Vec::with_capacity(ffi::sf_block_count(self));
        let mut seen = Set::with_capacity_and_hasher(order.capacity(), Default::default());
        seen.extend(self.blocks().take(1));
        let mut path: Vec<_> = self.blocks().take(1).map(|entry| (entry, entry.successors())).collect();
        while let Some((block, successors)) = path.last_mut() {
            match successors.next_back() {
                Some(next) if seen.insert(next) => path.push((next, next.successors())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        (order, seen)
    }

    /// All instructions, in the order of the text. The current one may be erased during the walk.
    pub fn instructions(self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn calls(self) -> impl Iterator<Item = Call> {
        self.instructions().filter_map(|inst| inst.as_call())
    }

    /// The calls of this function, if it is used in no other way: all are [plain](Call::is_plain) and direct.
    pub fn direct_calls(self) -> Option<Vec<Call>> {
        self.remove_dead_constant_users();
        self.uses_as_calls()
    }

    /// Like [`Self::direct_calls`], but a dead constant counts as a use. So no constant is freed under a handle.
    pub fn uses_as_calls(self) -> Option<Vec<Call>> {
        let as_callee = |at: super::Use| {
            at.user
                .as_call()
                .filter(|call| call.is_plain() && at.index == call.argument_count() && call.callee() == Some(self))
        };
        self.uses().into_iter().map(as_callee).collect()
    }

    /// Lets the function touch memory that the module cannot reach.
    pub fn allow_hidden_effects(self) {
        ffi::sf_allow_hidden_effects(self);
    }

    /// A copy in the same module, with the same linkage and its own debug information.
    pub fn duplicate(self) -> Self {
        assert!(!self.is_declaration());
        // SAFETY: a defined function.
        unsafe { ffi::sf_clone_function(self) }
    }

    /// Moves the body, name, attributes and metadata to a new function of type `ty`. The body still uses the old
    /// function's arguments: the caller replaces those and the old function's uses, and then erases it.
    pub fn move_body(self, ty: Type) -> Self {
        assert!(!self.is_declaration() && ty.kind() == TypeKind::Function);
        // SAFETY: a defined function and a function type.
        unsafe { ffi::sf_move_body(self, ty) }
    }
}

impl Argument {
    pub fn function(self) -> Function {
        // SAFETY: live handle of an argument.
        Function(Global(Value::of(unsafe { LLVMGetParamParent(self.raw()) })))
    }

    pub fn index(self) -> usize {
        ffi::sf_argument_index(self) as usize
    }

    pub fn attributes(self) -> Attributes {
        self.function().attributes(Slot::Parameter(self.index()))
    }
}

impl Block {
    pub(super) fn new(raw: LLVMBasicBlockRef) -> Option<Self> {
        NonNull::new(raw).map(Self)
    }

    pub(super) fn raw(self) -> LLVMBasicBlockRef {
        self.0.as_ptr()
    }

    /// The block as an operand of branches and block addresses.
    pub fn value(self) -> Value {
        // SAFETY: live handle of a block.
        Value::of(unsafe { LLVMBasicBlockAsValue(self.raw()) })
    }

    pub fn function(self) -> Function {
        // SAFETY: live handle of a block.
        Function(Global(Value::of(unsafe { LLVMGetBasicBlockParent(self.raw()) })))
    }

    /// The instructions in order. The current one may be erased during the walk.
    pub fn instructions(self) -> impl Iterator<Item = Inst> {
        // SAFETY: live handle of a block.
        successors(Value::new(unsafe { LLVMGetFirstInstruction(self.raw()) }).map(Inst), |inst| inst.next())
    }

    pub fn terminator(self) -> Inst {
        ffi::sf_terminator(self).expect("a block ends in a terminator")
    }

    /// The first instruction after the phis and any exception pad. A `catchswitch` block has none.
    pub fn first_insertion_point(self) -> Option<Inst> {
        ffi::sf_first_insertion_point(self)
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> + use<> {
        // SAFETY: a block with that successor, whose terminator no caller replaces during the walk.
        (0..ffi::sf_successor_count(self)).map(move |index| unsafe { ffi::sf_successor(self, index) })
    }

    /// One block for each edge that leads here.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        self.value().uses().into_iter().filter_map(|at| Some(at.inst()?.block()))
    }
}
