//! The copy that a call makes of a `byval` argument, and the temporary that the caller fills for it.
//!
//! ```text
//! call @f(ptr byval(%T) %t)        =>        call @f(i32 (load %t + 4), float (load %t + 12))
//! ```
//!
//! A callee that uses a few scalars at known offsets is passed those. It stores them in an object of its own, which
//! SROA then removes, as it does the caller's temporary. Any other callee that only reads is passed the argument's
//! address, if nothing can change that memory during the call.

use std::ops::Range;

use super::callees::{Callees, Calls, retarget};
use super::parameters::InPlace;
use super::readers::may_be_written;
use super::source::{Kind, Sources};
use crate::analysis::accesses::{AccessAnalysis, Size};
use crate::analysis::assembly_reach;
use crate::analysis::copyable::can_copy;
use crate::analysis::index::Effort;
use crate::analysis::linear::Linear;
use crate::host::{Change, Context};
use crate::ir::{
    Argument, Builder, Call, Function, Inst, Layout, Opcode, Slot, Space, Type, TypeKind, Value, aligned_at,
};
use crate::rewrite::opaque::{Purpose, hide_operand};
use crate::rewrite::seal;
use crate::rewrite::specialise::{Replacement, can_renumber, private_copy, replace_parameters};
use crate::target::{Gpu, Memory, Target};
use crate::{Map, OrderedMap, OrderedSet, Set};

/// The most scalars that are passed for one argument.
const MOST_SCALARS: usize = 16;

/// The plain calls of a function from functions that may change.
fn calls_of(context: &Context, function: Function) -> Vec<Call> {
    let calls =
        function.uses().into_iter().filter_map(|at| at.user.as_call().filter(|call| at.index == call.argument_count()));
    calls.filter(|&call| plain_callee(call) == Some(function) && context.may_change(call.function())).collect()
}

fn plain_callee(call: Call) -> Option<Function> {
    call.callee().filter(|_| call.is_plain() && !call.has_metadata("callalign"))
}

fn copied_parameters(function: Function) -> impl Iterator<Item = Argument> {
    let is_copied = move |&index: &usize| function.attributes(Slot::Parameter(index)).has("byval");
    (0..function.argument_count()).filter(is_copied).map(move |index| function.argument(index))
}

pub fn is_given_copies(function: Function) -> bool {
    copied_parameters(function).next().is_some()
}

pub fn run(context: &Context, callees: &mut Callees) {
    let gpu = Gpu::of(context.module);
    let is_helper = |function: &Function| {
        function.is_used() && is_given_copies(*function) && !gpu.is_some_and(|gpu| gpu.is_kernel(*function))
    };
    let mut work: OrderedSet<Function> = context.module.definitions().filter(is_helper).collect();
    let mut left = OrderedSet::default();
    while !work.is_empty() {
        for function in std::mem::take(&mut work) {
            if function.is_erased() || !context.may_change(function) {
                continue;
            }
            let calls = calls_of(context, function);
            let callers: Vec<_> = calls.iter().map(|call| call.function()).collect();
            match pass_scalars(context, function, calls, callees) {
                // A caller that only handed its own argument on now loads from it.
                Some(new) => work.extend(callers.into_iter().chain([new]).filter(|f| !f.is_erased()).filter(is_helper)),
                None => _ = left.insert(function),
            }
        }
    }

    let mut work: OrderedMap<Function, Vec<Call>> = OrderedMap::default();
    for function in left.into_iter().filter(|function| !function.is_erased() && function.is_final()) {
        let calls = calls_of(context, function);
        calls.into_iter().for_each(|call| work.entry(call.function()).or_default().push(call));
    }
    // Only allocas, kernel parameters and constant memory get new readers, so what is found of callees stays true.
    let mut analysis = AccessAnalysis::new(context, Effort::Quick);
    let mut in_place = InPlace::default();
    while !work.is_empty() {
        let known = callees.copies().len();
        for (caller, calls) in work {
            pass_addresses(context, caller, &calls, callees, &mut analysis, &mut in_place);
        }
        // A specialised helper may hand on what it now gets from constant memory.
        let is_open = |call: &Call| plain_callee(*call).is_some_and(|callee| callee.is_final() && is_helper(&callee));
        work = callees.copies().skip(known).map(|copy| (copy, copy.calls().filter(is_open).collect())).collect();
    }
    in_place.mark(context);
}

