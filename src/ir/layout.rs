//! Sizes and offsets, from the module's data layout.

use std::mem::ManuallyDrop;

use inkwell::targets::TargetData;
use inkwell::values::InstructionOpcode as Opcode;
use llvm_sys::core::{LLVMGetGEPSourceElementType, LLVMTypeIsSized};
use llvm_sys::target::{LLVMElementAtOffset, LLVMGetModuleDataLayout, LLVMOffsetOfElement, LLVMTargetDataRef};
use smallvec::SmallVec;

use super::ffi;
use super::handles::{Inst, Module, Space, Type, Value, Variable};
use super::types::TypeKind;

#[derive(Clone, Copy)]
pub struct Layout(LLVMTargetDataRef);

/// The bytes that a GEP adds: `constant`, plus each index times its scale. Indices are signed, and may be vectors.
#[derive(Debug, Default)]
pub struct GepTerms {
    pub constant: i64,
    pub scaled: SmallVec<[(Value, i64); 2]>,
}

impl Module {
    pub fn layout(self) -> Layout {
        // SAFETY: live handle.
        Layout(unsafe { LLVMGetModuleDataLayout(self.0.as_ptr()) })
    }
}

impl Layout {
    fn data(self) -> ManuallyDrop<TargetData> {
        // SAFETY: the module owns the layout, and `ManuallyDrop` keeps inkwell from freeing it.
        ManuallyDrop::new(unsafe { TargetData::new(self.0) })
    }

    fn is_fixed(ty: Type) -> bool {
        // SAFETY: live handle.
        unsafe { LLVMTypeIsSized(ty.raw()) != 0 && !ffi::sf_is_scalable(ty) }
    }

    /// The bytes that a load or store of `ty` touches. Scalable and unsized types have no answer.
    pub fn store_size(self, ty: Type) -> Option<u64> {
        Self::is_fixed(ty).then(|| self.data().get_store_size(&ty))
    }

    /// The distance between the elements of an array of `ty`.
    pub fn alloc_size(self, ty: Type) -> Option<u64> {
        Self::is_fixed(ty).then(|| self.data().get_abi_size(&ty))
    }

    pub fn size_in_bits(self, ty: Type) -> Option<u64> {
        Self::is_fixed(ty).then(|| self.data().get_bit_size(&ty))
    }

    pub fn abi_alignment(self, ty: Type) -> Option<u64> {
        Self::is_fixed(ty).then(|| self.data().get_abi_alignment(&ty).into())
    }

    /// The alignment that a defined variable gets, and that its readers may count on even if none is stated.
    pub fn variable_alignment(self, variable: Variable) -> u64 {
        self.data().get_preferred_alignment_of_global(&variable.0.0).into()
    }

    /// The bytes that an alloca reserves, if that is a constant.
    pub fn alloca_size(self, alloca: Inst) -> Option<u64> {
        self.alloc_size(alloca.allocated_type())?.checked_mul(u64::try_from(alloca.operand(0).as_int()?).ok()?)
    }

    /// Where a member of a struct or array starts.
    pub fn member_offset(self, aggregate: Type, index: u64) -> Option<u64> {
        match aggregate.kind() {
            TypeKind::Array(element, _) => self.alloc_size(element)?.checked_mul(index),
            TypeKind::Struct(fields) if index < fields.into() && Self::is_fixed(aggregate) => {
                // SAFETY: a struct of fixed size with that field.
                Some(unsafe { LLVMOffsetOfElement(self.0, aggregate.raw(), index as u32) })
            }
            _ => None,
        }
    }

    /// The member of a struct or array that starts at `offset`, or else the last one before it.
    pub fn member_at(self, aggregate: Type, offset: u64) -> Option<u64> {
        match aggregate.kind() {
            TypeKind::Array(element, _) => offset.checked_div(self.alloc_size(element)?),
            TypeKind::Struct(1..) if Self::is_fixed(aggregate) => {
                // SAFETY: a struct of fixed size whose first field starts at zero.
                Some(unsafe { LLVMElementAtOffset(self.0, aggregate.raw(), offset) }.into())
            }
            _ => None,
        }
    }

    pub fn pointer_bits(self, space: Space) -> u32 {
        8 * self.data().get_pointer_byte_size(Some(space.inner()))
    }

    /// The width in which GEPs in `space` compute.
    pub fn index_bits(self, space: Space) -> u32 {
        // SAFETY: the layout answers for any space.
        unsafe { ffi::sf_index_bits(self.0, space) }
    }

    /// Whether pointers into `space` have a stable representation as integers.
    pub fn is_integral(self, space: Space) -> bool {
        // SAFETY: the layout answers for any space.
        !unsafe { ffi::sf_is_non_integral(self.0, space) }
    }

    /// The offset of a GEP instruction or constant, before it wraps to the [index width](Self::index_bits). There is
    /// none if a size is scalable or the constant part overflows.
    pub fn gep_terms(self, gep: Value) -> Option<GepTerms> {
        assert!(gep.is(Opcode::GetElementPtr));
        // SAFETY: a GEP.
        let mut ty = Type::of(unsafe { LLVMGetGEPSourceElementType(gep.raw()) });
        let mut terms = GepTerms::default();
        for (depth, index) in gep.operands().skip(1).enumerate() {
            if depth > 0 && matches!(ty.kind(), TypeKind::Struct(_)) {
                let field = index.as_int().or_else(|| index.constant_member(0)?.as_int())? as u64;
                terms.constant = terms.constant.checked_add(self.member_offset(ty, field)?.try_into().ok()?)?;
                ty = ty.member(field)?;
                continue;
            }
            let in_vector = depth > 0 && ty.is_vector();
            if depth > 0 {
                ty = ty.member(0)?;
            }
            let scale = i64::try_from(if in_vector { self.store_size(ty) } else { self.alloc_size(ty) }?).ok()?;
            match index.as_int() {
                Some(number) => terms.constant = terms.constant.checked_add(number.checked_mul(scale)?)?,
                None if scale == 0 => {}
                None => terms.scaled.push((index, scale)),
            }
        }
        Some(terms)
    }

    /// The offset of a GEP whose indices are all constant.
    pub fn gep_constant(self, gep: Value) -> Option<i64> {
        self.gep_terms(gep).filter(|terms| terms.scaled.is_empty()).map(|terms| terms.constant)
    }
}

/// The alignment of an address that lies `offset` bytes from one with that alignment.
pub fn aligned_at(alignment: u64, offset: i64) -> u64 {
    1 << (alignment | offset as u64).trailing_zeros()
}
