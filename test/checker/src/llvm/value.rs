//! Values. Each query checks that it is asked of the right kind of value.

use super::Opcode::{self, *};
use super::ValueKind::{self, *};
use super::{IntPredicate, Ordering, RmwOp, Type, copy_text, take_message};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMLinkage, LLVMVisibility};
use std::iter::successors;
use std::marker::PhantomData;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m> {
    pub(super) raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

/// Where an attribute sits on a function or a call.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Return,
    Parameter(usize),
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Return => LLVMAttributeReturnIndex,
            Self::Parameter(index) => index as u32 + 1,
        }
    }
}

/// Defines queries, each allowed on the values whose kind or opcode matches a pattern.
macro_rules! queries {
    ($($name:ident($class:ident: $allowed:pat) -> $result:ty = |$raw:ident| $body:expr;)*) => {$(
        pub fn $name(self) -> $result {
            assert!(matches!(self.$class(), $allowed), "{} of {}", stringify!($name), self.text());
            let $raw = self.raw;
            // SAFETY: the value is live, and of a class that has this property.
            unsafe { $body }
        }
    )*};
}

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is null, or a value that lives unchanged for `'m`.
    pub(super) unsafe fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, module: PhantomData })
    }

    pub fn kind(self) -> ValueKind {
        // SAFETY: the value is live.
        unsafe { LLVMGetValueKind(self.raw) }
    }

    pub fn ty(self) -> Type<'m> {
        // SAFETY: the value is live, and its type outlives it.
        unsafe { Type::new(LLVMTypeOf(self.raw)) }
    }

    pub fn text(self) -> String {
        // SAFETY: the value is live, and the message is ours.
        unsafe { take_message(LLVMPrintValueToString(self.raw)) }.trim().to_owned()
    }

    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: LLVM returns the name with its length.
        unsafe { copy_text(LLVMGetValueName2(self.raw, &mut length), length) }
    }

    /// The opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: each query matches the kind.
        unsafe {
            match self.kind() {
                LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.raw)),
                LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.raw)),
                _ => None,
            }
        }
    }

    fn instruction(self) -> Option<Opcode> {
        self.opcode().filter(|_| self.kind() == LLVMInstructionValueKind)
    }

    queries! {
        value_type(kind: LLVMGlobalVariableValueKind | LLVMFunctionValueKind) -> Type<'m> =
            |raw| Type::new(LLVMGlobalGetValueType(raw));
        is_declaration(kind: LLVMGlobalVariableValueKind | LLVMFunctionValueKind) -> bool =
            |raw| LLVMIsDeclaration(raw) != 0;
        is_exported(kind: LLVMGlobalVariableValueKind | LLVMFunctionValueKind) -> bool =
            |raw| LLVMGetLinkage(raw) == LLVMLinkage::LLVMExternalLinkage;
        is_hidden(kind: LLVMGlobalVariableValueKind | LLVMFunctionValueKind) -> bool =
            |raw| LLVMGetVisibility(raw) == LLVMVisibility::LLVMHiddenVisibility;
        is_used(kind: LLVMGlobalVariableValueKind | LLVMFunctionValueKind) -> bool =
            |raw| !LLVMGetFirstUse(raw).is_null();
        initializer(kind: LLVMGlobalVariableValueKind) -> Option<Self> =
            |raw| Self::new(LLVMGetInitializer(raw));
        is_constant_variable(kind: LLVMGlobalVariableValueKind) -> bool =
            |raw| LLVMIsGlobalConstant(raw) != 0;
        variable_align(kind: LLVMGlobalVariableValueKind) -> u64 = |raw| LLVMGetAlignment(raw).into();
        convention(kind: LLVMFunctionValueKind) -> u32 = |raw| LLVMGetFunctionCallConv(raw);
        parameters(kind: LLVMFunctionValueKind) -> Vec<Self> = |raw| {
            (0..LLVMCountParams(raw)).filter_map(|index| Self::new(LLVMGetParam(raw, index))).collect()
        };
        blocks(kind: LLVMFunctionValueKind) -> Vec<Self> = |raw| {
            let live = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(block);
            successors(live(LLVMGetFirstBasicBlock(raw)), |&last| live(LLVMGetNextBasicBlock(last)))
                .filter_map(|block| Self::new(LLVMBasicBlockAsValue(block)))
                .collect()
        };
        instructions(kind: LLVMBasicBlockValueKind) -> Vec<Self> = |raw| {
            let first = Self::new(LLVMGetFirstInstruction(LLVMValueAsBasicBlock(raw)));
            successors(first, |last| Self::new(LLVMGetNextInstruction(last.raw))).collect()
        };
        users(kind: LLVMArgumentValueKind | LLVMInstructionValueKind) -> Vec<Self> = |raw| {
            let live = |used: LLVMUseRef| (!used.is_null()).then_some(used);
            successors(live(LLVMGetFirstUse(raw)), |&last| live(LLVMGetNextUse(last)))
                .filter_map(|used| Self::new(LLVMGetUser(used)))
                .collect()
        };
        operands(kind: LLVMInstructionValueKind | LLVMConstantExprValueKind | LLVMGlobalAliasValueKind) -> Vec<Self> = |raw| {
            (0..LLVMGetNumOperands(raw) as u32).filter_map(|index| Self::new(LLVMGetOperand(raw, index))).collect()
        };
        assembly(kind: LLVMInlineAsmValueKind) -> String = |raw| {
            let mut length = 0;
            copy_text(LLVMGetInlineAsmAsmString(raw, &mut length), length)
        };
        real(kind: LLVMConstantFPValueKind) -> f64 = |raw| LLVMConstRealGetDouble(raw, &mut 0);
        align(instruction: Some(LLVMAlloca | LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg)) -> u64 =
            |raw| LLVMGetAlignment(raw).into();
        is_volatile(instruction: Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg)) -> bool =
            |raw| LLVMGetVolatile(raw) != 0;
        ordering(instruction: Some(LLVMLoad | LLVMStore | LLVMAtomicRMW)) -> Ordering =
            |raw| LLVMGetOrdering(raw);
        rmw_op(instruction: Some(LLVMAtomicRMW)) -> RmwOp = |raw| LLVMGetAtomicRMWBinOp(raw);
        allocated_type(instruction: Some(LLVMAlloca)) -> Type<'m> =
            |raw| Type::new(LLVMGetAllocatedType(raw));
        call_convention(instruction: Some(LLVMCall)) -> u32 = |raw| LLVMGetInstructionCallConv(raw);
        indexed_type(opcode: Some(LLVMGetElementPtr)) -> Type<'m> =
            |raw| Type::new(LLVMGetGEPSourceElementType(raw));
        gep_flags(opcode: Some(LLVMGetElementPtr)) -> u32 = |raw| LLVMGEPGetNoWrapFlags(raw);
        int_predicate(instruction: Some(LLVMICmp)) -> IntPredicate = |raw| LLVMGetICmpPredicate(raw);
        same_sign(instruction: Some(LLVMICmp)) -> bool = |raw| LLVMGetICmpSameSign(raw) != 0;
        real_predicate(instruction: Some(LLVMFCmp)) -> u32 = |raw| LLVMGetFCmpPredicate(raw) as u32;
        no_signed_wrap(instruction: Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc)) -> bool =
            |raw| LLVMGetNSW(raw) != 0;
        no_unsigned_wrap(instruction: Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc)) -> bool =
            |raw| LLVMGetNUW(raw) != 0;
        is_exact(instruction: Some(LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr)) -> bool =
            |raw| LLVMGetExact(raw) != 0;
        is_disjoint(instruction: Some(LLVMOr)) -> bool = |raw| LLVMGetIsDisjoint(raw) != 0;
        non_negative(instruction: Some(LLVMZExt | LLVMUIToFP)) -> bool = |raw| LLVMGetNNeg(raw) != 0;
        indices(instruction: Some(LLVMExtractValue | LLVMInsertValue)) -> Vec<u32> = |raw| {
            std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize).to_vec()
        };
        shuffle_mask(instruction: Some(LLVMShuffleVector)) -> Vec<i32> = |raw| {
            (0..LLVMGetNumMaskElements(raw)).map(|lane| LLVMGetMaskValue(raw, lane)).collect()
        };
        incoming_blocks(instruction: Some(LLVMPHI)) -> Vec<Self> = |raw| {
            (0..LLVMCountIncoming(raw))
                .filter_map(|index| Self::new(LLVMBasicBlockAsValue(LLVMGetIncomingBlock(raw, index))))
                .collect()
        };
        successors(instruction: Some(LLVMBr | LLVMSwitch)) -> Vec<Self> = |raw| {
            (0..LLVMGetNumSuccessors(raw))
                .filter_map(|index| Self::new(LLVMBasicBlockAsValue(LLVMGetSuccessor(raw, index))))
                .collect()
        };
        case_values(instruction: Some(LLVMSwitch)) -> Vec<Self> = |raw| {
            (1..LLVMGetNumSuccessors(raw))
                .filter_map(|index| Self::new(LLVMGetSwitchCaseValue(raw, index)))
                .collect()
        };
    }

    /// The bits of an integer constant of at most 128 bits.
    pub fn integer(self) -> Option<u128> {
        if self.kind() != LLVMConstantIntValueKind {
            return None;
        }
        let scalar = self.ty().members() == 0;
        // SAFETY: it is a scalar integer constant, and narrow enough for the query.
        unsafe {
            if scalar && LLVMGetIntTypeWidth(self.ty().raw) <= 64 {
                return Some(LLVMConstIntGetZExtValue(self.raw).into());
            }
        }
        Some(self.text().rsplit(' ').next()?.parse::<i128>().ok()? as u128)
    }

    /// A member of a constant aggregate or vector.
    pub fn element(self, index: u32) -> Option<Self> {
        // SAFETY: the query returns null for a constant without that member.
        unsafe {
            assert!(LLVMIsConstant(self.raw) != 0);
            Self::new(LLVMGetAggregateElement(self.raw, index))
        }
    }

    /// Whether an atomic instruction has the named synchronisation scope.
    pub fn has_scope(self, name: &str) -> bool {
        assert!(self.instruction().is_some());
        // SAFETY: it is an instruction, and the scope is asked only of an atomic one.
        unsafe {
            let context = LLVMGetTypeContext(self.ty().raw);
            LLVMIsAtomic(self.raw) != 0
                && LLVMGetAtomicSyncScopeID(self.raw) == LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len())
        }
    }

    pub fn has_metadata(self, name: &str) -> bool {
        assert!(self.instruction().is_some());
        // SAFETY: it is an instruction, and the name comes with its length.
        unsafe {
            let context = LLVMGetTypeContext(self.ty().raw);
            LLVMHasMetadata(self.raw) != 0 && {
                let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
                !LLVMGetMetadata(self.raw, kind).is_null()
            }
        }
    }

    /// The first integer in a function's or variable's metadata of the form `!name !{i32 N, ...}`.
    pub fn metadata_number(self, name: &str) -> Option<u64> {
        assert!(matches!(self.kind(), LLVMFunctionValueKind | LLVMGlobalVariableValueKind));
        // SAFETY: it is a global object, indices are below the count, and the list is freed after its last use.
        let operand = unsafe {
            let (context, mut count) = (LLVMGetTypeContext(self.ty().raw), 0);
            let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            let list = LLVMGlobalCopyAllMetadata(self.raw, &mut count);
            let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(list, index) == kind);
            let node =
                index.map(|index| LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(list, index)));
            LLVMDisposeValueMetadataEntries(list);
            Self::new(LLVMGetOperand(node.filter(|&node| LLVMGetMDNodeNumOperands(node) > 0)?, 0))
        };
        operand?.integer().map(|bits| bits as u64)
    }

    /// All attributes at one place of a function or a call.
    pub fn attributes(self, place: Place) -> Vec<Attribute<'m>> {
        let is_call = self.instruction() == Some(LLVMCall);
        assert!(is_call || self.kind() == LLVMFunctionValueKind);
        // SAFETY: the queries match the kind, and the list has room for every attribute.
        unsafe {
            let count = if is_call {
                LLVMGetCallSiteAttributeCount(self.raw, place.index())
            } else {
                LLVMGetAttributeCountAtIndex(self.raw, place.index())
            };
            let mut list = vec![std::ptr::null_mut(); count as usize];
            if is_call {
                LLVMGetCallSiteAttributes(self.raw, place.index(), list.as_mut_ptr());
            } else {
                LLVMGetAttributesAtIndex(self.raw, place.index(), list.as_mut_ptr());
            }
            list.into_iter().map(|raw| Attribute(raw, PhantomData)).collect()
        }
    }

    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute<'m>> {
        self.attributes(place).into_iter().find(|attribute| attribute.is(name))
    }
}