/// Passes scalars for those parameters that allow it, and returns the function that the calls now go to.
fn pass_scalars(
    context: &Context,
    function: Function,
    mut calls: Vec<Call>,
    callees: &mut Callees,
) -> Option<Function> {
    let target = Target::of(context, function);
    let mut analysis = AccessAnalysis::new(context, Effort::Quick);
    let plan = |parameter: Argument| Some((parameter.index(), scalars_used(parameter, &target, &mut analysis)?));
    let plans: Vec<_> = copied_parameters(function).filter_map(plan).collect();
    if plans.is_empty() || calls.is_empty() || !can_renumber(function) {
        return None;
    }
    function.remove_dead_constant_users();
    let is_private = assembly_reach::is_private(context, function.global()) && function.uses().len() == calls.len();
    if !(is_private || (can_copy(function) && callees.charge([(function, false)])))
        || !context.permits("PassedScalars", function)
    {
        return None;
    }
    let original = function;
    let function = if is_private { original } else { private_copy(context, original) };
    calls.extend(function.calls().filter(|&call| !is_private && plain_callee(call) == Some(original)));

    let layout = target.layout;
    let at = |builder: &Builder, pointer: Value, offset: u64| builder.offset_by(pointer, offset as i64, true);
    let stated: Vec<_> =
        plans.iter().map(|(index, _)| function.argument(*index).attributes().number("align")).collect();
    let receive = |position: usize, entry: &Builder, values: &[Value]| {
        let (index, scalars) = &plans[position];
        let old = function.argument(*index);
        let ty = old.attributes().ty("byval").expect("a byval parameter");
        let alignment = stated[position].max(layout.abi_alignment(ty)).unwrap_or(1);
        let object = entry.alloca(ty, alignment).value();
        for (&(offset, _), &value) in scalars.iter().zip(values) {
            entry.store(value, at(entry, object, offset), aligned_at(alignment, offset as i64));
        }
        entry.cast(Opcode::AddrSpaceCast, object, old.ty())
    };
    let pass = |position: usize, call: Call| {
        let (index, scalars) = &plans[position];
        let alignment = call.attributes(Slot::Parameter(*index)).number("align").or(stated[position]).unwrap_or(1);
        // The call made its copy here and now. A load of a `restrict` argument could move, or become a read-only one.
        if target.gpu.is_some() && Linear::indexed(call.operand(*index), layout).may_be_restricted() {
            hide_operand(call.slot(*index), Purpose::Pin);
        }
        let builder = Builder::before(call.inst());
        let load = |&(offset, ty): &(u64, Type)| {
            builder.load(ty, at(&builder, call.operand(*index), offset), aligned_at(alignment, offset as i64)).value()
        };
        scalars.iter().map(load).collect()
    };
    let replace = |(index, scalars): &(usize, Vec<(u64, Type)>)| Replacement {
        index: *index,
        types: scalars.iter().map(|&(_, ty)| ty).collect(),
    };
    let replacements: Vec<_> = plans.iter().map(replace).collect();
    let new = replace_parameters(context, function, &calls, &replacements, receive, pass);
    seal::mark(new);
    for (index, scalars) in &plans {
        context.applied("PassedScalars", new, || {
            format!("byval parameter {index} is passed as the {} scalars that are read", scalars.len())
        });
    }
    Some(new)
}

