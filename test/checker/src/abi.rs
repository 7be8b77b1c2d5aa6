//! Where a kernel's parameters lie in the bytes that the host sends.

use crate::Target;
use crate::llvm::{Layout, Module, Place, Type, Value};
use std::collections::BTreeMap;

const PTX_KERNEL: u32 = 71;
const AMDGPU_KERNEL: u32 = 91;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub offset: u64,
    pub size: u64,
    pub align: u64,
}

pub fn is_kernel(function: Value) -> bool {
    matches!(function.convention(), PTX_KERNEL | AMDGPU_KERNEL) && !function.is_declaration()
}

/// The type in a parameter's `byval` or `byref` attribute.
pub fn indirect_type(function: Value<'_>, index: usize) -> Option<Type<'_>> {
    let attributes = function.attributes(Place::Parameter(index));
    let found = attributes.iter().find(|a| a.is("byval") || a.is("byref"));
    found.map(|attribute| attribute.ty())
}

pub fn slots(target: Target, layout: Layout, kernel: Value) -> Vec<Slot> {
    let mut end = 0u64;
    let place = |(index, parameter): (usize, Value)| {
        let indirect = indirect_type(kernel, index);
        let ty = indirect.unwrap_or(parameter.ty());
        let stated = kernel.attribute(Place::Parameter(index), "align").filter(|_| indirect.is_some());
        let align = match (stated.map(|attribute| attribute.number()), target) {
            (None, _) => layout.align(ty),
            (Some(stated), Target::Nvptx) => stated.max(layout.align(ty)),
            (Some(stated), Target::Amdgpu) => stated,
        };
        let slot = Slot { offset: end.next_multiple_of(align), size: layout.size(ty), align };
        end = slot.offset + slot.size;
        slot
    };
    kernel.parameters().into_iter().enumerate().map(place).collect()
}

/// The parameter layout of every kernel that the host can name.
pub fn kernels(target: Target, module: &Module) -> BTreeMap<String, Vec<Slot>> {
    let exported = module.functions().filter(|&f| is_kernel(f) && f.is_exported());
    exported.map(|kernel| (kernel.name(), slots(target, module.layout(), kernel))).collect()
}
