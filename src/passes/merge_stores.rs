//! `spacefold-merge-stores`: makes one store of those that end several paths and write the same place.
//!
//! ```text
//! left:  store i32 %a, ptr %p; br label %end          merged: %v = phi i32 [ %a, %left ], [ %b, %right ]
//! right: store i32 %b, ptr %p; br label %end    =>            store i32 %v, ptr %p
//! ```
//!
//! The lanes of a warp that took different paths then write together, in one transaction, and the address is computed
//! once. SimplifyCFG does the same for the two arms of one branch, but not for a chain of `else if`.
//!
//! # Why it is sound
//!
//! A plain store moves to the end of its block, past no access and no call, and then along the block's only edge. Each
//! address is the same pure expression of values that all the paths have, so it can be computed where they meet.
//! AMDGPU puts the paths in a row, where one's store keeps the next one's load out of the scalar cache. So a kernel with a
//! load that [must stay out](crate::analysis::scalar_risk) is left alone.

use crate::OrderedMap;
use crate::analysis::Exposure;
use crate::cost::{Bid, Model, Rewrite, Stance};
use crate::gpu::{self, Target, WIDEST};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Inst, Layout, Opcode, Value, erase_dead};

/// In a longer kernel, a few stores are not worth an estimate of its registers.
const MOST_INSTRUCTIONS: usize = 512;
/// The most paths into one block that are compared with each other.
const MOST_PATHS: usize = 32;
/// The most instructions of an address that are compared.
const MOST_STEPS: usize = 16;

/// The stores that end a block, in order.
type Ending = Vec<Inst>;

pub fn run(context: &Context) {
    let (gpu, mut model) = (gpu::of(context.module), Model::new(context));
    for function in context.editable().filter(|&it| gpu.is_kernel(it) && !it.is_longer_than(MOST_INSTRUCTIONS)) {
        let joins = function.blocks().filter(|block| block.value().first_uses(2).len() == 2);
        let plan = Vec::from_iter(joins.flat_map(|join| groups(context, join).into_iter().map(move |it| (join, it))));
        if plan.is_empty() || Stance::of(function, Rewrite::Loads) == Stance::Hold {
            continue;
        }
        if Exposure::of(Target::of(context, function)).scalar_reads().next().is_some() {
            continue;
        }
        // The back end orders the code around the new block anew.
        let bid = Bid { rewrite: Rewrite::Loads, extra: WIDEST / 4, sheds_stack: false };
        if let Err(price) = model.afford_surely(function, bid) {
            context.missed("Registers", plan[0].1[0][0], || format!("these paths store apart: {price}"));
            continue;
        }
        for (join, group) in plan.iter().filter(|(_, group)| context.permits("MergedStores", group[0][0])) {
            context.applied("MergedStores", group[0][0], || format!("{} paths now store together", group.len()));
            merge(group, *join);
        }
        context.changed(function, Change::ControlFlow);
        super::fences::run(context, function);
    }
}

/// The endings of the paths into `join` that are alike.
fn groups(context: &Context, join: Block) -> Vec<Vec<Ending>> {
    let mut groups: Vec<Vec<Ending>> = Vec::new();
    for ending in join.predecessors().filter_map(|path| ending(path, context.module.layout())).take(MOST_PATHS) {
        match groups.iter_mut().find(|group| are_alike(&group[0], &ending)) {
            Some(group) => group.push(ending),
            None => groups.push(vec![ending]),
        }
    }
    // The way into a loop and the way round it stay apart.
    let goes_round = |ending: &Ending| context.analyses(join.function()).block_dominates(join, ending[0].block());
    groups.retain(|group| group.len() > 1 && !group.iter().any(goes_round));
    groups
}

