//! Attributes of functions and calls, by their names in textual IR.

use std::cell::RefCell;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMAttributeRef;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use super::{Type, Value, ffi};
use crate::Map;

/// The part of a function or call that an attribute is on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Slot {
    Function,
    Return,
    Parameter(usize),
}

/// The attributes in one slot. A name that LLVM does not know is taken for a string attribute.
#[derive(Clone, Copy)]
pub struct Attributes {
    owner: Value,
    index: u32,
    on_call: bool,
}

thread_local! {
    /// LLVM finds a kind by comparing the name with each that it knows.
    static KINDS: RefCell<Map<&'static str, u32>> = RefCell::default();
}

fn kind_of(name: &'static str) -> Option<u32> {
    // SAFETY: LLVM reads that many bytes.
    let look_up = || unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    Some(KINDS.with_borrow_mut(|kinds| *kinds.entry(name).or_insert_with(look_up))).filter(|&kind| kind != 0)
}

/// Gives each parameter of a function or call the attributes that parameter `from[index]` had, or none.
pub(super) fn reorder(owner: Value, from: &[Option<usize>]) {
    let from: Vec<u32> = from.iter().map(|index| index.map_or(u32::MAX, |index| index as u32)).collect();
    // SAFETY: both callers pass a function or a call, and LLVM reads that many indices.
    unsafe { ffi::sf_reorder_parameter_attributes(owner, from.as_ptr(), from.len()) }
}

impl Attributes {
    /// `owner` is a function or a call.
    pub(super) fn new(owner: Value, slot: Slot) -> Self {
        let index = match slot {
            Slot::Function => LLVMAttributeFunctionIndex,
            Slot::Return => LLVMAttributeReturnIndex,
            Slot::Parameter(index) => index as u32 + 1,
        };
        Self { owner, index, on_call: owner.as_function().is_none() }
    }

    fn find(self, name: &'static str) -> Option<LLVMAttributeRef> {
        let (owner, text, size) = (self.owner.raw(), name.as_ptr().cast(), name.len() as u32);
        // SAFETY: the owner is of the kind that each function takes.
        let found = unsafe {
            match (kind_of(name), self.on_call) {
                (Some(kind), true) => LLVMGetCallSiteEnumAttribute(owner, self.index, kind),
                (Some(kind), false) => LLVMGetEnumAttributeAtIndex(owner, self.index, kind),
                (None, true) => LLVMGetCallSiteStringAttribute(owner, self.index, text, size),
                (None, false) => LLVMGetStringAttributeAtIndex(owner, self.index, text, size),
            }
        };
        (!found.is_null()).then_some(found)
    }

    pub fn has(self, name: &'static str) -> bool {
        self.find(name).is_some()
    }

    /// The number in an attribute such as `align` or `dereferenceable`.
    pub fn number(self, name: &'static str) -> Option<u64> {
        let found = self.find(name)?;
        // SAFETY: the value is read only from a plain or integer attribute.
        unsafe { (LLVMIsEnumAttribute(found) != 0).then(|| LLVMGetEnumAttributeValue(found)) }
    }

    /// The type in an attribute such as `byval` or `byref`.
    pub fn ty(self, name: &'static str) -> Option<Type> {
        let found = self.find(name)?;
        // SAFETY: the type is read only from a type attribute.
        unsafe { (LLVMIsTypeAttribute(found) != 0).then(|| Type::of(LLVMGetTypeAttributeValue(found))) }
    }

    /// The value of a string attribute.
    pub fn text(self, name: &'static str) -> Option<String> {
        let found = self.find(name).filter(|_| kind_of(name).is_none())?;
        let mut size = 0;
        // SAFETY: a string attribute, whose bytes are copied at once.
        let bytes = unsafe { ffi::bytes(LLVMGetStringAttributeValue(found, &mut size), size as usize) };
        Some(String::from_utf8_lossy(bytes).into_owned())
    }

    /// Adds an attribute that has no value.
    pub fn add(self, name: &'static str) {
        let context = self.owner.ty().context();
        // SAFETY: live context; LLVM copies the name.
        self.attach(unsafe {
            match kind_of(name) {
                Some(kind) => LLVMCreateEnumAttribute(context, kind, 0),
                None => LLVMCreateStringAttribute(context, name.as_ptr().cast(), name.len() as u32, c"".as_ptr(), 0),
            }
        });
    }

    pub fn set_number(self, name: &'static str, number: u64) {
        let kind = kind_of(name).expect("an attribute that LLVM knows");
        // SAFETY: live context, and a known kind.
        self.attach(unsafe { LLVMCreateEnumAttribute(self.owner.ty().context(), kind, number) });
    }

    pub fn set_type(self, name: &'static str, ty: Type) {
        let kind = kind_of(name).expect("an attribute that LLVM knows");
        // SAFETY: live context, and a known kind.
        self.attach(unsafe { LLVMCreateTypeAttribute(ty.context(), kind, ty.raw()) });
    }

    fn attach(self, attribute: LLVMAttributeRef) {
        let add = if self.on_call { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
        // SAFETY: the owner is of the kind that the function takes.
        unsafe { add(self.owner.raw(), self.index, attribute) }
    }

    /// Removes the attribute, and says whether it was there.
    pub fn remove(self, name: &'static str) -> bool {
        if !self.has(name) {
            return false;
        }
        let (owner, text, size) = (self.owner.raw(), name.as_ptr().cast(), name.len() as u32);
        // SAFETY: the owner is of the kind that each function takes.
        unsafe {
            match (kind_of(name), self.on_call) {
                (Some(kind), true) => LLVMRemoveCallSiteEnumAttribute(owner, self.index, kind),
                (Some(kind), false) => LLVMRemoveEnumAttributeAtIndex(owner, self.index, kind),
                (None, true) => LLVMRemoveCallSiteStringAttribute(owner, self.index, text, size),
                (None, false) => LLVMRemoveStringAttributeAtIndex(owner, self.index, text, size),
            }
        }
        true
    }
}
