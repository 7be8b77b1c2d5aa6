//! Types and their sizes.

use super::TypeKind::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;
use llvm_sys::target::*;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m> {
    pub(super) raw: LLVMTypeRef,
    module: PhantomData<&'m ()>,
}

impl<'m> Type<'m> {
    /// # Safety
    /// `raw` is a type that lives for `'m`.
    pub(super) unsafe fn new(raw: LLVMTypeRef) -> Self {
        Self { raw, module: PhantomData }
    }

    pub fn kind(self) -> TypeKind {
        // SAFETY: the type is live.
        unsafe { LLVMGetTypeKind(self.raw) }
    }

    pub fn is_sized(self) -> bool {
        // SAFETY: the type is live.
        self.kind() != LLVMScalableVectorTypeKind && unsafe { LLVMTypeIsSized(self.raw) != 0 }
    }

    /// The address space of a pointer, or of a vector of them.
    pub fn space(self) -> Option<u32> {
        match self.kind() {
            // SAFETY: it is a pointer type.
            LLVMPointerTypeKind => Some(unsafe { LLVMGetPointerAddressSpace(self.raw) }),
            LLVMVectorTypeKind => self.member(0).space(),
            _ => None,
        }
    }

    /// How many fields, elements or lanes it has.
    pub fn members(self) -> u64 {
        // SAFETY: each query matches the kind.
        unsafe {
            match self.kind() {
                LLVMStructTypeKind => LLVMCountStructElementTypes(self.raw).into(),
                LLVMArrayTypeKind => LLVMGetArrayLength2(self.raw),
                LLVMVectorTypeKind => LLVMGetVectorSize(self.raw).into(),
                _ => 0,
            }
        }
    }

    pub fn member(self, index: u32) -> Self {
        // SAFETY: each query matches the kind, and the field exists.
        unsafe {
            Self::new(match self.kind() {
                LLVMStructTypeKind if u64::from(index) < self.members() => LLVMStructGetTypeAtIndex(self.raw, index),
                LLVMArrayTypeKind | LLVMVectorTypeKind => LLVMGetElementType(self.raw),
                kind => panic!("{kind:?} has no member {index}"),
            })
        }
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

impl Layout<'_> {
    /// # Safety
    /// `raw` lives as long as the result.
    pub(super) unsafe fn new(raw: LLVMTargetDataRef) -> Self {
        Self(raw, PhantomData)
    }

    /// The distance between array elements of this type.
    pub fn size(self, ty: Type) -> u64 {
        assert!(ty.is_sized());
        // SAFETY: the type is sized.
        unsafe { LLVMABISizeOfType(self.0, ty.raw) }
    }

    pub fn bits(self, ty: Type) -> u64 {
        assert!(ty.is_sized());
        // SAFETY: the type is sized.
        unsafe { LLVMSizeOfTypeInBits(self.0, ty.raw) }
    }

    pub fn align(self, ty: Type) -> u64 {
        assert!(ty.is_sized());
        // SAFETY: the type is sized.
        unsafe { LLVMABIAlignmentOfType(self.0, ty.raw) }.into()
    }

    pub fn field_offset(self, ty: Type, field: u32) -> u64 {
        assert!(ty.kind() == LLVMStructTypeKind && ty.is_sized() && u64::from(field) < ty.members());
        // SAFETY: the field exists in a sized struct.
        unsafe { LLVMOffsetOfElement(self.0, ty.raw, field) }
    }
}
