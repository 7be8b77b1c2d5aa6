//! Gives a kernel's aggregate parameters an address. Nothing here changes what the host passes, nor where.

use crate::analysis::place_in_operand;
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Argument, Builder, Function, Inst, Opcode, Slot, Value, aligned_at};
use crate::passes::copies::source::place_of;
use crate::rewrite::{Replacement, replace_parameters};

/// Makes a kernel take aggregates `byval` on NVPTX and `byref` on AMDGPU, and returns the kernel that replaces it.
///
/// Both targets place such a parameter by the size of its type and its stated alignment, and an aggregate by the size
/// and alignment of its type.
pub fn give_address(context: &Context, kernel: Function, parameters: &[Argument]) -> Function {
    let target = Target::of(context, kernel);
    let describe = |&parameter: &Argument| {
        let (space, alignment) = place_of(parameter, &target).expect("a source");
        (Replacement { index: parameter.index(), types: vec![context.module.pointer_type(space)] }, alignment)
    };
    let (replacements, alignments): (Vec<_>, Vec<_>) = parameters.iter().map(describe).unzip();
    let mut loads = Vec::new();
    let receive = |position: usize, entry: &Builder, new: &[Value]| {
        let (ty, alignment) = (parameters[position].ty(), alignments[position]);
        let attributes = new[0].as_argument().expect("a parameter").attributes();
        attributes.set_type(target.features.parameter_in_memory.0, ty);
        attributes.set_number("align", alignment);
        let load = entry.load(ty, new[0], alignment);
        loads.push(load);
        load.value()
    };
    let kernel = replace_parameters(context, kernel, &[], &replacements, receive, |_, _| Vec::new());
    // It did not count the parameter as memory.
    kernel.attributes(Slot::Function).remove("memory");
    let target = Target::of(context, kernel);
    for load in loads {
        load.operand(0).take_name(load.value());
        load_parts(load, &target);
    }
    context.changed(kernel, Change::Instructions);
    kernel
}

/// Loads each extracted member of an aggregate where it is extracted, so that the rest takes no registers.
fn load_parts(whole: Inst, target: &Target) {
    let address = whole.operand(0);
    let mut parts = vec![(whole, 0)];
    let mut next = 0;
    while let Some(&(part, start)) = parts.get(next) {
        next += 1;
        let members = part.uses().into_iter().filter_map(|at| at.inst().filter(|user| user.is(Opcode::ExtractValue)));
        parts.extend(
            members.filter_map(|member| Some((member, start + i64::from(place_in_operand(member, target.layout)?)))),
        );
    }
    for &(part, start) in parts[1..].iter().rev() {
        if part.is_used() {
            let builder = Builder::before(part);
            let member = builder.offset_by(address, start, true);
            let load = builder.load(part.ty(), member, aligned_at(whole.alignment(), start));
            load.take_name(part.value());
            part.replace_uses_with(load.value());
        }
        part.erase();
    }
    if !whole.is_used() {
        whole.erase();
    }
}