/// The offsets and types of scalars that cover all reads of a parameter, if they are few and SROA can keep them in
/// registers.
fn scalars_used(parameter: Argument, target: &Target, analysis: &mut AccessAnalysis) -> Option<Vec<(u64, Type)>> {
    let ty = parameter.attributes().ty("byval")?;
    let size = target.layout.alloc_size(ty)?;
    let accesses = analysis.of(parameter.value());
    let is_stack =
        |space| target.memory(space) == Some(Memory::Local) || (space == Space(0) && target.gpu != Some(Gpu::Amdgpu));
    let is_on_stack = parameter.space().is_some_and(is_stack);
    if accesses.escape.is_some()
        || accesses.observed
        || accesses.kept_in_memory
        || !accesses.calls.is_empty()
        || !is_on_stack
    {
        return None;
    }
    let is_promotable = |(pointer, _): &(Value, _)| match pointer.operator() {
        Some(Opcode::GetElementPtr) => target.layout.gep_constant(*pointer).is_some(),
        Some(Opcode::Select | Opcode::Phi) => pointer.uses().iter().all(|at| at.user.is(Opcode::Load)),
        other => matches!(other, None | Some(Opcode::AddrSpaceCast)),
    };
    accesses.pointers.iter().all(is_promotable).then_some(())?;

    let mut reads: OrderedMap<Range<u64>, Option<Type>> = OrderedMap::default();
    for access in &accesses.list {
        let is_call =
            access.inst.as_call().is_some_and(|call| call.intrinsic().is_none_or(|name| !name.starts_with("llvm.mem")));
        let Size::Exactly(bytes) = access.size else { return None };
        (access.is_plain() && !is_call).then_some(())?;
        for start in access.offsets.values(MOST_SCALARS)? {
            let start = u64::try_from(start).ok().filter(|start| start.saturating_add(bytes) <= size)?;
            if access.operation.reads && bytes > 0 {
                reads.entry(start..start + bytes).or_insert(access.inst.is(Opcode::Load).then(|| access.inst.ty()));
            }
        }
    }
    (reads.len() <= MOST_SCALARS * MOST_SCALARS).then_some(())?;
    cover(ty, &reads, target)
}

/// Cuts the bytes that are read at every end of a read or a member. Poison in one member then spreads to no other.
fn cover(ty: Type, reads: &OrderedMap<Range<u64>, Option<Type>>, target: &Target) -> Option<Vec<(u64, Type)>> {
    let layout = target.layout;
    let (mut scalars, mut at) = (Vec::new(), 0);
    while let Some(start) = reads.keys().filter(|read| read.end > at).map(|read| read.start.max(at)).min() {
        let (member, member_type) = member_around(ty, start, layout)?;
        let cuts = reads.keys().flat_map(|read| [read.start, read.end]).filter(|&cut| cut > start);
        let end = cuts.fold(member.end, u64::min);
        let is_whole_scalar = |ty: &Type| {
            matches!(ty.kind(), TypeKind::Integer { .. } | TypeKind::Float | TypeKind::Pointer(_))
                && layout.size_in_bits(*ty) == Some(8 * (end - start))
                && (end - start).is_power_of_two()
                && end - start <= 8
        };
        let known = reads.get(&(start..end)).copied().flatten().into_iter().chain(member_type);
        let bytes = aligned_at(8, start as i64).min(1 << (end - start).ilog2());
        let scalar =
            known.into_iter().find(is_whole_scalar).unwrap_or_else(|| ty.scalar().with_int_bits(8 * bytes as u32));
        at = start + layout.store_size(scalar)?;
        scalars.push((start, scalar));
        (scalars.len() <= MOST_SCALARS).then_some(())?;
    }
    Some(scalars)
}

/// The bytes and type of the scalar member of `ty` that holds `offset`. Padding has no type.
fn member_around(mut ty: Type, offset: u64, layout: Layout) -> Option<(Range<u64>, Option<Type>)> {
    let mut bytes = 0..layout.alloc_size(ty)?;
    while ty.is_aggregate() {
        let index = layout.member_at(ty, offset - bytes.start)?;
        let start = bytes.start + layout.member_offset(ty, index)?;
        let end = layout.member_offset(ty, index + 1).map_or(bytes.end, |next| bytes.end.min(bytes.start + next));
        (ty, bytes) = (ty.member(index)?, start..end);
        if offset >= start + layout.store_size(ty)? {
            return Some((offset..end, None));
        }
    }
    let lane = layout.store_size(ty.scalar()).filter(|&lane| lane > 0)?;
    let start = offset - (offset - bytes.start) % lane;
    Some((start..bytes.end.min(start + lane), Some(ty.scalar())))
}

