//! Instructions.

use std::fmt;

use inkwell::llvm_sys::core::*;

use super::{Block, Function, IntPredicate, Opcode, Type, Use, Value, ffi, mark_erased, subtype};

subtype! {
    /// An instruction.
    Inst: Value
}

/// A place in the user's source.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Location {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

impl Inst {
    pub fn opcode(self) -> Opcode {
        self.operator().expect("an instruction has an opcode")
    }

    #[track_caller]
    fn expect(self, opcodes: &[Opcode]) {
        assert!(opcodes.contains(&self.opcode()), "expected {opcodes:?}, found {:?}", self.opcode());
    }

    fn parent(self) -> Option<Block> {
        ffi::sf_parent(self)
    }

    pub fn is_erased(self) -> bool {
        self.parent().is_none()
    }

    pub fn block(self) -> Block {
        self.parent().expect("the instruction was erased")
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn next(self) -> Option<Self> {
        let next = ffi::sf_next(self);
        assert!(next.is_some() || !self.is_erased());
        next
    }

    pub fn previous(self) -> Option<Self> {
        assert!(!self.is_erased());
        // SAFETY: an instruction in a block.
        Value::new(unsafe { LLVMGetPreviousInstruction(self.raw()) }).map(Self)
    }

    /// Whether this comes before `other`, which is in the same block. After an insertion, this renumbers the block.
    pub fn comes_before(self, other: Self) -> bool {
        assert_eq!(self.block(), other.block());
        // SAFETY: two instructions of one block.
        unsafe { ffi::sf_comes_before(self, other) }
    }

    /// The slot of one operand.
    pub fn slot(self, index: usize) -> Use {
        Use { user: self.value(), index }
    }

    pub fn location(self) -> Option<Location> {
        let mut size = 0;
        // SAFETY: live handle of an instruction; the name is copied at once.
        let (file, line) = unsafe {
            let file = LLVMGetDebugLocFilename(self.raw(), &mut size);
            (String::from_utf8_lossy(ffi::bytes(file, size as usize)).into_owned(), LLVMGetDebugLocLine(self.raw()))
        };
        (line != 0).then_some(Location { file, line })
    }

    /// Words for a remark: `at tree.cu:41`, or `in function` without debug information.
    pub fn whereabouts(self) -> String {
        self.location().map_or_else(|| format!("in {}", self.function().name()), |location| format!("at {location}"))
    }

    pub fn may_read_memory(self) -> bool {
        ffi::sf_may_read_memory(self)
    }

    pub fn may_write_memory(self) -> bool {
        ffi::sf_may_write_memory(self)
    }

    /// Whether this is a volatile access, memory intrinsics included.
    pub fn is_volatile(self) -> bool {
        ffi::sf_is_volatile(self)
    }

    /// Whether debug information describes a variable by this value.
    pub fn has_debug_uses(self) -> bool {
        ffi::sf_has_debug_uses(self)
    }

    pub fn is_atomic(self) -> bool {
        ffi::sf_is_atomic(self)
    }

    /// Whether this has no uses and no effect.
    pub fn is_dead(self) -> bool {
        // SAFETY: an instruction in a block.
        !self.is_erased() && unsafe { ffi::sf_is_trivially_dead(self) }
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

    pub fn set_alignment(self, bytes: u64) {
        self.expect(ALIGNED);
        assert!(bytes.is_power_of_two());
        // SAFETY: an instruction with an alignment, and a power of two.
        unsafe { LLVMSetAlignment(self.raw(), bytes.min(1 << 31) as u32) }
    }

    pub fn allocated_type(self) -> Type {
        self.expect(&[Opcode::Alloca]);
        // SAFETY: an alloca.
        Type::of(unsafe { LLVMGetAllocatedType(self.raw()) })
    }

    pub fn predicate(self) -> IntPredicate {
        self.expect(&[Opcode::ICmp]);
        // SAFETY: an icmp.
        unsafe { LLVMGetICmpPredicate(self.raw()) }.into()
    }

    /// Whether this is an `atomicrmw` with that operation, such as `xchg`.
    pub fn is_atomic_update(self, operation: &str) -> bool {
        // SAFETY: an `atomicrmw`.
        self.opcode() == Opcode::AtomicRMW && unsafe { ffi::sf_atomic_operation(self) }.bytes() == operation.as_bytes()
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        self.expect(&[Opcode::ExtractValue, Opcode::InsertValue]);
        // SAFETY: an instruction with that many indices, which are copied at once.
        unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw()) as usize).to_vec()
        }
    }

    /// The block from which a phi takes its operand `index`.
    pub fn incoming_block(self, index: usize) -> Block {
        self.expect(&[Opcode::Phi]);
        assert!(index < self.operand_count());
        // SAFETY: a phi with that operand.
        Block::new(unsafe { LLVMGetIncomingBlock(self.raw(), index as u32) }).expect("a phi has its blocks")
    }

    /// Where operand `index` is needed: here, or for a phi at the end of the block that it comes from.
    pub fn point_of_use(self, index: usize) -> Self {
        if self.opcode() == Opcode::Phi { self.incoming_block(index).terminator() } else { self }
    }

    /// Sets an operand. The caller keeps the instruction well typed.
    pub fn set_operand(self, index: usize, value: Value) {
        assert!(index < self.operand_count());
        // SAFETY: an instruction with that operand.
        unsafe { LLVMSetOperand(self.raw(), index as u32, value.raw()) }
    }

    /// A copy, with its flags, metadata and location, placed before `at`. It has the type `ty`, and the caller sets
    /// its operands to fit.
    pub fn duplicate_before(self, at: Self, ty: Type) -> Self {
        assert!(!self.is_erased());
        // SAFETY: live handle of an instruction.
        let copy = Self(Value::of(unsafe { LLVMInstructionClone(self.raw()) }));
        ffi::sf_mutate_type(copy, ty);
        copy.insert_before(at);
        copy
    }

    pub(super) fn insert_before(self, at: Self) {
        assert!(self.is_erased() && !at.is_erased());
        // SAFETY: a new instruction, and one in a block.
        unsafe { ffi::sf_insert_before(self, at) }
    }

    pub fn copy_location(self, from: Self) {
        ffi::sf_copy_location(self, from);
    }

    /// Gives this load the metadata of `from` that holds whatever type the bytes are read as.
    pub fn copy_load_metadata(self, from: Self) {
        self.expect(&[Opcode::Load]);
        from.expect(&[Opcode::Load]);
        assert!(!self.is_erased() && !from.is_erased());
        // SAFETY: two loads in blocks.
        unsafe { ffi::sf_copy_load_metadata(self, from) }
    }

    pub fn remove_metadata(self, kind: &str) {
        // SAFETY: live handle of an instruction; LLVM copies the name.
        unsafe {
            let kind = LLVMGetMDKindIDInContext(self.ty().context(), kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(self.raw(), kind, std::ptr::null_mut());
        }
    }

    /// Removes `inbounds`, `nuw` and the other flags that can make the result poison.
    pub fn drop_poison_flags(self) {
        ffi::sf_drop_poison_flags(self);
    }

    /// Removes the instruction, unless that has been done. Any uses that are left become poison.
    pub fn erase(self) {
        if !self.is_erased() {
            // SAFETY: an instruction in a block.
            unsafe { ffi::sf_detach_instruction(self) };
            mark_erased(self.value());
        }
    }

    /// Replaces the uses by `new` and erases the instruction.
    pub fn replace_with(self, new: Value) {
        self.replace_uses_with(new);
        self.erase();
    }
}

const ALIGNED: &[Opcode] = &[Opcode::Alloca, Opcode::Load, Opcode::Store, Opcode::AtomicRMW, Opcode::AtomicCmpXchg];
