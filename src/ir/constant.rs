//! Reading and making constants.

use inkwell::values::InstructionOpcode as Opcode;
use llvm_sys::LLVMValueKind as Kind;
use llvm_sys::core::*;

use super::ffi;
use super::handles::{Module, Space, Type, Value};
use super::types::TypeKind;

impl Value {
    /// Whether this is a constant of any kind. Globals are.
    pub fn is_constant(self) -> bool {
        // SAFETY: live handle.
        unsafe { LLVMIsConstant(self.raw()) != 0 }
    }

    pub fn is_constant_expression(self) -> bool {
        self.kind() == Kind::LLVMConstantExprValueKind
    }

    /// Whether this is a constant struct, array or vector whose members are its operands.
    pub fn is_constant_aggregate(self) -> bool {
        use Kind::*;
        matches!(self.kind(), LLVMConstantStructValueKind | LLVMConstantArrayValueKind | LLVMConstantVectorValueKind)
    }

    /// Whether this is a constant that is made of other constants, its operands.
    pub fn has_parts(self) -> bool {
        self.is_constant_expression() || self.is_constant_aggregate()
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        matches!(self.kind(), Kind::LLVMUndefValueValueKind | Kind::LLVMPoisonValueKind)
    }

    pub fn is_poison(self) -> bool {
        self.kind() == Kind::LLVMPoisonValueKind
    }

    /// Whether this is a constant with all bits zero. In some spaces that is a valid address.
    pub fn is_zero(self) -> bool {
        // SAFETY: live handle.
        unsafe { LLVMIsNull(self.raw()) != 0 }
    }

    /// The sign-extended value of a scalar integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        let fits = self.kind() == Kind::LLVMConstantIntValueKind && self.ty().int_bits()? <= 64;
        // SAFETY: an integer constant that fits.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.raw()) })
    }

    /// The value of such a constant that is not negative.
    pub fn as_size(self) -> Option<u64> {
        self.as_int()?.try_into().ok()
    }

    /// The bytes of a constant array of `i8`.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let mut size = 0;
        // SAFETY: a data array, and then a string, whose bytes are copied at once.
        unsafe {
            (self.kind() == Kind::LLVMConstantDataArrayValueKind && LLVMIsConstantString(self.raw()) != 0)
                .then(|| ffi::bytes(LLVMGetAsString(self.raw(), &mut size), size).to_vec())
        }
    }

    /// A member of a constant struct, array or vector, however it is represented.
    pub fn constant_member(self, index: u32) -> Option<Self> {
        let has_members = self.is_constant() && (self.ty().is_aggregate() || self.ty().is_vector());
        // SAFETY: a constant with members; LLVM checks the index.
        has_members.then(|| Self::new(unsafe { LLVMGetAggregateElement(self.raw(), index) })).flatten()
    }

    /// The constant `addrspacecast` of this constant pointer, or the pointer itself if it is in `space`.
    pub fn constant_in_space(self, space: Space) -> Self {
        assert!(self.is_constant());
        if self.space().expect("a pointer") == space {
            return self;
        }
        // SAFETY: a constant pointer, and a type of the same shape in another space.
        Self::of(unsafe { LLVMConstAddrSpaceCast(self.raw(), self.ty().in_space(space).raw()) })
    }

    /// This constant expression over other operands. `ty` is the result type, which matters only to a cast.
    pub fn with_operands(self, operands: &[Self], ty: Type) -> Self {
        assert!(self.is_constant_expression() && operands.len() == self.operand_count());
        assert!(operands.iter().all(|operand| operand.is_constant()));
        // SAFETY: a constant expression, and as many constants as it has operands.
        unsafe { ffi::sf_constant_with_operands(self, operands.as_ptr(), ty) }
    }

    /// This constant GEP over another base, which may be in another space, with or without its no-wrap flags.
    pub fn with_base(self, base: Self, keep_flags: bool) -> Self {
        assert!(self.is_constant() && self.is(Opcode::GetElementPtr) && base.is_constant() && base.space().is_some());
        let mut indices: Vec<_> = self.operands().skip(1).map(Self::raw).collect();
        // SAFETY: a constant GEP, its own type and indices, and a constant pointer.
        Self::of(unsafe {
            let flags = if keep_flags { LLVMGEPGetNoWrapFlags(self.raw()) } else { 0 };
            let (ty, count) = (LLVMGetGEPSourceElementType(self.raw()), indices.len() as u32);
            LLVMConstGEPWithNoWrapFlags(ty, base.raw(), indices.as_mut_ptr(), count, flags)
        })
    }

    /// This constant pointer plus the constant `bytes`, which must not leave its object.
    pub fn constant_inbounds_offset(self, bytes: Self) -> Self {
        assert!(self.is_constant() && self.space().is_some() && bytes.as_int().is_some());
        // SAFETY: a constant pointer and one constant integer index.
        Self::of(unsafe { LLVMConstInBoundsGEP2(bytes.ty().with_int_bits(8).raw(), self.raw(), &mut bytes.raw(), 1) })
    }
}

