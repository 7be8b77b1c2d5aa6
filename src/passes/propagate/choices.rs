//! Gives the code after a choice between two spaces a version for each, where a loop accesses memory through it.
//!
//! ```text
//! %p = select i1 %large, ptr %spare, ptr %near    =>    br i1 %large, label %with.spare, label %with.near
//! ```
//!
//! All that the choice dominates is copied, so each thread runs the same instructions as before. Threads must meet at
//! the same barrier, and a warp that took both versions would take twice as long. So the condition must be made of the
//! kernel's parameters, or else be uniform in code with no convergent operation. Each version's pointer is
//! [hidden](crate::rewrite::seal), so LLVM's own inference learns nothing, and only our narrowing does.

use crate::analysis::points_to::{Called, Solution, SpaceSet};
use crate::analysis::{Derivation, Linear, addresses, can_copy};
use crate::cost::growth::Growth;
use crate::cost::{Rewrite, Stance};
use crate::gpu::{Target, can_claim};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Call, Function, Inst, Opcode, Slot, Space, TypeKind, Use, Value};
use crate::rewrite::{Purpose, as_select, hide_operand};
use crate::{Map, OrderedMap, Set, reach};

/// The most instructions that get a second version, and the most pointers that are computed from one choice.
const MOST_INSTRUCTIONS: usize = 2000;
const MOST_POINTERS: usize = 512;
/// The most choices of one function that are looked at.
const MOST_CHOICES: usize = 16;

/// Choices by one condition. The first dominates the others.
pub struct Split(Vec<Inst>);

pub fn plan(context: &Context, solution: &Solution) -> Vec<Split> {
    let mut known: OrderedMap<Function, OrderedMap<Value, SpaceSet>> = OrderedMap::default();
    let mixed = solution.contexts.iter().filter(|it| it.addresses().any(|it| it.memories().count() > 1));
    let mixed: Set<Function> = mixed.map(|solved| solved.function).collect();
    let is_concerned = |function: Function, calls: &[(Call, Called)]| {
        let is_mixed = |callee: Function| mixed.contains(&callee);
        is_mixed(function) || calls.iter().any(|(call, _)| call.callee().is_some_and(is_mixed))
    };
    for solved in solution.contexts.iter().filter(|it| it.may_change() && is_concerned(it.function, &it.calls)) {
        let pointers = known.entry(solved.function).or_default();
        solved.pointers().for_each(|(pointer, spaces)| *pointers.entry(pointer).or_default() |= spaces);
    }
    let mut growth = Growth::default();
    known.iter().filter_map(|(&function, spaces)| plan_one(context, function, spaces, &mut growth)).collect()
}

