//! The objects whose every access is listed.

use std::rc::Rc;

use crate::OrderedSet;
use crate::analysis::{Access, AccessAnalysis, Accesses, Effort, Object, ObjectKind, addresses};
use crate::host::Context;
use crate::ir::{Function, Inst, Opcode, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Everything,
    Constants,
}

pub struct Known {
    pub object: Object,
    pub accesses: Rc<Accesses>,
}

impl Known {
    /// Whether only one thread can reach it.
    pub fn is_private(&self) -> bool {
        self.object.kind != ObjectKind::Variable
    }
}

pub fn known_objects(context: &Context, scope: Scope, functions: &OrderedSet<Function>, report: bool) -> Vec<Known> {
    let mut objects: Vec<_> = Object::variables(context).collect();
    if scope == Scope::Everything {
        objects.extend(functions.iter().copied().flat_map(Object::within));
    } else {
        objects.retain(|object| object.address.as_variable().is_some_and(|variable| !variable.is_immutable()));
        let allocas = functions.iter().flat_map(|it| it.entry().instructions()).filter(|inst| inst.is(Opcode::Alloca));
        objects.extend(allocas.filter_map(|alloca| Object::at(alloca.value())));
    }
    let effort = if scope == Scope::Everything { Effort::Thorough } else { Effort::Quick };
    let mut analysis = AccessAnalysis::new(context, effort);
    let known = |object: Object| {
        let accesses = analysis.of(object.address);
        if report && context.wants_remarks() {
            report_limits(context, &object, &accesses);
        }
        accesses.escape.is_none().then_some(Known { object, accesses })
    };
    objects.into_iter().filter(|object| object.confined).filter_map(known).collect()
}

fn report_limits(context: &Context, object: &Object, accesses: &Accesses) {
    if let Some(escape) = accesses.escape {
        if let Some(inst) = escape.user.as_inst() {
            context.missed("Escapes", inst, || {
                format!("{} is not followed: its address {}", label(object), escape.reason)
            });
        }
    } else if let Some(merged) = accesses.list.iter().find(|access| access.merged) {
        context.missed("TooManyAccesses", merged.site, || {
            format!("{} is known only roughly: this call accesses it in too many places", label(object))
        });
    }
}

/// Words for an object in a remark.
pub fn label(object: &Object) -> String {
    match object.address.name() {
        name if name.is_empty() => format!("a {} object", object.kind),
        name => format!("{} object '{name}'", object.kind),
    }
}

pub fn is_plain_load(access: &Access) -> bool {
    !access.merged && access.is_plain() && access.inst.is(Opcode::Load)
}

/// What a load reads, or a store or copy writes.
pub fn address(inst: Inst) -> Value {
    inst.operand(addresses(inst)[0].index)
}
