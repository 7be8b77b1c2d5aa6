//! Making new instructions and blocks.

use inkwell::AtomicOrdering::Monotonic;
use inkwell::builder::BuilderError;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::BasicType;
use inkwell::values::{AsValueRef, BasicValue, InstructionOpcode as Opcode, IntValue, PointerValue};
use inkwell::{AtomicRMWBinOp, InlineAsmDialect, IntPredicate};
use llvm_sys::core::{LLVMBuildFreeze, LLVMPositionBuilderBeforeInstrAndDbgRecords};

use super::attributes::Slot;
use super::call::InlineAsm;
use super::ffi;
use super::handles::{Block, Call, Function, Inst, Module, Space, Type, Value};
use super::layout::Layout;

/// Inserts instructions at one place, with the source location of one instruction. Operations on constants give
/// constants. The caller gives operands that fit; inkwell panics on others.
pub struct Builder {
    inner: inkwell::builder::Builder<'static>,
    source: Inst,
}

fn pointer(value: Value) -> PointerValue<'static> {
    value.as_basic_value_enum().into_pointer_value()
}

fn integer(value: Value) -> IntValue<'static> {
    value.as_basic_value_enum().into_int_value()
}

impl Module {
    /// The overload of an intrinsic for these types, if this LLVM has the intrinsic.
    pub(super) fn intrinsic(self, name: &str, overloads: &[Type]) -> Option<Function> {
        let overloads: Vec<_> = overloads.iter().map(Type::as_basic_type_enum).collect();
        Intrinsic::find(name)?.get_declaration(&self.inner(), &overloads).map(Function)
    }
}

impl Builder {
    pub fn before(at: Inst) -> Self {
        assert!(!at.is_erased());
        let inner = at.ty().context().create_builder();
        inner.position_before(&at.0);
        Self { inner, source: at }
    }

    /// Inserts at the first place where an argument or instruction is available, with the instruction's location.
    /// The result of a terminator has no single such place.
    pub fn after(definition: Value) -> Option<Self> {
        let Some(inst) = definition.as_inst() else {
            return Some(Self::at_entry(definition.as_argument()?.function()));
        };
        let at = if inst.is(Opcode::Phi) { inst.block().first_insertion_point() } else { inst.next() };
        Some(Self { source: inst, ..Self::before(at?) })
    }

    pub fn at_entry(function: Function) -> Self {
        Self::before(function.entry().first_insertion_point().expect("an entry block has no exception pad"))
    }

    /// Goes on at the end of a block that has no terminator yet.
    pub fn move_to(&self, block: Block) {
        self.inner.position_at_end(block.0);
    }

    pub fn current_block(&self) -> Block {
        Block(self.inner.get_insert_block().expect("a builder has a place"))
    }

    fn module(&self) -> Module {
        self.source.function().module()
    }

    pub fn layout(&self) -> Layout {
        self.module().layout()
    }

    fn built(&self, result: Result<impl AsValueRef, BuilderError>) -> Value {
        let value = Value::from_inkwell(result.expect("well-typed operands"));
        value.as_inst().into_iter().for_each(|inst| inst.copy_location(self.source));
        value
    }

    fn inst(&self, result: Result<impl AsValueRef, BuilderError>) -> Inst {
        self.built(result).as_inst().expect("LLVM folds no such instruction")
    }

    /// An empty block, just before `next`.
    pub fn block(&self, name: &str, next: Block) -> Block {
        Block(self.source.ty().context().prepend_basic_block(next.0, name))
    }