fn plan_one(
    context: &Context,
    function: Function,
    known: &OrderedMap<Value, SpaceSet>,
    growth: &mut Growth,
) -> Option<Split> {
    let target = Target::of(context, function);
    let space = |arm: Value| {
        target.gpu.space(known.get(&arm)?.sole_memory(target.features).filter(|&it| can_claim(context, it))?)
    };
    let two_spaces = |choice: Inst| {
        let arms = match choice.opcode() {
            Opcode::Select if !choice.ty().is_vector() => [1, 2],
            Opcode::Phi if choice.operand_count() == 2 && !choice.ty().is_vector() => [0, 1],
            _ => return None,
        };
        let [first, second] = arms.map(|index| space(choice.operand(index)));
        (first? != second?).then_some([first?, second?])
    };
    let (blocks, reachable) = function.reachable();
    let code = blocks.iter().flat_map(|block| block.instructions()).filter(|it| it.space() == Some(Space::GENERIC));
    let mixed = code.filter_map(|choice| Some((choice, two_spaces(choice)?))).take(MOST_CHOICES);
    let fit = Vec::from_iter(mixed.map(|(choice, spaces)| (choice, is_hot(context, choice, spaces, &target))));
    let condition = fit.iter().filter(|it| it.1).find_map(|it| deciding(it.0, &target))?;
    let mut choices =
        Vec::from_iter(fit.into_iter().map(|it| it.0).filter(|&it| deciding(it, &target) == Some(condition)));
    let first = choices[0];
    // A phi has a flag of its own, which stands only for the phis beside it.
    choices.retain(|&it| match first.opcode() {
        Opcode::Phi => {
            it.is(Opcode::Phi) && it.block() == first.block() && it.incoming_block(0) == first.incoming_block(0)
        }
        _ => it == first || (it.is(Opcode::Select) && target.analyses.dominates(first, it)),
    });

    let region = blocks.iter().filter(|&&it| target.analyses.block_dominates(first.block(), it));
    let region: Vec<Inst> = region.flat_map(|block| block.instructions()).take(MOST_INSTRUCTIONS).collect();
    let is_convergent = |inst: &Inst| {
        // Old code counts on a warp's volatile accesses to keep in step.
        inst.is_volatile()
            || inst.as_call().is_some_and(|it| it.has(Slot::Function, "convergent") || it.inline_asm().is_some())
    };
    // Stack objects and convergence tokens must stay where they are.
    let is_unique = |inst: &Inst| {
        (inst.is(Opcode::Alloca) || inst.ty().kind() == TypeKind::Other) && target.analyses.dominates(first, *inst)
    };
    let is_alike = is_made_of_parameters(condition, &target)
        || (!region.iter().any(is_convergent) && target.analyses.is_uniform(condition));
    let is_simple = reachable.len() == function.blocks().count() && can_copy(function) && !function.has("optsize");
    (is_simple && !region.iter().any(is_unique) && Stance::of(function, Rewrite::Spaces) != Stance::Hold)
        .then_some(())?;
    let refusal = match region.len() {
        _ if !is_alike => "its threads may choose differently",
        size if size >= MOST_INSTRUCTIONS || !growth.charge_code(context, size) => "the code is too long",
        _ => return Some(Split(choices)),
    };
    context.missed("OneVersion", first, || format!("loop does not get a version for each space: {refusal}"));
    None
}

/// The condition that decides a choice. That of a phi must lead to its two edges by its two sides.
fn deciding(choice: Inst, target: &Target) -> Option<Value> {
    if choice.is(Opcode::Select) {
        return Some(choice.operand(0));
    }
    let (analyses, merge) = (target.analyses, choice.block());
    let fork = analyses.immediate_dominator(merge)?;
    let side = |from: Block| {
        let leads_there = |next: Block| match next == merge {
            true => from == fork,
            false => next.predecessors().count() == 1 && analyses.block_dominates(next, from),
        };
        fork.successors().position(leads_there)
    };
    let is_fork = fork.terminator().is(Opcode::Br) && merge.first_insertion_point().is_some();
    (is_fork && side(choice.incoming_block(0))? != side(choice.incoming_block(1))?)
        .then(|| fork.terminator().operand(0))
}

fn is_made_of_parameters(condition: Value, target: &Target) -> bool {
    let values = reach([condition], |it: Value| it.as_inst().into_iter().flat_map(|it| it.operands()));
    let values: Vec<Value> = values.take(MOST_POINTERS).collect();
    let is_alike = |value: &Value| match value.as_inst() {
        Some(load) if load.is(Opcode::Load) => {
            let parameter = Linear::constant(load.operand(0), target.layout).base.as_argument();
            let in_memory = target.features.parameter_in_memory.0;
            parameter.is_some_and(|it| it.attributes().has(in_memory) && it.attributes().has("readonly"))
        }
        Some(inst) => {
            !inst.may_read_memory()
                && !matches!(inst.opcode(), Opcode::Phi | Opcode::Call | Opcode::Alloca | Opcode::Freeze)
        }
        None => !value.is_undefined(),
    };
    target.is_in_kernel() && values.len() < MOST_POINTERS && values.iter().all(is_alike)
}

