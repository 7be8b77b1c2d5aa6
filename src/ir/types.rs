//! Types and address space numbers.

use std::ptr::NonNull;

use inkwell::AddressSpace;
use inkwell::context::ContextRef;
use inkwell::types::{AsTypeRef, BasicType};
use llvm_sys::LLVMTypeKind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::handles::{Space, Type};

impl Space {
    /// The space of a pointer that names none. On a GPU that is the generic space.
    pub const GENERIC: Self = Self(0);

    /// LLVM spells "no address space" as all ones.
    pub(crate) fn known(self) -> Option<Self> {
        (self.0 != u32::MAX).then_some(self)
    }

    pub(super) fn inner(self) -> AddressSpace {
        self.0.try_into().expect("a space has 24 bits")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeKind {
    Void,
    Integer(u32),
    Float,
    Pointer(Space),
    /// With its element, and its lanes unless it is scalable.
    Vector(Type, Option<u32>),
    Array(Type, u64),
    /// With the number of its fields.
    Struct(u32),
    Function,
    /// Labels, tokens, metadata and the targets' own types.
    Other,
}

impl Type {
    pub(super) fn of(raw: LLVMTypeRef) -> Self {
        Self(NonNull::new(raw).expect("LLVM returned no type"))
    }

    pub(super) fn raw(self) -> LLVMTypeRef {
        self.0.as_ptr()
    }

    pub(super) fn from_inkwell(ty: impl AsTypeRef) -> Self {
        Self::of(ty.as_type_ref())
    }

    pub(super) fn context(self) -> ContextRef<'static> {
        // SAFETY: types live as long as their context, which a `ContextRef` never frees.
        unsafe { ContextRef::new(LLVMGetTypeContext(self.raw())) }
    }

    pub fn kind(self) -> TypeKind {
        use LLVMTypeKind::*;
        let raw = self.raw();
        // SAFETY: live handle, and each query is made of the kind that has it.
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Integer(LLVMGetIntTypeWidth(raw)),
                LLVMHalfTypeKind
                | LLVMBFloatTypeKind
                | LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
                | LLVMPPC_FP128TypeKind => TypeKind::Float,
                LLVMPointerTypeKind => TypeKind::Pointer(Space(LLVMGetPointerAddressSpace(raw))),
                LLVMVectorTypeKind => TypeKind::Vector(Self::of(LLVMGetElementType(raw)), Some(LLVMGetVectorSize(raw))),
                LLVMScalableVectorTypeKind => TypeKind::Vector(Self::of(LLVMGetElementType(raw)), None),
                LLVMArrayTypeKind => TypeKind::Array(Self::of(LLVMGetElementType(raw)), LLVMGetArrayLength2(raw)),
                LLVMStructTypeKind => TypeKind::Struct(LLVMCountStructElementTypes(raw)),
                LLVMFunctionTypeKind => TypeKind::Function,
                _ => TypeKind::Other,
            }
        }
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self) -> Self {
        if let TypeKind::Vector(element, _) = self.kind() { element } else { self }
    }

    /// The address space of a pointer or vector of pointers.
    pub fn space(self) -> Option<Space> {
        match self.kind() {
            TypeKind::Pointer(space) => Some(space),
            TypeKind::Vector(element, _) => element.space(),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector(..))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array(..) | TypeKind::Struct(_))
    }

    /// The width of a scalar integer.
    pub fn int_bits(self) -> Option<u32> {
        if let TypeKind::Integer(bits) = self.kind() { Some(bits) } else { None }
    }

    /// The number of fields or elements of a struct or array, and zero for any other type.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Array(_, length) => length,
            TypeKind::Struct(fields) => fields.into(),
            _ => 0,
        }
    }

    /// The type of a struct's field, or of the elements of an array or vector.
    pub fn member(self, index: u64) -> Option<Self> {
        match self.kind() {
            TypeKind::Array(element, _) | TypeKind::Vector(element, _) => Some(element),
            TypeKind::Struct(fields) if index < fields.into() => {
                // SAFETY: a struct with that field.
                Some(Self::of(unsafe { LLVMStructGetTypeAtIndex(self.raw(), index as u32) }))
            }
            _ => None,
        }
    }

    /// A pointer into `space`, or as many of them as this type has lanes.
    pub fn in_space(self, space: Space) -> Self {
        self.with_scalar(Self::from_inkwell(self.context().ptr_type(space.inner())))
    }

    /// An integer of that width, or as many of them as this type has lanes.
    pub fn with_int_bits(self, bits: u32) -> Self {
        assert!(bits > 0);
        // SAFETY: live context, and a valid width.
        self.with_scalar(Self::of(unsafe { LLVMIntTypeInContext(self.context().raw(), bits) }))
    }

    fn with_scalar(self, scalar: Self) -> Self {
        let TypeKind::Vector(_, lanes) = self.kind() else { return scalar };
        let vector = if lanes.is_none() { LLVMScalableVectorType } else { LLVMVectorType };
        // SAFETY: both callers pass a valid element type.
        Self::of(unsafe { vector(scalar.raw(), LLVMGetVectorSize(self.raw())) })
    }

    /// A vector of this integer type.
    pub fn vector_of(self, lanes: u32) -> Self {
        Self::from_inkwell(self.as_basic_type_enum().into_int_type().vec_type(lanes))
    }

    pub fn array_of(self, length: u64) -> Self {
        // SAFETY: live handle.
        Self::of(unsafe { LLVMArrayType2(self.raw(), length) })
    }

    /// The type of a function that returns this type.
    pub fn function_of(self, parameters: &[Self], variadic: bool) -> Self {
        let (first, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        // SAFETY: `Type` is transparent, and LLVM only reads the array.
        Self::of(unsafe { LLVMFunctionType(self.raw(), first, count, variadic.into()) })
    }

    /// What a function type returns.
    pub fn result(self) -> Self {
        assert_eq!(self.kind(), TypeKind::Function);
        // SAFETY: a function type.
        Self::of(unsafe { LLVMGetReturnType(self.raw()) })
    }

    pub fn is_variadic(self) -> bool {
        // SAFETY: a function type.
        self.kind() == TypeKind::Function && unsafe { LLVMIsFunctionVarArg(self.raw()) } != 0
    }
}