#[derive(Clone, Copy)]
pub struct Attribute<'m>(LLVMAttributeRef, PhantomData<&'m ()>);

impl<'m> Attribute<'m> {
    /// The key and value of a string attribute.
    pub fn pair(self) -> Option<(String, String)> {
        let (mut key_length, mut value_length) = (0, 0);
        // SAFETY: only a string attribute is asked, and LLVM returns the lengths.
        unsafe {
            (LLVMIsStringAttribute(self.0) != 0).then(|| {
                let key = LLVMGetStringAttributeKind(self.0, &mut key_length);
                let value = LLVMGetStringAttributeValue(self.0, &mut value_length);
                (copy_text(key, key_length as usize), copy_text(value, value_length as usize))
            })
        }
    }

    pub fn is(self, name: &str) -> bool {
        match self.pair() {
            Some((key, _)) => key == name,
            // SAFETY: every attribute that is not a string has a kind.
            None => unsafe {
                LLVMGetEnumAttributeKind(self.0) == LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())
            },
        }
    }

    /// The number in `align(N)` or `dereferenceable(N)`.
    pub fn number(self) -> u64 {
        // SAFETY: the query is valid on enum and integer attributes.
        unsafe {
            assert!(LLVMIsEnumAttribute(self.0) != 0);
            LLVMGetEnumAttributeValue(self.0)
        }
    }

    /// The type in `byval(T)` or `byref(T)`.
    pub fn ty(self) -> Type<'m> {
        // SAFETY: it is a type attribute.
        unsafe {
            assert!(LLVMIsTypeAttribute(self.0) != 0);
            Type::new(LLVMGetTypeAttributeValue(self.0))
        }
    }
}