/// Whether a loop accesses memory through the choice in a way that both spaces support, or may do so in a callee.
fn is_hot(context: &Context, choice: Inst, spaces: [Space; 2], target: &Target) -> bool {
    let passes_on = |user: &Value| {
        user.space().is_some() && matches!(Derivation::of(*user, target), Derivation::Offset | Derivation::Choice(_))
    };
    let repeats = |block: Block| context.analyses(block.function()).loop_around(block).is_some();
    let gains = |at: Use| {
        let Some(user) = at.inst() else { return false };
        let is_supported = |operation| spaces.iter().all(|&space| target.supports(user, operation, space).is_ok());
        match user.as_call().and_then(Call::callee).filter(|&it| context.may_change(it)) {
            Some(callee) => can_copy(callee) && callee.blocks().any(repeats),
            None => {
                repeats(user.block())
                    && addresses(user).iter().any(|it| it.index == at.index && is_supported(it.operation))
            }
        }
    };
    let web = reach([choice.value()], |it: Value| it.users().filter(passes_on)).take(MOST_POINTERS);
    web.flat_map(|pointer| pointer.first_uses(MOST_POINTERS)).take(MOST_POINTERS).any(gains)
}

/// Says whether anything changed, which outdates the solution.
pub fn apply(context: &Context, mut plan: Vec<Split>) -> bool {
    plan.retain(|split| context.permits("VersionedLoop", split.0[0]));
    for Split(choices) in &plan {
        let (first, function) = (choices[0], choices[0].function());
        context.applied("VersionedLoop", first, || "the code after this choice gets a version for each space".into());
        let parts: Vec<_> = choices.iter().map(|&choice| as_select(choice)).collect();
        let start = if first.is(Opcode::Phi) { first.block().first_insertion_point().expect("no pad") } else { first };
        // Each phi is read through a stand-in, which lies in the code that is copied.
        let builder = Builder::before(start);
        let condition = builder.freeze(parts[0].0);
        let stand_in = |(&choice, part): (&Inst, &(Value, [Value; 2]))| {
            let select = choice.is(Opcode::Phi).then(|| builder.select(condition, part.1[0], part.1[1]));
            select.inspect(|&select| choice.replace_with(select)).and_then(Value::as_inst).unwrap_or(choice)
        };
        let selects: Vec<Inst> = choices.iter().zip(&parts).map(stand_in).collect();
        let (head, tail) = (start.block(), selects[0].split_block("space.first"));
        builder.move_to(head);
        let jump = builder.jump(tail);
        context.changed(function, Change::ControlFlow);
        let analyses = context.analyses(function);
        let region =
            Vec::from_iter(function.reachable().0.into_iter().filter(|&it| analyses.block_dominates(tail, it)));
        let (other, copied) = duplicate(&region);
        jump.erase();
        builder.branch(condition, tail, other);
        for select in selects {
            let copy = copied[&select.value()].as_inst().expect("an instruction");
            for (version, arm) in [(select, 1), (copy, 2)] {
                hide_operand(version.slot(arm), Purpose::Pin);
                version.replace_with(version.operand(arm));
            }
        }
        context.changed(function, Change::ControlFlow);
    }
    !plan.is_empty()
}

/// Copies all that the first of these blocks dominates, and returns that one's copy and each value's. Only the phis of
/// other blocks can use those values.
fn duplicate(region: &[Block]) -> (Block, Map<Value, Value>) {
    let (copies, inside) = (Block::duplicate_all(region), Set::from_iter(region.iter().copied()));
    let code = |blocks: &[Block]| Vec::from_iter(blocks.iter().flat_map(|block| block.instructions()).map(Value::from));
    let copied: Map<Value, Value> = code(region).into_iter().zip(code(&copies)).collect();
    for (&block, &copy) in region.iter().zip(&copies) {
        let exits = block.successors().filter(|next| !inside.contains(next));
        for phi in exits.flat_map(|next| next.instructions().take_while(|it| it.is(Opcode::Phi))) {
            let value = (0..phi.operand_count()).find(|&it| phi.incoming_block(it) == block).map(|it| phi.operand(it));
            let value = value.expect("a value for each edge");
            phi.add_incoming(copied.get(&value).copied().unwrap_or(value), copy);
        }
    }
    (copies[0], copied)
}
