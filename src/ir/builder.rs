//! Making new instructions.

use inkwell::AtomicOrdering::Monotonic;
use inkwell::llvm_sys::LLVMInlineAsmDialect;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionValue, IntValue, PointerValue};

use super::{AtomicRMWBinOp, Call, InlineAsm, Inst, IntPredicate, Opcode, Space, Type, TypeKind, Value, ffi};

/// Inserts instructions before a given one, with its source location. Operations on constants give constants.
pub struct Builder {
    inner: inkwell::builder::Builder<'static>,
    source: Inst,
}

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

fn pointer(value: Value) -> PointerValue<'static> {
    assert!(matches!(value.ty().kind(), TypeKind::Pointer(_)));
    // SAFETY: live handle of a pointer.
    unsafe { PointerValue::new(value.raw()) }
}

fn integer(value: Value) -> IntValue<'static> {
    assert!(value.ty().int_bits().is_some());
    // SAFETY: live handle of an integer.
    unsafe { IntValue::new(value.raw()) }
}

/// Panics on the types that inkwell does not know, which no pass stores or selects.
fn basic(value: Value) -> BasicValueEnum<'static> {
    // SAFETY: live handle; inkwell checks the type.
    unsafe { BasicValueEnum::new(value.raw()) }
}

impl Builder {
    pub fn before(at: Inst) -> Self {
        // SAFETY: the new builder is inkwell's to free.
        let inner = unsafe { inkwell::builder::Builder::new(LLVMCreateBuilderInContext(at.ty().context())) };
        assert!(!at.is_erased());
        // SAFETY: live handle of an instruction in a block.
        inner.position_before(&unsafe { InstructionValue::new(at.raw()) });
        Self { inner, source: at }
    }

    /// Inserts at the first place where an argument or instruction is available, with the instruction's location.
    /// The result of a terminator has no single such place.
    pub fn after(definition: Value) -> Option<Self> {
        let Some(inst) = definition.as_inst() else {
            return definition.as_argument()?.function().entry().first_insertion_point().map(Self::before);
        };
        let at = if inst.opcode() == Opcode::Phi { inst.block().first_insertion_point() } else { inst.next() };
        Some(Self::before(at?).located_at(inst))
    }

    /// Takes the source location from another instruction.
    pub fn located_at(self, source: Inst) -> Self {
        Self { source, ..self }
    }

    pub fn layout(&self) -> super::Layout {
        self.source.function().module().layout()
    }

    fn raw(&self) -> LLVMBuilderRef {
        self.inner.as_mut_ptr()
    }

    fn made(&self, raw: LLVMValueRef) -> Value {
        let value = Value::of(raw);
        if let Some(inst) = value.as_inst() {
            inst.copy_location(self.source);
        }
        value
    }

    fn built(&self, result: Result<impl AsValueRef, inkwell::builder::BuilderError>) -> Value {
        self.made(result.expect("well-typed operands").as_value_ref())
    }

