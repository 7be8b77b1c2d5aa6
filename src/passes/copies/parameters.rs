//! Kernel parameters as sources. Nothing here changes what the host passes, nor where.

use super::fill::place_in_operand;
use crate::OrderedMap;
use crate::analysis::accesses::{Access, AccessAnalysis};
use crate::host::{Change, Context};
use crate::ir::{Argument, Builder, Function, Inst, Opcode, Slot, Space, Value, aligned_at};
use crate::rewrite::specialise::{Replacement, can_change_signature, replace_parameters};
use crate::target::{Gpu, Memory, Target};

/// Tells NVPTX that a parameter is never written, so that it can hand out its address and need not copy it.
pub const IN_PLACE: &str = "nvvm.grid_constant";

/// NVPTX cuts the alignment of a parameter's type to this, but not a stated one.
const LARGEST_ALIGNMENT: u64 = 128;

/// Whether this is the `byval` parameter of an NVPTX kernel.
pub fn is_in_parameter_memory(parameter: Argument, target: &Target) -> bool {
    target.gpu == Some(Gpu::Nvptx) && Gpu::Nvptx.is_kernel(parameter.function()) && parameter.attributes().has("byval")
}

/// The parameters whose address is now used for more than reads, each with whether it may be compared.
#[derive(Default)]
pub struct InPlace(OrderedMap<Argument, bool>);

impl InPlace {
    pub fn add(&mut self, parameter: Argument, is_compared: bool) {
        *self.0.entry(parameter).or_default() |= is_compared;
    }

    /// Keeps the back end from copying them.
    pub fn mark(self, context: &Context) {
        for (parameter, is_compared) in self.0 {
            parameter.attributes().add(IN_PLACE);
            // NVPTX's lowering crashes on a comparison unless the address also escapes, which a call that is inlined
            // later no longer makes it do. This escape emits no code.
            let is_fake_use = |user: Value| user.as_call().and_then(|call| call.intrinsic()) == Some("llvm.fake.use");
            if is_compared && !parameter.uses().iter().any(|at| is_fake_use(at.user)) {
                Builder::after(parameter.value()).and_then(|entry| entry.fake_use(parameter.value()));
                parameter.function().attributes(Slot::Function).remove("memory");
            }
            context.changed(parameter.function(), Change::Instructions);
        }
    }
}

/// The space and alignment that an aggregate parameter would have in memory, if it can be [given](give_address) any.
pub fn place_of(parameter: Argument, target: &Target) -> Option<(Space, u64)> {
    let (gpu, kernel) = (target.gpu?, parameter.function());
    let alignment = target.layout.abi_alignment(parameter.ty()).filter(|&bytes| bytes <= LARGEST_ALIGNMENT)?;
    let is_plain = !["alignstack", "inreg"].iter().any(|name| parameter.attributes().has(name));
    let can_change = gpu.is_kernel(kernel)
        && is_plain
        && parameter.ty().is_aggregate()
        && kernel.uses().iter().all(|at| at.user.as_call().is_none())
        && can_change_signature(kernel);
    let space = if gpu == Gpu::Amdgpu { gpu.space(Memory::Constant)? } else { Gpu::GENERIC };
    can_change.then_some((space, alignment))
}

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
        attributes.set_type(if target.gpu == Some(Gpu::Amdgpu) { "byref" } else { "byval" }, ty);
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
        parts.extend(members.filter_map(|member| Some((member, start + i64::from(place_in_operand(member, target)?)))));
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

/// The copy that NVPTX's back end would make of a parameter that is written.
pub struct ImplicitCopy {
    parameter: Argument,
    object: Inst,
    fill: Inst,
}

/// Makes explicit those of a function's implicit copies that may be removable.
pub fn expose_copies(context: &Context, function: Function, analysis: &mut AccessAnalysis) -> Vec<ImplicitCopy> {
    let may_be_written =
        |parameter: &Argument| parameter.attributes().has("byval") && !parameter.attributes().has("readonly");
    let parameters: Vec<Argument> = function.arguments().filter(may_be_written).collect();
    if parameters.is_empty() || !context.may_change(function) {
        return Vec::new();
    }
    let target = Target::of(context, function);
    parameters.into_iter().filter_map(|parameter| ImplicitCopy::expose(context, parameter, &target, analysis)).collect()
}

impl ImplicitCopy {
    /// Makes it explicit, if the parameter has a few stores at known offsets and a read at an unknown one.
    fn expose(context: &Context, parameter: Argument, target: &Target, analysis: &mut AccessAnalysis) -> Option<Self> {
        let attributes = parameter.attributes();
        let ty = attributes.ty("byval").filter(|_| is_in_parameter_memory(parameter, target))?;
        let accesses = analysis.of(parameter.value());
        let is_field = |write: &Access| {
            write.is_direct() && write.inst.opcode() == Opcode::Store && write.offsets.single().is_some()
        };
        let suits = accesses.escape.is_none()
            && !attributes.has(IN_PLACE)
            && accesses.writes().next().is_some()
            && accesses.writes().all(is_field)
            && accesses.reads().any(|read| read.offsets.single().is_none());
        let (size, alignment) = (target.layout.alloc_size(ty)?, attributes.number("align").filter(|_| suits)?);
        let entry = Builder::after(parameter.value())?;
        let object = entry.alloca(ty, alignment);
        if object.ty() != parameter.ty() {
            object.erase();
            return None;
        }
        parameter.replace_uses_with(object.value());
        let size = context.module.int_type(64).int(size as i64);
        let fill = entry.copy((object.value(), alignment), (parameter.value(), alignment), size);
        object.name_after(parameter.value(), ".copy");
        Some(Self { parameter, object, fill })
    }

    /// Leaves the copy to the back end again, unless it has been removed.
    pub fn hide(self, context: &Context) {
        if !self.object.is_erased() {
            self.fill.erase();
            self.object.replace_with(self.parameter.value());
        }
        context.changed(self.parameter.function(), Change::Instructions);
    }
}
