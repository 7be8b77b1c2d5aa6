//! Instructions.

use inkwell::IntPredicate;
use inkwell::values::{InstructionOpcode as Opcode, PhiValue};
use llvm_sys::core::*;

use super::ffi;
use super::handles::{Block, Call, ERASED, Function, Inst, Type, Use, Value};

const ALIGNED: &[Opcode] = &[Opcode::Alloca, Opcode::Load, Opcode::Store, Opcode::AtomicRMW, Opcode::AtomicCmpXchg];

impl Inst {
    pub fn opcode(self) -> Opcode {
        self.0.get_opcode()
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == opcode
    }

    pub fn as_call(self) -> Option<Call> {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke | Opcode::CallBr).then_some(Call(self))
    }

    #[track_caller]
    fn expect(self, opcodes: &[Opcode]) {
        assert!(opcodes.contains(&self.opcode()), "expected {opcodes:?}, found {:?}", self.opcode());
    }

    pub fn is_erased(self) -> bool {
        self.0.get_parent().is_none()
    }

    pub fn block(self) -> Block {
        Block(self.0.get_parent().expect("the instruction was erased"))
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn next(self) -> Option<Self> {
        assert!(!self.is_erased());
        self.0.get_next_instruction().map(Self)
    }

    pub fn previous(self) -> Option<Self> {
        assert!(!self.is_erased());
        self.0.get_previous_instruction().map(Self)
    }

    /// The slot of one operand.
    pub fn slot(self, index: usize) -> Use {
        Use { user: self.value(), index }
    }

    /// The place in the user's source, as `tree.cu:41`.
    pub fn location(self) -> Option<String> {
        let (line, mut size) = (self.0.get_debug_location()?.get_line(), 0);
        // SAFETY: live handle of an instruction; the name is copied at once.
        let file = unsafe { ffi::string(LLVMGetDebugLocFilename(self.raw(), &mut size), size as usize) };
        (line != 0).then(|| format!("{file}:{line}"))
    }

    /// Words for a remark: `at tree.cu:41`, or `in function` without debug information.
    pub fn whereabouts(self) -> String {
        self.location().map_or_else(|| format!("in {}", self.function().name()), |location| format!("at {location}"))
    }

    /// Whether this has no uses and no effect.
    pub fn is_dead(self) -> bool {
        // SAFETY: an instruction in a block.
        !self.is_erased() && unsafe { ffi::sf_is_trivially_dead(self) }
    }

    /// Whether this is neither volatile nor atomic.
    pub fn is_simple(self) -> bool {
        !self.is_volatile() && !self.is_atomic()
    }

    /// The alignment of an alloca, load, store or atomic.
    pub fn alignment(self) -> u64 {
        self.expect(ALIGNED);
        // SAFETY: an instruction with an alignment.
        match unsafe { LLVMGetAlignment(self.raw()) } {
            0 => 1 << 32,
            bytes => bytes.into(),
        }
    }

    pub fn set_alignment(self, bytes: u64) -> Self {
        self.expect(ALIGNED);
        assert!(bytes.is_power_of_two());
        // SAFETY: an instruction with an alignment, and a power of two.
        unsafe { LLVMSetAlignment(self.raw(), bytes.min(1 << 31) as u32) };
        self
    }

    pub fn allocated_type(self) -> Type {
        self.expect(&[Opcode::Alloca]);
        // SAFETY: an alloca.
        Type::of(unsafe { LLVMGetAllocatedType(self.raw()) })
    }

    pub fn predicate(self) -> IntPredicate {
        self.0.get_icmp_predicate().expect("an icmp")
    }

    /// Whether this is an `icmp` that asks more than whether its operands are equal.
    pub fn is_ordered_comparison(self) -> bool {
        self.is(Opcode::ICmp) && !matches!(self.predicate(), IntPredicate::EQ | IntPredicate::NE)
    }

    /// Whether this is an `atomicrmw` with that operation, such as `xchg`.
    pub fn is_atomic_update(self, operation: &str) -> bool {
        // SAFETY: an `atomicrmw`.
        self.opcode() == Opcode::AtomicRMW && unsafe { ffi::sf_atomic_operation(self) }.bytes() == operation.as_bytes()
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        self.0.get_indices()
    }

    /// The block from which a phi takes its operand `index`.
    pub fn incoming_block(self, index: usize) -> Block {
        self.expect(&[Opcode::Phi]);
        assert!(index < self.operand_count());
        // SAFETY: a phi with that operand.
        unsafe { Block::of(LLVMGetIncomingBlock(self.raw(), index as u32)) }
    }

    /// Gives a phi one more value.
    pub fn add_incoming(self, value: Value, from: Block) {
        assert!(value.ty() == self.ty());
        PhiValue::try_from(self.0).expect("a phi").add_incoming(&[(&value, from.0)]);
    }

    /// Where operand `index` is needed: here, or for a phi at the end of the block that it comes from.
    pub fn point_of_use(self, index: usize) -> Self {
        if self.opcode() == Opcode::Phi { self.incoming_block(index).terminator() } else { self }
    }

    /// Sets an operand. The caller keeps the instruction well typed.
    pub fn set_operand(self, index: usize, value: Value) {
        assert!(self.0.set_operand(index as u32, value), "no such operand");
    }

    /// A copy, with its flags, metadata and location, placed before `at`. It has the type `ty`, and the caller sets
    /// its operands to fit.
    pub fn duplicate_before(self, at: Self, ty: Type) -> Self {
        assert!(!self.is_erased());
        let copy = Self(self.0.explicit_clone());
        ffi::sf_mutate_type(copy, ty);
        copy.insert_before(at);
        copy
    }

    /// Puts the instruction before `at`, wherever it has been.
    pub fn insert_before(self, at: Self) {
        assert!(!at.is_erased() && self != at);
        if !self.is_erased() {
            self.0.remove_from_basic_block();
        }
        // SAFETY: an instruction in no block, and one in a block.
        unsafe { ffi::sf_insert_before(self, at) }
    }

    /// Moves the rest of a block, from here on, to a new one, which it returns. The old one has no terminator.
    pub fn split_block(self, name: &str) -> Block {
        assert!(!self.is(Opcode::Phi));
        let head = self.block();
        // SAFETY: an instruction in a block, after its phis.
        let tail = unsafe { ffi::sf_split_block(self, name.into()) };
        head.terminator().erase();
        tail
    }

    /// Keeps only the flags and metadata that `other` has too, and takes a location that suits both.
    pub fn stand_for(self, other: Self) {
        assert!(self.opcode() == other.opcode() && !self.is_erased() && !other.is_erased());
        // SAFETY: two instructions of one kind, in blocks.
        unsafe { ffi::sf_stand_for(self, other) }
    }

    pub fn copy_location(self, from: Self) {
        self.0.set_debug_location(from.0.get_debug_location());
    }

    /// Gives this load the metadata of `from` that holds whatever type the bytes are read as.
    pub fn copy_load_metadata(self, from: Self) {
        self.expect(&[Opcode::Load]);
        from.expect(&[Opcode::Load]);
        assert!(!self.is_erased() && !from.is_erased());
        // SAFETY: two loads in blocks.
        unsafe { ffi::sf_copy_load_metadata(self, from) }
    }

    pub fn add_empty_metadata(self, kind: &str) {
        let context = self.ty().context();
        self.0.set_metadata(context.metadata_node(&[]), context.get_kind_id(kind)).expect("a node");
    }

    /// Makes an `atomicrmw` or a `cmpxchg` order nothing, and be atomic in the named synchronisation scope.
    pub fn relax(self, scope: &str) {
        self.expect(&[Opcode::AtomicRMW, Opcode::AtomicCmpXchg]);
        let relaxed = || llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        // SAFETY: each function is given the kind of atomic that it is for.
        unsafe {
            if self.is(Opcode::AtomicRMW) {
                LLVMSetOrdering(self.raw(), relaxed());
            } else {
                LLVMSetCmpXchgSuccessOrdering(self.raw(), relaxed());
                LLVMSetCmpXchgFailureOrdering(self.raw(), relaxed());
            }
            ffi::sf_set_sync_scope(self, scope.into());
        }
    }

    pub fn remove_metadata(self, kind: &str) {
        // SAFETY: live handle of an instruction.
        unsafe { LLVMSetMetadata(self.raw(), self.ty().context().get_kind_id(kind), std::ptr::null_mut()) }
    }

    /// Removes the instruction, unless that has been done. Any uses that are left become poison.
    pub fn erase(self) {
        if !self.is_erased() {
            // SAFETY: an instruction in a block.
            unsafe { ffi::sf_detach_instruction(self) };
            ERASED.with_borrow_mut(|erased| erased.push(self.value()));
        }
    }

    /// Replaces the uses by `new` and erases the instruction.
    pub fn replace_with(self, new: Value) {
        self.replace_uses_with(new);
        self.erase();
    }
}

/// Erases those of the values that are dead, and what only they used.
pub fn erase_dead(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        if let Some(inst) = value.as_inst().filter(|inst| inst.is_dead()) {
            values.extend(inst.operands());
            inst.erase();
        }
    }
}

ffi::forward! {
    Inst:
    fn may_read_memory() -> bool = sf_may_read_memory;
    fn may_write_memory() -> bool = sf_may_write_memory;
    /// Whether this is a volatile access, memory intrinsics included.
    fn is_volatile() -> bool = sf_is_volatile;
    /// Whether debug information describes a variable by this value.
    fn has_debug_uses() -> bool = sf_has_debug_uses;
    fn is_atomic() -> bool = sf_is_atomic;
    /// Whether the two differ at most in their operands' values and their flags.
    fn is_same_operation(other: Inst) -> bool = sf_is_same_operation;
    /// Removes `inbounds`, `nuw` and the other flags that can make the result poison.
    fn drop_poison_flags() = sf_drop_poison_flags;
}
