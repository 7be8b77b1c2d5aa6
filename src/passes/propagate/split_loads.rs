//! Undoes InstCombine's merging of loads from different spaces into one load of a phi.
//!
//! ```text
//! %p = phi ptr [ %stack, %a ], [ %global, %b ]    =>    %v = phi float [ %from.a, %a ], [ %from.b, %b ]
//! %v = load float, ptr %p
//! ```
//!
//! Each predecessor leads only to this block, and nothing before the load writes or may stop, so the same load happens
//! on the same paths, of the same memory. After a synchronisation, no load of a `restrict` argument is made: it could
//! become a read-only one.

use std::cell::LazyCell;

use crate::analysis::{Linear, after_synchronising};
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Opcode};
use crate::rewrite::Facts;

/// With more edges, one generic load is smaller than a specific one on each.
const MAX_EDGES: usize = 4;

pub fn run(context: &Context, function: Function, facts: &Facts) {
    let leaves_memory_alone = |inst: &Inst| !inst.may_write_memory() && inst.as_call().is_none();
    let heads = function.blocks().flat_map(|block| block.instructions().take_while(leaves_memory_alone));
    let loads: Vec<_> = heads.filter_map(|load| Some((load, mixed_phi(load, facts)?))).collect();
    let late = LazyCell::new(|| after_synchronising(function));
    for (load, phi) in loads {
        let is_restricted = |address| Linear::indexed(address, context.module.layout()).may_be_restricted();
        if (phi.operands().any(is_restricted) && late.contains(&load)) || !context.permits("SplitLoad", load) {
            continue;
        }
        let values = phi.duplicate_before(phi, load.ty());
        for (index, address) in phi.operands().enumerate() {
            let copy = load.duplicate_before(phi.point_of_use(index), load.ty());
            copy.set_operand(0, address);
            values.set_operand(index, copy.value());
        }
        context.applied("SplitLoad", load, || "load from one of several spaces is made on each path".into());
        values.take_name(load.value());
        load.replace_with(values.value());
        phi.erase();
        context.changed(function, Change::Instructions);
    }
}

/// The address of `load`, if that is a phi of its block which merges known spaces for it alone.
fn mixed_phi(load: Inst, facts: &Facts) -> Option<Inst> {
    // A loaded pointer has facts of its own, which its replacement would lack.
    let is_plain = load.is(Opcode::Load) && !load.is_atomic() && load.space().is_none();
    let phi = is_plain.then(|| load.operand(0).as_inst())??;
    let is_known =
        |index| facts.contains_key(&phi.operand(index)) && phi.incoming_block(index).successors().count() == 1;
    let is_merge = phi.is(Opcode::Phi) && phi.block() == load.block() && phi.first_uses(2).len() == 1;
    let can_split = || {
        phi.operand_count() <= MAX_EDGES
            && (0..phi.operand_count()).all(|index| is_known(index) && phi.point_of_use(index).opcode() == Opcode::Br)
    };
    (is_merge && !facts.contains_key(&phi.value()) && can_split()).then_some(phi)
}