    pub fn jump(&self, to: Block) -> Inst {
        self.inst(self.inner.build_unconditional_branch(to.0))
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Inst {
        self.inst(self.inner.build_conditional_branch(integer(condition), yes.0, no.0))
    }

    /// A phi at the start of `block`, of one or more values, each with the block that it comes from.
    pub fn phi(block: Block, incoming: &[(Value, Block)]) -> Inst {
        let builder = Self::before(block.instructions().next().expect("a terminator"));
        // SAFETY: a live builder, and an instruction in a block.
        unsafe {
            LLVMPositionBuilderBeforeInstrAndDbgRecords(builder.inner.as_mut_ptr(), builder.source.as_value_ref())
        }
        let phi = builder.inner.build_phi(incoming[0].0.ty(), "");
        incoming.iter().for_each(|(value, block)| phi.iter().for_each(|phi| phi.add_incoming(&[(value, block.0)])));
        builder.inst(phi)
    }

    /// A phi of one value so far, in a block that is being filled.
    pub fn open_phi(&self, value: Value, from: Block) -> Inst {
        let phi = self.inst(self.inner.build_phi(value.ty(), ""));
        phi.add_incoming(value, from);
        phi
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.built(self.inner.build_binop(opcode, left, right, ""))
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.built(self.inner.build_int_compare(predicate, integer(left), integer(right), ""))
    }

    pub fn freeze(&self, value: Value) -> Value {
        // SAFETY: a live builder that has a place, a live handle and a C string.
        self.built(Ok(Value::of(unsafe { LLVMBuildFreeze(self.inner.as_mut_ptr(), value.raw(), c"".as_ptr()) })))
    }

    /// A cast of any kind, or `value` itself if it has the type.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        if value.ty() == ty { value } else { self.built(self.inner.build_cast(opcode, value, ty, "")) }
    }

    /// An `addrspacecast`, or `pointer` itself if it is in `space`.
    pub fn cast_to_space(&self, pointer: Value, space: Space) -> Value {
        self.cast(Opcode::AddrSpaceCast, pointer, pointer.ty().in_space(space))
    }

    /// `base` plus `bytes`.
    pub fn offset(&self, base: Value, bytes: Value, inbounds: bool) -> Value {
        if bytes.is_zero() {
            return base;
        }
        let (byte, base, index) = (bytes.ty().with_int_bits(8), pointer(base), [integer(bytes)]);
        let build = if inbounds {
            inkwell::builder::Builder::build_in_bounds_gep
        } else {
            inkwell::builder::Builder::build_gep
        };
        // SAFETY: one index fits any type.
        self.built(unsafe { build(&self.inner, byte, base, &index, "") })
    }

    /// `base` plus a constant number of bytes.
    pub fn offset_by(&self, base: Value, bytes: i64, inbounds: bool) -> Value {
        let bits = self.layout().index_bits(base.space().expect("a pointer"));
        self.offset(base, base.ty().with_int_bits(bits).int(bytes), inbounds)
    }

    /// An alloca in the data layout's stack space.
    pub fn alloca(&self, ty: Type, alignment: u64) -> Inst {
        self.inst(self.inner.build_alloca(ty, "")).set_alignment(alignment)
    }

    pub fn load(&self, ty: Type, address: Value, alignment: u64) -> Inst {
        self.inst(self.inner.build_load(ty, pointer(address), "")).set_alignment(alignment)
    }

    pub fn store(&self, value: Value, address: Value, alignment: u64) -> Inst {
        self.inst(self.inner.build_store(pointer(address), value)).set_alignment(alignment)
    }

    /// A `memcpy`. Each side is an address and its alignment.
    pub fn copy(&self, to: (Value, u64), from: (Value, u64), bytes: u64) -> Inst {
        let (size, align) = (self.module().int_type(64).int(bytes as i64), |bytes: u64| bytes.min(1 << 31) as u32);
        self.inst(self.inner.build_memcpy(pointer(to.0), align(to.1), pointer(from.0), align(from.1), integer(size)))
    }

    /// The same as a `memmove`.
    pub fn move_bytes(&self, to: (Value, u64), from: (Value, u64), bytes: u64) -> Inst {
        let (size, align) = (self.module().int_type(64).int(bytes as i64), |bytes: u64| bytes.min(1 << 31) as u32);
        self.inst(self.inner.build_memmove(pointer(to.0), align(to.1), pointer(from.0), align(from.1), integer(size)))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        self.built(self.inner.build_select(integer(condition), yes, no, ""))
    }

