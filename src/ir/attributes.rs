//! Attributes of functions and calls, by their names in textual IR.

use std::cell::RefCell;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::AnyType;
use inkwell::values::{CallSiteValue, FunctionValue};

use super::ffi;
use super::handles::{Type, Value};
use crate::Map;

/// The part of a function or call that an attribute is on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Slot {
    Function,
    Return,
    Parameter(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Function(FunctionValue<'static>),
    Call(CallSiteValue<'static>),
}

/// inkwell gives functions and calls the same methods, and no trait for them.
macro_rules! ask {
    ($attributes:ident.$method:ident($argument:expr)) => {
        match $attributes.owner {
            Owner::Function(function) => function.$method($attributes.place, $argument),
            Owner::Call(call) => call.$method($attributes.place, $argument),
        }
    };
}

/// The attributes in one slot. A name that LLVM does not know is taken for a string attribute.
#[derive(Clone, Copy)]
pub struct Attributes {
    owner: Owner,
    value: Value,
    place: AttributeLoc,
}

fn kind_of(name: &'static str) -> Option<u32> {
    // LLVM finds a kind by comparing the name with each that it knows.
    thread_local!(static KINDS: RefCell<Map<&'static str, u32>> = RefCell::default());
    let look_up = || Attribute::get_named_enum_kind_id(name);
    Some(KINDS.with_borrow_mut(|kinds| *kinds.entry(name).or_insert_with(look_up))).filter(|&kind| kind != 0)
}

/// Gives each parameter of a function or call the attributes that parameter `from[index]` had, or none.
pub(super) fn reorder(owner: Value, from: &[Option<usize>]) {
    let from: Vec<u32> = from.iter().map(|index| index.map_or(u32::MAX, |index| index as u32)).collect();
    // SAFETY: both callers pass a function or a call, and LLVM reads that many indices.
    unsafe { ffi::sf_reorder_parameter_attributes(owner, from.as_ptr(), from.len()) }
}

impl Attributes {
    pub(super) fn new(owner: Owner, value: Value, slot: Slot) -> Self {
        let place = match slot {
            Slot::Function => AttributeLoc::Function,
            Slot::Return => AttributeLoc::Return,
            Slot::Parameter(index) => AttributeLoc::Param(index as u32),
        };
        Self { owner, value, place }
    }

    fn find(self, name: &'static str) -> Option<Attribute> {
        kind_of(name).map_or_else(|| ask!(self.get_string_attribute(name)), |kind| ask!(self.get_enum_attribute(kind)))
    }

    pub fn has(self, name: &'static str) -> bool {
        self.find(name).is_some()
    }

    pub fn has_any(self, names: &[&'static str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    /// The number in an attribute such as `align` or `dereferenceable`.
    pub fn number(self, name: &'static str) -> Option<u64> {
        self.find(name).filter(|found| found.is_enum()).map(Attribute::get_enum_value)
    }

    /// The type in an attribute such as `byval` or `byref`.
    pub fn ty(self, name: &'static str) -> Option<Type> {
        let found = self.find(name).filter(|found| found.is_type())?;
        // SAFETY: a type attribute.
        Some(Type::of(unsafe { llvm_sys::core::LLVMGetTypeAttributeValue(found.as_mut_ptr()) }))
    }

    /// The value of a string attribute. LLVM's C interface gives no pointer for an empty one.
    pub fn text(self, name: &'static str) -> Option<String> {
        let (found, mut size) = (self.find(name).filter(|found| found.is_string())?, 0);
        // SAFETY: a string attribute, whose bytes are copied at once.
        Some(unsafe {
            ffi::string(llvm_sys::core::LLVMGetStringAttributeValue(found.as_mut_ptr(), &mut size), size as usize)
        })
    }

    /// Adds an attribute that has no value.
    pub fn add(self, name: &'static str) {
        match kind_of(name) {
            Some(_) => self.set_number(name, 0),
            None => self.set_text(name, ""),
        }
    }

    pub fn set_text(self, name: &'static str, text: &str) {
        ask!(self.add_attribute(self.value.ty().context().create_string_attribute(name, text)));
    }

    pub fn set_number(self, name: &'static str, number: u64) {
        let kind = kind_of(name).expect("an attribute that LLVM knows");
        ask!(self.add_attribute(self.value.ty().context().create_enum_attribute(kind, number)));
    }

    pub fn set_type(self, name: &'static str, ty: Type) {
        let kind = kind_of(name).expect("an attribute that LLVM knows");
        ask!(self.add_attribute(ty.context().create_type_attribute(kind, ty.as_any_type_enum())));
    }

    /// Removes the attribute, and says whether it was there.
    pub fn remove(self, name: &'static str) -> bool {
        let was_there = self.has(name);
        match kind_of(name) {
            _ if !was_there => {}
            Some(kind) => ask!(self.remove_enum_attribute(kind)),
            None => ask!(self.remove_string_attribute(name)),
        }
        was_there
    }
}