/// Passes the addresses of those `byval` arguments of `caller`'s calls that cannot change while the callee reads them.
fn pass_addresses(
    context: &Context,
    caller: Function,
    calls: &[Call],
    callees: &mut Callees,
    analysis: &mut AccessAnalysis,
    in_place: &mut InPlace,
) {
    let target = Target::of(context, caller);
    let mut places = Places { target, sources: Sources::new(target), writers: Map::default() };
    for &call in calls.iter().filter(|call| call.effects().arguments.reads) {
        for index in call.callee().into_iter().flat_map(copied_parameters).map(Argument::index) {
            let Some((space, kernel_parameters)) = places.of(call, index, analysis) else { continue };
            let parameter = call.callee().expect("a seen callee").argument(index);
            let (attributes, accesses) = (call.attributes(Slot::Parameter(index)), analysis.of(parameter.value()));
            // A callee that keeps its space keeps its metadata, which is only removed from its own loads.
            let is_shallow =
                parameter.space() != Some(space) || !kernel_parameters.is_empty() || accesses.calls.is_empty();
            let needs = is_shallow.then(|| callees.check(call.slot(index), space, analysis).ok()).flatten();
            let is_aligned =
                |needed| needed <= attributes.number("align").unwrap_or(1) && parameter.attributes().has("align");
            let calls: Calls = [(call, vec![index])].into_iter().collect();
            let can = needs.is_some_and(|needs| is_aligned(needs.alignment)) && !may_be_written(attributes);
            if !can || callees.pay_for(&calls, space, analysis).is_err() || !context.permits("PassedAddress", call) {
                continue;
            }
            let variants = callees.specialise(&calls, space, analysis);
            call.set_operand(index, Builder::before(call.inst()).cast_to_space(call.operand(index), space));
            retarget(&calls, variants, &target);
            call.clear_tail();
            kernel_parameters.into_iter().for_each(|parameter| in_place.add(parameter, accesses.observed));
            context.changed(caller, Change::Instructions);
            context.applied("PassedAddress", call, || format!("byval argument {index} is read where it lies"));
        }
    }
}

/// Where the `byval` arguments of one function's calls lie.
struct Places {
    target: Target,
    sources: Sources,
    /// For each stack object whose accesses are all known, the instructions that write it.
    writers: Map<Value, Option<Set<Inst>>>,
}

impl Places {
    /// The space of an argument that cannot change during the call, and the kernel parameters that it may be in.
    fn of(&mut self, call: Call, index: usize, analysis: &mut AccessAnalysis) -> Option<(Space, Vec<Argument>)> {
        let (target, argument) = (&self.target, call.operand(index));
        let own_space = argument.space()?;
        let reach = |space: Space| (Some(own_space) == target.flat || space == own_space).then_some(space);
        let object = Linear::indexed(argument, target.layout).base;
        if object.is(Opcode::Alloca) {
            let writers = self.writers.entry(object).or_insert_with(|| {
                let accesses = analysis.of(object);
                let is_followed = accesses.escape.is_none() && !accesses.kept_in_memory;
                is_followed.then(|| accesses.writes().map(|write| write.site).collect())
            });
            let stack = target.gpu.and_then(|gpu| gpu.space(Memory::Local)).or(object.space())?;
            return (!writers.as_ref()?.contains(&call.inst())).then_some((reach(stack)?, Vec::new()));
        }
        let source = self.sources.at(argument, analysis)?;
        match source.kind {
            Kind::Constant => Some((reach(source.space)?, Vec::new())),
            Kind::Parameter => target.subtarget.can_take_parameter_address().then_some((own_space, source.parameters)),
            Kind::Lent | Kind::Aggregate => None,
        }
    }
}