    /// A cast of any kind, or `value` itself if it has the type. The caller picks an opcode that fits the types.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        if value.ty() == ty {
            return value;
        }
        // SAFETY: live handles.
        self.made(unsafe { LLVMBuildCast(self.raw(), opcode.into(), value.raw(), ty.raw(), NO_NAME) })
    }

    /// An `addrspacecast`, or `pointer` itself if it is in `space`.
    pub fn cast_to_space(&self, pointer: Value, space: Space) -> Value {
        self.cast(Opcode::AddrSpaceCast, pointer, pointer.ty().in_space(space))
    }

    /// `pointer` plus `bytes`.
    pub fn offset(&self, pointer: Value, bytes: Value, inbounds: bool) -> Value {
        assert!(pointer.space().is_some() && bytes.ty().scalar().int_bits().is_some());
        if bytes.is_zero() {
            return pointer;
        }
        let build = if inbounds { LLVMBuildInBoundsGEP2 } else { LLVMBuildGEP2 };
        let byte = bytes.ty().scalar().with_int_bits(8);
        // SAFETY: a pointer and one integer index.
        self.made(unsafe { build(self.raw(), byte.raw(), pointer.raw(), &mut bytes.raw(), 1, NO_NAME) })
    }

    /// `pointer` plus a constant number of bytes.
    pub fn offset_by(&self, pointer: Value, bytes: i64, inbounds: bool) -> Value {
        let bits = self.source.function().module().layout().index_bits(pointer.space().expect("a pointer"));
        self.offset(pointer, pointer.ty().with_int_bits(bits).int(bytes), inbounds)
    }

    /// An alloca in the data layout's stack space.
    pub fn alloca(&self, ty: Type, alignment: u64) -> Inst {
        // SAFETY: live handles.
        let alloca = Inst(self.made(unsafe { LLVMBuildAlloca(self.raw(), ty.raw(), NO_NAME) }));
        alloca.set_alignment(alignment);
        alloca
    }

    pub fn load(&self, ty: Type, address: Value, alignment: u64) -> Inst {
        // SAFETY: a type and a pointer.
        let load =
            Inst(self.made(unsafe { LLVMBuildLoad2(self.raw(), ty.raw(), pointer(address).as_value_ref(), NO_NAME) }));
        load.set_alignment(alignment);
        load
    }

    pub fn store(&self, value: Value, address: Value, alignment: u64) -> Inst {
        let store = Inst(self.built(self.inner.build_store(pointer(address), basic(value))));
        store.set_alignment(alignment);
        store
    }

    /// A `memcpy`. Each side is an address and its alignment.
    pub fn copy(&self, to: (Value, u64), from: (Value, u64), size: Value) -> Inst {
        let align = |bytes: u64| bytes.min(1 << 31) as u32;
        let (target, source) = (pointer(to.0).as_value_ref(), pointer(from.0).as_value_ref());
        let size = integer(size).as_value_ref();
        // SAFETY: two pointers and an integer.
        Inst(self.made(unsafe { LLVMBuildMemCpy(self.raw(), target, align(to.1), source, align(from.1), size) }))
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        self.built(self.inner.build_select(integer(condition), basic(yes), basic(no), ""))
    }

    /// Whether two pointers of one type are equal.
    pub fn same_address(&self, left: Value, right: Value) -> Value {
        assert!(left.ty() == right.ty());
        self.built(self.inner.build_int_compare(IntPredicate::EQ, pointer(left), pointer(right), ""))
    }

    /// Orders two pointers of one type by the sign of their distance. `predicate` is a signed one.
    pub fn compare_distance(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let module = self.source.function().module();
        let ty = module.int_type(module.layout().index_bits(left.space().expect("a pointer")));
        let [left, right] = [left, right].map(|side| integer(self.cast(Opcode::PtrToInt, side, ty)));
        let distance = self.built(self.inner.build_int_sub(left, right, ""));
        self.built(self.inner.build_int_compare(predicate, integer(distance), integer(ty.zero()), ""))
    }

    /// A call of an intrinsic, if this LLVM has it. The caller gives the types that it is overloaded on, and
    /// arguments that fit.
    fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Option<Value> {
        let module = self.source.function().module();
        // SAFETY: LLVM reads that many bytes, and copies both arrays. `Type` and `Value` are transparent.
        unsafe {
            let id = Some(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len())).filter(|&id| id != 0)?;
            let callee =
                LLVMGetIntrinsicDeclaration(module.raw(), id, overloads.as_ptr().cast_mut().cast(), overloads.len());
            let (ty, count) = (LLVMGlobalGetValueType(callee), arguments.len() as u32);
            Some(self.made(LLVMBuildCall2(
                self.raw(),
                ty,
                callee,
                arguments.as_ptr().cast_mut().cast(),
                count,
                NO_NAME,
            )))
        }
    }

    /// An `llvm.fake.use`, which keeps `value` in use and emits no code, if this LLVM has that intrinsic.
    pub fn fake_use(&self, value: Value) -> Option<Value> {
        self.intrinsic("llvm.fake.use", &[], &[value])
    }

    /// An annotation of a pointer or an integer, with no text and with `line` as its only mark. It returns `value`.
    pub fn annotated(&self, value: Value, line: u32) -> Value {
        let module = self.source.function().module();
        let (null, line) = (module.pointer_type(Space(0)).zero(), module.int_type(32).int(line.into()));
        let (name, count) = if value.space().is_some() { ("llvm.ptr.annotation", 5) } else { ("llvm.annotation", 4) };
        let call = self.intrinsic(name, &[value.ty(), null.ty()], &[value, null, null, line, null][..count]);
        call.expect("every LLVM has that intrinsic")
    }

    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        assert!(u64::from(index) < aggregate.ty().member_count());
        // SAFETY: an aggregate with that member.
        self.made(unsafe { LLVMBuildExtractValue(self.raw(), aggregate.raw(), index, NO_NAME) })
    }

    pub fn insert_value(&self, aggregate: Value, member: Value, index: u32) -> Value {
        assert!(
            u64::from(index) < aggregate.ty().member_count()
                && aggregate.ty().member(index.into()) == Some(member.ty())
        );
        // SAFETY: an aggregate with a member of that type.
        self.made(unsafe { LLVMBuildInsertValue(self.raw(), aggregate.raw(), member.raw(), index, NO_NAME) })
    }

    /// A relaxed `atomicrmw` on an integer, in the named synchronisation scope.
    pub fn atomic_update(&self, operation: AtomicRMWBinOp, address: Value, value: Value, scope: &str) -> Inst {
        let update =
            Inst(self.built(self.inner.build_atomicrmw(operation, pointer(address), integer(value), Monotonic)));
        ffi::sf_set_sync_scope(update, scope.into());
        update
    }

    pub fn inline_asm(&self, result: Type, asm: &InlineAsm, arguments: &[Value]) -> Call {
        let InlineAsm { text, constraints, has_side_effects } = asm;
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = result.function_of(&types, false).raw();
        let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        // SAFETY: the type is made from the arguments. `Value` is transparent, and LLVM copies the array and strings.
        Call(Inst(self.made(unsafe {
            let (code, rules) = (text.as_ptr().cast(), constraints.as_ptr().cast());
            let asm = LLVMGetInlineAsm(
                ty,
                code,
                text.len(),
                rules,
                constraints.len(),
                (*has_side_effects).into(),
                0,
                dialect,
                0,
            );
            LLVMBuildCall2(self.raw(), ty, asm, arguments.as_ptr().cast_mut().cast(), arguments.len() as u32, NO_NAME)
        })))
    }
}
