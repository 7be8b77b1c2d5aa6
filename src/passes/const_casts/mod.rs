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
//! starts and ends in the object, and a cast back undoes it. Outside the object neither holds, as spaces differ in width
//! and null, and such expressions stay as they are. [`compare`] has the argument for comparisons.

mod canonical;
mod compare;

use super::cast_tables;
use crate::Set;
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Opcode, Value};
use crate::target::Target;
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
    for function in context.module.definitions() {
        if candidates.contains(&function) && context.may_change(function) {
            rewrite_function(context, function, &mut canonical);
        }
    }
}

/// The functions that have something to rewrite. Few do, so the search starts from the variables and not the code.
fn candidates(context: &Context, canonical: &mut Canonical) -> Set<Function> {
    let variables = context.module.variables().map(Value::from);
    let mut work: Vec<Value> = variables.chain(context.module.aliases().map(Value::from)).collect();
    let (mut seen, mut functions) = (Set::default(), Set::default());
    while let Some(constant) = work.pop() {
        for at in constant.uses() {
            match at.inst() {
                Some(inst) if is_constant_comparison(inst) || canonical.of(constant).is_some() => {
                    functions.insert(inst.function());
                }
                None if at.user.as_global().is_none() && seen.insert(at.user) => work.push(at.user),
                _ => {}
            }
        }
    }
    functions
}

fn is_constant_comparison(inst: Inst) -> bool {
    inst.opcode() == Opcode::ICmp && inst.operands().all(|operand| operand.is_constant() && operand.space().is_some())
}

fn rewrite_function(context: &Context, function: Function, canonical: &mut Canonical) {
    let mut changed = false;
    for inst in function.instructions() {
        changed |= fold_comparison(context, inst, canonical) || rewrite_operands(context, inst, canonical);
    }
    if changed {
        context.changed(function, Change::Instructions);
    }
}

fn fold_comparison(context: &Context, inst: Inst, canonical: &mut Canonical) -> bool {
    if !is_constant_comparison(inst) {
        return false;
    }
    let target = Target::of(context, inst.function());
    let Some(answer) = compare::decide(inst, canonical, &target) else { return false };
    let permitted = context.permits("FoldedComparison", inst);
    if permitted {
        context.applied("FoldedComparison", inst, || "comparison of constant addresses is decided".into());
        inst.replace_with(answer);
    }
    permitted
}

/// All operands change in one step: a phi must have one value for all edges from a block.
fn rewrite_operands(context: &Context, inst: Inst, canonical: &mut Canonical) -> bool {
    let edits: Vec<_> = inst.operands().enumerate().filter_map(|(at, old)| Some((at, canonical.of(old)?))).collect();
    let permitted = !edits.is_empty() && context.permits("CanonicalCast", inst);
    if permitted {
        edits.into_iter().for_each(|(index, new)| inst.set_operand(index, new));
        context.applied("CanonicalCast", inst, || "constant offset is applied before its address space cast".into());
    }
    permitted
}