    /// Whether two pointers of one type are equal.
    pub fn same_address(&self, left: Value, right: Value) -> Value {
        assert!(left.ty() == right.ty());
        self.built(self.inner.build_int_compare(IntPredicate::EQ, pointer(left), pointer(right), ""))
    }

    /// Orders two pointers of one type by the sign of their distance. `predicate` is a signed one.
    pub fn compare_distance(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let ty = left.ty().with_int_bits(self.layout().index_bits(left.space().expect("a pointer")));
        let [left, right] = [left, right].map(|side| integer(self.cast(Opcode::PtrToInt, side, ty)));
        let distance = self.built(self.inner.build_int_sub(left, right, ""));
        self.compare(predicate, distance, ty.zero())
    }

    /// A call of an intrinsic with the types that it is overloaded on, if this LLVM has it.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Option<Value> {
        let arguments: Vec<_> = arguments.iter().map(|it| it.as_basic_value_enum().into()).collect();
        Some(self.built(self.inner.build_call(self.module().intrinsic(name, overloads)?.0, &arguments, "")))
    }

    /// A marker of an alloca's lifetime. Before LLVM 22 it also takes a size, for which -1 is the whole object.
    pub fn lifetime(&self, marker: &str, object: Inst) {
        let count = self.module().intrinsic(marker, &[object.ty()]).expect("a marker").argument_count();
        self.intrinsic(marker, &[object.ty()], &[self.module().int_type(64).int(-1), object.value()][2 - count..]);
    }

    pub fn lane(&self, vector: Value, index: u64) -> Value {
        let index = vector.ty().context().i32_type().const_int(index, false);
        self.built(self.inner.build_extract_element(vector.as_basic_value_enum().into_vector_value(), index, ""))
    }

    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        self.built(self.inner.build_extract_value(aggregate, index, ""))
    }

    pub fn insert_value(&self, aggregate: Value, member: Value, index: u32) -> Value {
        self.built(self.inner.build_insert_value(aggregate, member, index, ""))
    }

    /// A relaxed `atomicrmw` on an integer, in the named synchronisation scope.
    pub fn atomic_update(&self, operation: AtomicRMWBinOp, address: Value, value: Value, scope: &str) -> Inst {
        let update = self.inst(self.inner.build_atomicrmw(operation, pointer(address), integer(value), Monotonic));
        // SAFETY: an `atomicrmw`.
        unsafe { ffi::sf_set_sync_scope(update, scope.into()) };
        update
    }

    pub fn inline_asm(&self, result: Option<Type>, asm: InlineAsm, arguments: &[Value]) -> Call {
        let types: Vec<_> = arguments.iter().map(|it| it.ty().as_basic_type_enum().into()).collect();
        let arguments: Vec<_> = arguments.iter().map(|it| it.as_basic_value_enum().into()).collect();
        let (context, dialect) = (self.source.ty().context(), Some(InlineAsmDialect::ATT));
        let ty = result.map_or_else(|| context.void_type().fn_type(&types, false), |it| it.fn_type(&types, false));
        let InlineAsm { text, constraints, has_side_effects } = asm;
        let code = context.create_inline_asm(ty, text, constraints, has_side_effects, false, dialect, false);
        Call(self.inst(self.inner.build_indirect_call(ty, code, &arguments, "")))
    }

    /// Assembly that only the back end heeds.
    pub fn empty_asm(&self, constraints: &str, arguments: &[Value]) {
        self.fixed_asm(None, "", constraints, arguments);
    }

    /// Assembly that touches no memory. It stays where it is because it is not said to return.
    pub fn fixed_asm(&self, result: Option<Type>, text: &str, constraints: &str, arguments: &[Value]) -> Value {
        let asm = InlineAsm { text: text.into(), constraints: constraints.into(), has_side_effects: true };
        let call = self.inline_asm(result, asm, arguments);
        let attributes = call.attributes(Slot::Function);
        attributes.set_number("memory", 0);
        attributes.add("nounwind");
        call.value()
    }
}
