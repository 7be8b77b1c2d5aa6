//! Undoes InstCombine's merging of loads from different spaces into one load of a phi or a select.
//!
//! ```text
//! %p = phi ptr [ %stack, %a ], [ %global, %b ]    =>    %v = phi float [ %from.a, %a ], [ %from.b, %b ]
//! %v = load float, ptr %p
//! ```
//!
//! Each predecessor leads only to this block, and nothing before the load writes or may stop, so the same load happens
//! on the same paths, of the same memory. Only a field of a kernel's parameter, which can always be read, is loaded on other
//! paths too. No load of a `restrict` argument is made that could become a read-only one of bytes that change.

use std::cell::LazyCell;

use crate::Map;
use crate::analysis::{Effort, Exposure, Linear, after_synchronising, bounded_values};
use crate::cost::{Rewrite, Stance};
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode, Space, Value, aligned_at, erase_dead};
use crate::rewrite::{Facts, access_on_each_path};

/// With more edges, one generic load is smaller than a specific one on each.
const MAX_EDGES: usize = 4;
/// The most selects of one function that get a branch, as the back end's time grows faster than its blocks.
const MOST_SELECTS: usize = 64;
/// The most offsets between a select and its load.
const MOST_STEPS: usize = 4;

pub fn run(context: &Context, function: Function, facts: &mut Facts) {
    let leaves_memory_alone = |inst: &Inst| !inst.may_write_memory() && inst.as_call().is_none();
    let heads = function.blocks().flat_map(|block| block.instructions().take_while(leaves_memory_alone));
    let target = Target::of(context, function);
    let mut loads = Vec::from_iter(heads.filter(|&load| is_of_a_mixed_phi(load, facts, &target)));
    if target.features.predicates_loads && Stance::of(function, Rewrite::Spaces) != Stance::Hold {
        let selected = function.instructions().filter(|&load| is_of_a_mixed_select(load, facts, &target));
        loads.extend(selected.take(MOST_SELECTS));
    }

    let (late, exposure) = (LazyCell::new(|| after_synchronising(function)), Exposure::of(target));
    let is_restricted = |address| Linear::indexed(address, target.layout).may_be_restricted();
    let choice_of = |load: Inst| Linear::indexed(load.operand(0), target.layout).base;
    loads.retain(|&load| {
        let is_late = choice_of(load).operands().any(is_restricted) && late.contains(&load);
        let is_stale = target.is_in_kernel() && exposure.may_be_stale(load.slot(0));
        !is_late && !is_stale && context.permits("SplitLoad", load)
    });
    let mut change = Change::Nothing;
    for load in loads {
        context.applied("SplitLoad", load, || "load from one of several spaces is made on each path".into());
        let (address, choice) = (load.operand(0), choice_of(load).as_inst().expect("a choice"));
        if choice.is(Opcode::Phi) {
            load_on_each_edge(load, choice, &target);
            change = change.max(Change::Instructions);
        } else {
            let spaces = [1, 2].map(|arm| facts.get(&choice.operand(arm)).copied());
            let addresses = access_on_each_path(load.slot(0));
            facts.extend(addresses.into_iter().zip(spaces).filter_map(|(address, space)| Some((address, space?))));
            change = Change::ControlFlow;
        }
        erase_dead(vec![address]);
    }
    context.changed(function, change);
}

fn load_on_each_edge(load: Inst, phi: Inst, target: &Target) {
    let (values, mut copies) = (phi.duplicate_before(phi, load.ty()), Map::default());
    for (index, address) in phi.operands().enumerate() {
        let end = phi.point_of_use(index);
        let copy = copies.entry(end).or_insert_with(|| match field_alignment(address, load, target) {
            Some(alignment) => Builder::before(end).load(load.ty(), address, alignment.min(load.alignment())),
            None => {
                let copy = load.duplicate_before(end, load.ty());
                copy.set_operand(0, address);
                copy
            }
        });
        values.set_operand(index, copy.value());
    }
    values.take_name(load.value());
    load.replace_with(values.value());
}

/// The alignment of `address`, if the load would there lie inside a parameter that its kernel never writes.
fn field_alignment(address: Value, load: Inst, target: &Target) -> Option<u64> {
    let place = Linear::constant(address, target.layout);
    let parameter = place.base.as_argument().filter(|&it| target.gpu.is_in_parameter_memory(it))?.attributes();
    let end = u64::try_from(place.offset).ok()?.checked_add(target.layout.store_size(load.ty())?)?;
    let is_inside = parameter.has("readonly") && end <= target.layout.alloc_size(parameter.ty("byval")?)?;
    is_inside.then(|| aligned_at(parameter.number("align").unwrap_or(1), place.offset))
}

/// The choice that the load's address is computed from by `steps`, if all that is for it alone, and in no one space.
fn mixed_choice(load: Inst, kind: Opcode, steps: impl Fn(Value) -> bool, facts: &Facts) -> Option<Inst> {
    // A loaded pointer has facts of its own, which its replacement would lack.
    let is_plain = load.is(Opcode::Load) && load.is_simple() && load.space().is_none();
    let is_its_own = |pointer: &Value| pointer.as_inst().is_some() && pointer.first_uses(2).len() == 1;
    let address = is_plain.then(|| load.operand(0)).filter(|it| it.space() == Some(Space::GENERIC) && is_its_own(it));
    let bases = std::iter::successors(address, |&it| steps(it).then(|| it.operand(0)).filter(is_its_own));
    bases.take(MOST_STEPS).last().filter(|it| it.is(kind) && !facts.contains_key(it))?.as_inst()
}

fn is_of_a_mixed_phi(load: Inst, facts: &Facts, target: &Target) -> bool {
    let Some(phi) = mixed_choice(load, Opcode::Phi, |_| false, facts).filter(|it| it.block() == load.block()) else {
        return false;
    };
    let is_known =
        |index| facts.contains_key(&phi.operand(index)) && phi.incoming_block(index).successors().count() == 1;
    let can_load = |index| {
        phi.point_of_use(index).opcode() == Opcode::Br
            && (is_known(index) || field_alignment(phi.operand(index), load, target).is_some())
    };
    phi.operand_count() <= MAX_EDGES && (0..phi.operand_count()).all(can_load)
}

/// Each arm must be in a known space, or be a parameter's field.
fn is_of_a_mixed_select(load: Inst, facts: &Facts, target: &Target) -> bool {
    // A longer step may be the distance to an object in another space.
    let is_near = |index| {
        bounded_values(index, target.analyses, 1, Effort::Quick)
            .hull()
            .is_some_and(|it| it.first.abs_diff(0).max(it.last.abs_diff(0)) <= 1 << 32)
    };
    let stays_in_its_space = |step: Value| {
        step.is(Opcode::GetElementPtr) && step.operand(0).as_inst().is_some() && step.operands().skip(1).all(is_near)
    };
    let leads_to_a_select = |load: &Inst| Linear::indexed(load.operand(0), target.layout).base.is(Opcode::Select);
    let select = Some(load).filter(|it| it.is(Opcode::Load) && leads_to_a_select(it));
    let Some(select) = select.and_then(|load| mixed_choice(load, Opcode::Select, stays_in_its_space, facts)) else {
        return false;
    };
    let is_known = |arm: Value| facts.contains_key(&arm);
    let is_field = |arm: Value| load.operand(0) == select.value() && field_alignment(arm, load, target).is_some();
    select.operands().skip(1).all(|arm| is_known(arm) || is_field(arm)) && select.operands().skip(1).any(is_known)
}
