//! Functions, their arguments and their blocks.

use std::ffi::CStr;

use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode as Opcode;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;

use super::attributes::{self, Attributes, Owner, Slot};
use super::ffi;
use super::handles::{Argument, Block, Call, Function, Inst, Type, Use, Value};
use super::types::TypeKind;
use crate::Set;

impl Function {
    pub fn calling_convention(self) -> u32 {
        self.0.get_call_conventions()
    }

    /// Whether the named metadata `list` has an entry `{function, ..., key, 1, ...}`.
    pub fn is_listed_as(self, list: &str, key: &str) -> bool {
        // SAFETY: a function in a module.
        !self.is_erased() && unsafe { ffi::sf_is_listed_as(self, list.into(), key.into()) }
    }

    /// The number of an intrinsic, which all its overloads share.
    pub fn intrinsic_id(self) -> Option<usize> {
        Some(self.0.get_intrinsic_id() as usize).filter(|&id| id != 0)
    }

    /// The intrinsic's name without its type suffixes.
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: the names in LLVM's table of intrinsics are ASCII.
        Some(unsafe { str::from_utf8_unchecked(ffi::sf_intrinsic_name(self).bytes()) }).filter(|name| !name.is_empty())
    }

    pub fn attributes(self, slot: Slot) -> Attributes {
        Attributes::new(Owner::Function(self.0), self.value(), slot)
    }

    /// Gives each parameter the attributes that parameter `from[index]` had, or none.
    pub fn reorder_attributes(self, from: &[Option<usize>]) {
        attributes::reorder(self.value(), from);
    }

    /// Whether the function itself has the attribute.
    pub fn has(self, name: &'static str) -> bool {
        self.attributes(Slot::Function).has(name)
    }

    pub fn argument_count(self) -> usize {
        self.0.count_params() as usize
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
        Block(self.0.get_first_basic_block().expect("a defined function"))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        self.0.get_basic_block_iter().map(Block)
    }

    /// The blocks that can run, in reverse post-order, and the same blocks as a set.
    pub fn reachable(self) -> (Vec<Block>, Set<Block>) {
        let mut order = Vec::with_capacity(self.0.count_basic_blocks() as usize);
        let mut seen = Set::with_capacity_and_hasher(order.capacity(), Default::default());
        seen.insert(self.entry());
        let mut path = vec![(self.entry(), self.entry().successors())];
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

    /// Whether it has more than so many instructions, in time that does not depend on the rest.
    pub fn is_longer_than(self, count: usize) -> bool {
        self.instructions().nth(count).is_some()
    }

    pub fn calls(self) -> impl Iterator<Item = Call> {
        self.instructions().filter_map(|inst| inst.as_call())
    }

    /// The calls that name this function as their callee, whether or not they fit it.
    pub fn call_sites(self) -> impl Iterator<Item = Call> {
        self.uses().into_iter().filter_map(|at| at.user.as_call().filter(|call| at.index + 1 == call.operand_count()))
    }

    /// The calls of this function, if it is used in no other way: all are [plain](Call::is_plain) and direct.
    pub fn direct_calls(self) -> Option<Vec<Call>> {
        self.remove_dead_constant_users();
        self.uses_as_calls()
    }

    /// Like [`Self::direct_calls`], but a dead constant counts as a use. So no constant is freed under a handle.
    pub fn uses_as_calls(self) -> Option<Vec<Call>> {
        let is_callee = |at: Use, call: &Call| call.is_plain() && at.index == call.argument_count() && call.fits(self);
        self.uses().into_iter().map(|at| at.user.as_call().filter(|call| is_callee(at, call))).collect()
    }

    /// A copy in the same module, with the same linkage and its own debug information.
    pub fn duplicate(self) -> Self {
        assert!(!self.is_declaration());
        // SAFETY: a defined function.
        unsafe { ffi::sf_clone_function(self) }
    }

    /// Takes the body, attributes and debug information of a [copy](Self::duplicate), which must then be erased.
    pub fn swap_bodies(self, copy: Self) {
        assert!(
            self.value_type() == copy.value_type() && self != copy && !self.is_declaration() && !copy.is_declaration()
        );
        copy.arguments().zip(self.arguments()).for_each(|(theirs, ours)| theirs.replace_uses_with(ours.value()));
        // SAFETY: two defined functions of one type.
        unsafe { ffi::sf_swap_bodies(self, copy) }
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
        Value::of(unsafe { LLVMGetParamParent(self.raw()) }).as_function().expect("a function")
    }

    pub fn index(self) -> usize {
        ffi::sf_argument_index(self) as usize
    }

    pub fn attributes(self) -> Attributes {
        self.function().attributes(Slot::Parameter(self.index()))
    }
}

impl Block {
    /// # Safety
    /// `raw` must be a live block.
    pub(super) unsafe fn of(raw: LLVMBasicBlockRef) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { BasicBlock::new(raw) }.expect("LLVM returned no block"))
    }

    /// Copies of blocks of one function, at its end. They use each other, and no other block leads to them yet.
    pub fn duplicate_all(blocks: &[Self]) -> Vec<Self> {
        assert!(blocks.iter().all(|block| block.function() == blocks[0].function()));
        let mut copies = blocks.to_vec();
        // SAFETY: so many blocks of one function, each of which the shim replaces by its copy.
        unsafe { ffi::sf_clone_blocks(copies.as_mut_ptr(), copies.len()) };
        copies
    }

    /// Leads the branches of some predecessors through a new block, whose name has the suffix.
    pub fn split_predecessors(self, from: &[Self], suffix: &CStr) -> Self {
        assert!(from.iter().all(|it| it.terminator().is(Opcode::Br) && it.successors().any(|next| next == self)));
        // SAFETY: blocks that branch to this one, which is so no exception pad, and a C string.
        unsafe { ffi::sf_split_predecessors(self, from.as_ptr(), from.len(), suffix.as_ptr()) }
    }

    /// The block as an operand of branches and block addresses.
    pub fn value(self) -> Value {
        // SAFETY: live handle of a block.
        Value::of(unsafe { LLVMBasicBlockAsValue(self.0.as_mut_ptr()) })
    }

    pub fn function(self) -> Function {
        Function(self.0.get_parent().expect("no pass takes a block from its function"))
    }

    /// The instructions in order. The current one may be erased during the walk.
    pub fn instructions(self) -> impl Iterator<Item = Inst> {
        self.0.get_instructions().map(Inst)
    }

    pub fn terminator(self) -> Inst {
        Inst(self.0.get_terminator().expect("a block ends in a terminator"))
    }

    pub fn successors(self) -> impl DoubleEndedIterator<Item = Self> + use<> {
        let end = self.terminator().raw();
        // SAFETY: a terminator with that successor.
        unsafe { (0..LLVMGetNumSuccessors(end)).map(move |index| Self::of(LLVMGetSuccessor(end, index))) }
    }

    /// One block for each edge that leads here.
    pub fn predecessors(self) -> impl Iterator<Item = Self> {
        self.value().uses().into_iter().filter_map(|at| Some(at.inst()?.block()))
    }
}

ffi::forward! {
    Function:
    /// Lets the function touch memory that the module cannot reach.
    fn allow_hidden_effects() = sf_allow_hidden_effects;
    /// Lets it read and write through its pointer parameters, where their own attributes allow that.
    fn allow_argument_effects() = sf_allow_argument_effects;
}

ffi::forward! {
    Block:
    /// The first instruction after the phis and any exception pad. A `catchswitch` block has none.
    fn first_insertion_point() -> Option<Inst> = sf_first_insertion_point;
}