impl Type {
    pub fn poison(self) -> Value {
        // SAFETY: live handle.
        Value::of(unsafe { LLVMGetPoison(self.raw()) })
    }

    pub fn undef(self) -> Value {
        // SAFETY: live handle.
        Value::of(unsafe { LLVMGetUndef(self.raw()) })
    }

    pub fn zero(self) -> Value {
        assert!(!matches!(self.kind(), TypeKind::Void | TypeKind::Function | TypeKind::Other));
        // SAFETY: a type that has a zero.
        Value::of(unsafe { LLVMConstNull(self.raw()) })
    }

    /// An integer constant of this type, cut to its width.
    pub fn int(self, value: i64) -> Value {
        let bits = self.int_bits().expect("an integer type");
        let spare = 64u32.saturating_sub(bits);
        // SAFETY: an integer type, and a value that fits it.
        Value::of(unsafe { LLVMConstInt(self.raw(), (value << spare >> spare) as u64, 1) })
    }

    /// A constant struct, array or fixed vector of this type.
    pub fn aggregate(self, members: &[Value]) -> Value {
        let fits = |(index, member): (u64, &Value)| member.is_constant() && self.member(index) == Some(member.ty());
        assert!((0..).zip(members).all(fits));
        let (first, count) = (members.as_ptr().cast_mut().cast(), members.len() as u64);
        // SAFETY: constants of the right types and number. `Value` is transparent, and LLVM only reads the array.
        Value::of(unsafe {
            match self.kind() {
                TypeKind::Array(element, length) if length == count => LLVMConstArray2(element.raw(), first, count),
                TypeKind::Struct(fields) if u64::from(fields) == count => {
                    LLVMConstNamedStruct(self.raw(), first, fields)
                }
                TypeKind::Vector(_, Some(lanes)) if u64::from(lanes) == count => LLVMConstVector(first, lanes),
                _ => panic!("{count} members do not fill the type"),
            }
        })
    }
}

impl Module {
    /// A constant struct of these constants, with no padding.
    pub fn packed(self, members: &[Value]) -> Value {
        assert!(members.iter().all(|member| member.is_constant()));
        let (first, count) = (members.as_ptr().cast_mut().cast(), members.len() as u32);
        // SAFETY: constants. `Value` is transparent, and LLVM only reads the array.
        Value::of(unsafe { LLVMConstStructInContext(self.int_type(8).context().raw(), first, count, 1) })
    }

    /// What a load of `ty` reads at `offset` from memory that holds the constant `bytes`.
    pub fn fold_load(self, bytes: Value, ty: Type, offset: i64) -> Option<Value> {
        assert!(bytes.is_constant());
        // SAFETY: a constant.
        unsafe { ffi::sf_fold_load(self, bytes, ty, offset) }
    }
}
