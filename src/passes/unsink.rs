//! `spacefold-unsink`: moves arithmetic back up to its inputs, where LLVM has sunk it and so keeps many of them live.
//!
//! ```text
//! first:  %a = load ...; %b = load ...          first:  %a = load ...; %b = load ...
//! second: ...                             =>            %sum = fadd %a, %b
//! last:   %sum = fadd %a, %b                            call asm sideeffect "", "v"(%sum)
//! ```
//!
//! The empty assembly keeps later passes from sinking it again. `llvm.fake.use` would crash AMDGPU's GlobalISel.
//!
//! # Why it is sound
//!
//! These instructions touch no memory, cannot trap and ignore other lanes. Each moves to a place that its operands
//! dominate, and that dominates its old one. What volatile assembly returns may arrive only after a later wait, so a function
//! with such assembly is left alone.

use std::cell::LazyCell;

use petgraph::unionfind::UnionFind;

use crate::cost::{Rewrite, Stance, sunk};
use crate::gpu;
use crate::host::{Analyses, Change, Context};
use crate::ir::{Block, Builder, Call, Function, Inst, Opcode};
use crate::{Map, OrderedMap, OrderedSet};

/// The most dominators of one block that are tried.
const MOST_LEVELS: usize = 64;
/// The most groups that move in one function. Each costs a walk over its new block.
const MOST_MOVES: usize = 64;

pub fn run(context: &Context, function: Function) {
    if Stance::of(function, Rewrite::Arithmetic) == Stance::Hold {
        return;
    }
    let constraints = gpu::of(context.module).features().register_constraints;
    let constraint = |result: Inst| {
        let bits = context.module.layout().size_in_bits(result.ty());
        constraints.iter().find(|row| Some(row.0) == bits)
    };
    let (mut model, mut moves) = (sunk::Model::of(function), 0);
    let has_late_results = LazyCell::new(|| function.calls().any(may_return_late));
    for block in function.reachable().0.into_iter().skip(1) {
        if !model.may_pay(block, block.instructions().filter(|&inst| can_move(inst))) || *has_late_results {
            continue;
        }
        let analyses = context.analyses(function);
        let above = std::iter::successors(analyses.immediate_dominator(block), |&it| analyses.immediate_dominator(it));
        for home in Vec::from_iter(above.take(MOST_LEVELS)).into_iter().rev() {
            for group in groups(block, home, analyses) {
                let Some(saving) = model.price(&group, home) else { continue };
                let holds = saving.results.iter().map(|&result| Some((result, *constraint(result)?))).collect();
                if let Some(holds) = holds
                    && moves < MOST_MOVES
                    && context.permits("Unsunk", group[0])
                {
                    moves += 1;
                    context.applied("Unsunk", group[0], || saving.to_string());
                    apply(&group, home, &holds);
                    context.changed(function, Change::Instructions);
                }
            }
        }
    }
}

fn may_return_late(call: Call) -> bool {
    call.is_used() && call.inline_asm().is_some_and(|it| it.has_side_effects && !it.text.trim().is_empty())
}

fn can_move(inst: Inst) -> bool {
    use Opcode::*;
    let is_float = matches!(inst.opcode(), FAdd | FSub | FMul | FDiv | FNeg | FPExt | FPTrunc | SIToFP | UIToFP);
    is_float || matches!(inst.opcode(), Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | ZExt | SExt | Trunc)
}

/// The instructions of `block` that could be in `home`, in order. Those that share an input or a result go together.
fn groups(block: Block, home: Block, analyses: Analyses) -> impl Iterator<Item = OrderedSet<Inst>> + use<> {
    let (mut movable, mut links, mut first_users) = (OrderedSet::default(), Vec::new(), Map::default());
    let inputs = |inst: Inst| inst.operands().filter_map(|operand| operand.as_inst());
    for inst in block.instructions().filter(|&inst| can_move(inst) && home.first_insertion_point().is_some()) {
        if inputs(inst).all(|input| movable.contains(&input) || analyses.dominates(input, home.terminator())) {
            let index = movable.insert_full(inst).0;
            first_users.insert(inst, index);
            links.extend(inputs(inst).map(|input| (index, *first_users.entry(input).or_insert(index))));
        }
    }
    let mut sets = UnionFind::new(movable.len());
    links.into_iter().for_each(|(user, other)| _ = sets.union(user, other));
    let mut groups: OrderedMap<usize, OrderedSet<Inst>> = OrderedMap::default();
    movable
        .iter()
        .enumerate()
        .for_each(|(index, &inst)| _ = groups.entry(sets.find_mut(index)).or_default().insert(inst));
    groups.into_values()
}

/// Puts each instruction just after the last of its inputs. `holds` has the size and constraint of each result.
fn apply(group: &OrderedSet<Inst>, home: Block, holds: &Map<Inst, (u64, &str)>) {
    let code = Vec::from_iter(std::iter::successors(home.first_insertion_point(), |inst| inst.next()));
    // For each value, the first of `code` that comes after it.
    let mut next: Map<Inst, usize> = code.iter().copied().zip(1..).collect();
    for &inst in group {
        let at = inst.operands().filter_map(|input| next.get(&input.as_inst()?).copied()).max().unwrap_or(0);
        inst.insert_before(code[at]);
        next.insert(inst, at);
        if let Some(&(bits, constraint)) = holds.get(&inst) {
            let (builder, module) = (Builder::before(code[at]), home.function().module());
            let word = builder.cast(Opcode::BitCast, inst.value(), module.int_type(bits as u32));
            builder.empty_asm(constraint, &[word]);
        }
    }
}
