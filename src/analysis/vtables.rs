//! The functions of this module that a virtual call may run.
//!
//! A call is taken for one if it loads its callee at a constant offset from a loaded pointer. That pointer is the address
//! point of a vtable, which follows two words that are no functions, or else points to memory of another kind, which
//! can hold only a function whose address is taken outside vtables.

use super::linear::Linear;
use super::slices::constant_members;
use crate::ir::{Call, Function, Layout, Module, Opcode, Space, Type, Use, Value, Variable};
use crate::{Map, OrderedSet, Set, reach};

/// A larger vtable is not read.
const MOST_MEMBERS: usize = 1 << 12;

pub struct Vtables {
    layout: Layout,
    /// For each type of function, where one lies: its table and offset.
    methods: Map<Type, Vec<(Function, Variable, i64)>>,
    is_function: Set<(Variable, i64)>,
    /// For each type of function, those whose address is taken elsewhere.
    others: Map<Type, Vec<Function>>,
    /// No vtable is defined in another module, or has a member that is not understood.
    is_complete: bool,
}

fn is_vtable(value: Value) -> bool {
    value
        .as_variable()
        .is_some_and(|it| it.is_immutable() && ["_ZTV", "_ZTC"].iter().any(|start| it.name().starts_with(start)))
}

impl Vtables {
    pub fn of(module: Module) -> Self {
        let (layout, (methods, is_function, others)) = (module.layout(), Default::default());
        let is_complete = module.aliases().all(|alias| alias.aliasee().as_variable().is_some());
        let mut found = Self { layout, methods, is_function, others, is_complete };
        for table in module.variables().filter(|it| is_vtable(it.value())) {
            let members = table.definitive_initializer().map(|whole| constant_members(whole, layout, MOST_MEMBERS));
            found.is_complete &= members.as_ref().is_some_and(|all| !all.iter().any(|it| it.1.is_constant_aggregate()));
            for (offset, member) in members.into_iter().flatten() {
                if let Some(function) = Linear::constant(member, layout).base.as_function() {
                    found.methods.entry(function.value_type()).or_default().push((function, table, offset as i64));
                    found.is_function.insert((table, offset as i64));
                }
            }
        }
        for function in module.functions().filter(|it| it.intrinsic_id().is_none()) {
            let is_callee = |at: &Use| at.user.as_call().is_some_and(|call| at.index + 1 == call.operand_count());
            let holders = function.uses().into_iter().filter(|at| !is_callee(at)).map(|at| at.user);
            let mut ends = reach(holders, |it: Value| it.has_parts().then(|| it.users()).into_iter().flatten());
            if ends.any(|it| !it.has_parts() && !is_vtable(it) && !it.name().starts_with("llvm.")) {
                found.others.entry(function.value_type()).or_default().push(function);
            }
        }
        found
    }

    /// Whether the call passes the object that it takes its table from, and no vtable is known to be elsewhere.
    pub fn has_all_targets(&self, call: Call) -> bool {
        let place = |pointer: Value| {
            let Linear { base, offset, .. } = Linear::constant(pointer, self.layout);
            (base, offset)
        };
        let source = |value: Value| Some(place(value).0).filter(|it| it.is(Opcode::Load)).map(|it| it.operand(0));
        let object = source(call.called_value()).and_then(source).map(place);
        let mut pointers = call.arguments().take(2).filter(|it| it.space().is_some());
        self.is_complete && pointers.any(|it| Some(place(it)) == object)
    }

    /// There is no answer for a call of another form, or if more than `most` functions fit.
    pub fn targets(&self, call: Call, most: usize) -> Option<OrderedSet<Function>> {
        let load = Linear::constant(call.called_value(), self.layout).base;
        let slot = Linear::constant(load.is(Opcode::Load).then(|| load.operand(0))?, self.layout);
        let word = i64::from(self.layout.pointer_bits(Space::GENERIC) / 8);
        let is_point = |table, at: i64| {
            at >= 2 * word && [1, 2].iter().all(|back| !self.is_function.contains(&(table, at - back * word)))
        };
        let methods = self.methods.get(&call.function_type()).filter(|_| slot.base.is(Opcode::Load))?;
        let methods = methods.iter().filter(|&&(_, table, at)| is_point(table, at - slot.offset)).map(|it| it.0);
        let mut targets = OrderedSet::default();
        for function in methods.chain(self.others.get(&call.function_type()).into_iter().flatten().copied()) {
            targets.extend(call.fits(function).then_some(function));
            (targets.len() <= most).then_some(())?;
        }
        Some(targets)
    }
}
