//! Types and address space numbers.

use std::ptr::NonNull;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMTypeRef};
use inkwell::llvm_sys::{LLVMType, LLVMTypeKind};

/// The number of an address space. `crate::target` knows what it means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(transparent)]
pub struct Space(pub u32);

impl Space {
    /// LLVM and the shim spell "no address space" as all ones.
    pub(crate) fn known(self) -> Option<Self> {
        (self.0 != u32::MAX).then_some(self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Type(NonNull<LLVMType>);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeKind {
    Void,
    Integer {
        bits: u32,
    },
    Float,
    Pointer(Space),
    Vector {
        element: Type,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        length: u64,
    },
    Struct {
        fields: u32,
    },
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

    pub(super) fn context(self) -> LLVMContextRef {
        // SAFETY: types live as long as their context.
        unsafe { LLVMGetTypeContext(self.raw()) }
    }

    pub fn kind(self) -> TypeKind {
        use LLVMTypeKind::*;
        let raw = self.raw();
        // SAFETY: live handle, and each query is made of the kind that has it.
        unsafe {
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Integer { bits: LLVMGetIntTypeWidth(raw) },
                LLVMHalfTypeKind
                | LLVMBFloatTypeKind
                | LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
                | LLVMPPC_FP128TypeKind => TypeKind::Float,
                LLVMPointerTypeKind => TypeKind::Pointer(Space(LLVMGetPointerAddressSpace(raw))),
                kind @ (LLVMVectorTypeKind | LLVMScalableVectorTypeKind) => TypeKind::Vector {
                    element: Self::of(LLVMGetElementType(raw)),
                    lanes: LLVMGetVectorSize(raw),
                    scalable: kind == LLVMScalableVectorTypeKind,
                },
                LLVMArrayTypeKind => {
                    TypeKind::Array { element: Self::of(LLVMGetElementType(raw)), length: LLVMGetArrayLength2(raw) }
                }
                LLVMStructTypeKind => TypeKind::Struct { fields: LLVMCountStructElementTypes(raw) },
                LLVMFunctionTypeKind => TypeKind::Function,
                _ => TypeKind::Other,
            }
        }
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self) -> Self {
        if let TypeKind::Vector { element, .. } = self.kind() { element } else { self }
    }

    /// The address space of a pointer or vector of pointers.
    pub fn space(self) -> Option<Space> {
        super::ffi::sf_type_space(self).known()
    }

    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector { .. })
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array { .. } | TypeKind::Struct { .. })
    }

    /// The width of a scalar integer.
    pub fn int_bits(self) -> Option<u32> {
        if let TypeKind::Integer { bits } = self.kind() { Some(bits) } else { None }
    }

    /// The number of fields or elements of a struct or array, and zero for any other type.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::Array { length, .. } => length,
            TypeKind::Struct { fields } => fields.into(),
            _ => 0,
        }
    }

    /// The type of a struct's field, or of the elements of an array or vector.
    pub fn member(self, index: u64) -> Option<Self> {
        match self.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            TypeKind::Struct { fields } if index < fields.into() => {
                // SAFETY: a struct with that field.
                Some(Self::of(unsafe { LLVMStructGetTypeAtIndex(self.raw(), index as u32) }))
            }
            _ => None,
        }
    }

    /// A pointer into `space`, or as many of them as this type has lanes.
    pub fn in_space(self, space: Space) -> Self {
        // SAFETY: live context.
        self.with_scalar(Self::of(unsafe { LLVMPointerTypeInContext(self.context(), space.0) }))
    }

    /// An integer of that width, or as many of them as this type has lanes.
    pub fn with_int_bits(self, bits: u32) -> Self {
        assert!(bits > 0);
        // SAFETY: live context, and a valid width.
        self.with_scalar(Self::of(unsafe { LLVMIntTypeInContext(self.context(), bits) }))
    }

    fn with_scalar(self, scalar: Self) -> Self {
        let TypeKind::Vector { lanes, scalable, .. } = self.kind() else { return scalar };
        let vector = if scalable { LLVMScalableVectorType } else { LLVMVectorType };
        // SAFETY: both callers pass a valid element type.
        Self::of(unsafe { vector(scalar.raw(), lanes) })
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
