//! `spacefold-const-casts`: gives constant `addrspacecast` expressions one form, in which the cast changes the space
//! and nothing else.
//!
//! ```text
//! getelementptr (i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 2)
//!   =>  addrspacecast (ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @tile, i32 8) to ptr)
//! icmp eq ptr addrspacecast (ptr addrspace(3) @tile to ptr), null
//!   =>  false
//! ```
//!
//! It also does the work of [`cast_tables`].
//!
//! # Why it is sound
//!
//! A cast maps the bytes of an object to the same bytes in another space, in order. So it commutes with an offset that
//! starts and ends in the object, and a cast back undoes it. Outside the object neither holds, as spaces differ in
//! width and null, and such expressions stay as they are. [`compare`] has the argument for comparisons.

mod canonical;
mod compare;

use super::cast_tables;
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Opcode, Value};
use crate::{Set, reach};
use canonical::Canonical;

pub fn run(context: &Context) {
    cast_tables::run(context);
    let mut canonical = Canonical::new(context);
    for variable in context.module.variables() {
        if let Some(new) = variable.initializer().and_then(|old| canonical.of(old))
            && context.permits("CanonicalCast", variable)
        {
            variable.set_initializer(new);
            context.changed_module();
        }
    }
    for alias in context.module.aliases() {
        if let Some(new) = canonical.of(alias.aliasee())
            && context.permits("CanonicalCast", alias)
        {
            alias.set_aliasee(new);
            context.changed_module();
        }
    }
    let candidates = candidates(context, &mut canonical);
    for function in context.module.definitions().filter(|it| candidates.contains(it) && context.may_change(*it)) {
        let plan: Vec<_> =
            function.instructions().filter_map(|inst| Some((inst, plan(context, inst, &mut canonical)?))).collect();
        plan.into_iter().for_each(|(inst, edit)| apply(context, inst, edit));
    }
}

/// The functions that have something to rewrite. Few do, so the search starts from the variables and not the code.
fn candidates(context: &Context, canonical: &mut Canonical) -> Set<Function> {
    let variables = context.module.variables().map(Value::from);
    let globals = variables.chain(context.module.aliases().map(Value::from));
    let constants = reach(globals, |part: Value| part.users().filter(|user| user.has_parts()));
    let users =
        constants.flat_map(|constant| constant.users().filter_map(move |user| Some((constant, user.as_inst()?))));
    let needs_edit =
        |&(constant, user): &(Value, Inst)| is_constant_comparison(user) || canonical.of(constant).is_some();
    users.filter(needs_edit).map(|(_, user)| user.function()).collect()
}

fn is_constant_comparison(inst: Inst) -> bool {
    inst.is(Opcode::ICmp) && inst.operands().all(|operand| operand.is_constant() && operand.space().is_some())
}

enum Edit {
    /// The result of a comparison.
    Decide(Value),
    /// All change in one step: a phi must have one value for all edges from a block.
    SetOperands(Vec<(usize, Value)>),
}

fn plan(context: &Context, inst: Inst, canonical: &mut Canonical) -> Option<Edit> {
    let answer =
        is_constant_comparison(inst).then(|| compare::decide(inst, canonical, &Target::of(context, inst.function())));
    let operands: Vec<_> = inst.operands().enumerate().filter_map(|(at, old)| Some((at, canonical.of(old)?))).collect();
    answer.flatten().map(Edit::Decide).or((!operands.is_empty()).then_some(Edit::SetOperands(operands)))
}

fn apply(context: &Context, inst: Inst, edit: Edit) {
    let function = inst.function();
    match edit {
        Edit::Decide(answer) if context.permits("FoldedComparison", inst) => {
            context.applied("FoldedComparison", inst, || "comparison of constant addresses is decided".into());
            inst.replace_with(answer);
        }
        Edit::SetOperands(operands) if context.permits("CanonicalCast", inst) => {
            operands.into_iter().for_each(|(index, new)| inst.set_operand(index, new));
            context
                .applied("CanonicalCast", inst, || "constant offset is applied before its address space cast".into());
        }
        _ => return,
    }
    context.changed(function, Change::Instructions);
}