/// All of a path's stores merge or none does, as the back end makes one wide store of neighbours.
fn ending(path: Block, layout: Layout) -> Option<Ending> {
    let jump = Some(path.terminator()).filter(|it| it.is(Opcode::Br) && it.operand_count() == 1)?;
    let (mut stores, mut bytes, mut is_last) = (Vec::new(), 0, true);
    for inst in std::iter::successors(jump.previous(), |inst| inst.previous()) {
        if inst.is(Opcode::Store) && inst.is_simple() && is_last {
            bytes += layout.store_size(inst.operand(0).ty()).filter(|size| (1..=WIDEST - bytes).contains(size))?;
            stores.push(inst);
        } else if inst.as_call().is_some() || inst.may_read_memory() || inst.may_write_memory() {
            (!stores.is_empty() && !inst.may_write_memory()).then_some(())?;
            is_last = false;
        }
    }
    stores.reverse();
    Some(stores).filter(|stores| !stores.is_empty())
}

fn are_alike(left: &Ending, right: &Ending) -> bool {
    let stores_alike = |(left, right): (&Inst, &Inst)| {
        left.operand(0).ty() == right.operand(0).ty()
            && left.has_metadata("nontemporal") == right.has_metadata("nontemporal")
            && is_same(left.operand(1), right.operand(1), &mut { MOST_STEPS })
    };
    left.len() == right.len() && left.iter().zip(right).all(stores_alike)
}

/// Whether two values are one pure expression of the same values.
fn is_same(left: Value, right: Value, steps: &mut usize) -> bool {
    use Opcode::*;
    let (Some(first), Some(second), Some(rest)) = (left.as_inst(), right.as_inst(), steps.checked_sub(1)) else {
        return left == right;
    };
    if left == right {
        return true;
    }
    *steps = rest;
    matches!(first.opcode(), GetElementPtr | AddrSpaceCast | SExt | ZExt | Trunc | Add | Sub | Mul | Shl | Or | And)
        && first.is_same_operation(second)
        && first.operands().zip(second.operands()).all(|(left, right)| is_same(left, right, steps))
}

fn merge(group: &[Ending], join: Block) {
    let paths = Vec::from_iter(group.iter().map(|ending| ending[0].block()));
    let merged = join.split_predecessors(&paths, c".stores");
    let mut copies = OrderedMap::default();
    for index in 0..group[0].len() {
        let stores = Vec::from_iter(group.iter().map(|ending| ending[index]));
        let values = Vec::from_iter(stores.iter().map(|store| (store.operand(0), store.block())));
        let is_one_value = values.iter().all(|it| it.0 == values[0].0);
        let value = if is_one_value { values[0].0 } else { Builder::phi(merged, &values).value() };
        let address = common(&Vec::from_iter(stores.iter().map(|it| it.operand(1))), merged, &mut copies);
        let store = copy_for_all(&stores, merged);
        store.set_operand(0, value);
        store.set_operand(1, address);
        store.set_alignment(stores.iter().map(|it| it.alignment()).min().expect("two stores"));
        stores.into_iter().for_each(Inst::erase);
    }
    erase_dead(copies.into_keys().flatten().collect());
}

/// The expression that each path has a form of, at the end of `merged`.
fn common(forms: &[Value], merged: Block, copies: &mut OrderedMap<Vec<Value>, Value>) -> Value {
    if forms.iter().all(|&form| form == forms[0]) {
        return forms[0];
    } else if let Some(&copy) = copies.get(forms) {
        return copy;
    }
    let operand = |index| common(&Vec::from_iter(forms.iter().map(|form| form.operand(index))), merged, copies);
    let operands = Vec::from_iter((0..forms[0].operand_count()).map(operand));
    let copy = copy_for_all(&Vec::from_iter(forms.iter().filter_map(|form| form.as_inst())), merged);
    operands.into_iter().enumerate().for_each(|(index, operand)| copy.set_operand(index, operand));
    copies.insert(forms.to_vec(), copy.value());
    copy.value()
}

/// A copy that promises only what each of the originals does.
fn copy_for_all(originals: &[Inst], merged: Block) -> Inst {
    let copy = originals[0].duplicate_before(merged.terminator(), originals[0].ty());
    originals[1..].iter().for_each(|&other| copy.stand_for(other));
    copy
}
