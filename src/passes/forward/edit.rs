//! Carries out a round's plan, and removes the addresses, operands and objects that it leaves unused.

use super::known::{Known, address, label};
use super::origins;
use crate::analysis::{Linear, ObjectKind, is_private};
use crate::host::{Change, Context};
use crate::ir::{Argument, Call, Function, Inst, Slot, Value, Variable};
use crate::passes::held_loads;
use crate::{Map, OrderedMap, OrderedSet, Set};

pub struct Editor<'a> {
    context: &'a Context<'a>,
    editable: &'a OrderedSet<Function>,
    edited: OrderedSet<Function>,
    /// The functions that have lost a write, and whether it falls to us to hold their loads.
    noted: OrderedMap<Function, bool>,
    /// A later load's value may be an earlier load, which is gone.
    replaced: Map<Value, Value>,
    /// Values that have lost a use.
    released: Vec<Value>,
    /// The addresses of the writes that were removed.
    unwritten: Vec<Value>,
    /// Whether an edit may have made more accesses known or more writes dead.
    may_enable_more: bool,
}

impl<'a> Editor<'a> {
    pub fn new(context: &'a Context<'a>, editable: &'a OrderedSet<Function>) -> Self {
        let (edited, noted, replaced, released, unwritten) = Default::default();
        Self { context, editable, edited, noted, replaced, released, unwritten, may_enable_more: false }
    }

    fn may_edit(&self, rewrite: &str, inst: Inst) -> bool {
        !inst.is_erased() && self.editable.contains(&inst.function()) && self.context.permits(rewrite, inst)
    }

    fn erase(&mut self, inst: Inst) {
        self.edited.insert(inst.function());
        self.released.extend(inst.operands());
        inst.erase();
    }

    pub fn replace_load(&mut self, load: Inst, mut value: Value) {
        if !self.may_edit("load", load) {
            return;
        }
        while let Some(&later) = self.replaced.get(&value) {
            value = later;
        }
        let what = if value.is_constant() { "a constant" } else { "the stored value" };
        self.context.applied("Forwarded", load, || format!("load replaced by {what}"));
        load.replace_uses_with(value);
        self.replaced.insert(load.value(), value);
        self.erase(load);
        self.may_enable_more = true;
    }

    pub fn remove_write(&mut self, write: Inst) {
        if self.may_edit("store", write) {
            self.context.applied("DeadStore", write, || "store removed: nothing reads its bytes".into());
            // A copy was a read of another object, and a stored address was an escape.
            self.may_enable_more |= write.as_call().is_some() || write.operand(0).space().is_some();
            self.noted.entry(write.function()).or_insert_with(|| held_loads::note_once(self.context, write.function()));
            self.unwritten.push(address(write));
            self.erase(write);
        }
    }

    /// Cleans up, and says whether another round may find more.
    pub fn finish(mut self, objects: Vec<Known>) -> bool {
        if self.edited.is_empty() {
            return false;
        }
        self.withdraw_promises_to_write();
        self.remove_released();
        let unused: Vec<_> = objects.into_iter().filter_map(|known| self.remove_object(&known)).collect();
        self.remove_released();
        // Only now, with no handle to a constant left.
        for variable in unused {
            variable.remove_dead_constant_users();
            if !variable.is_used() {
                variable.erase();
                self.context.changed_module();
            }
        }
        self.edited.iter().for_each(|&function| self.context.changed(function, Change::Instructions));
        self.noted
            .iter()
            .filter(|it| *it.1)
            .for_each(|(&function, _)| held_loads::hold_if_writes_went(self.context, function));
        self.may_enable_more
    }

    /// A parameter marked `initializes` must be written, and one of the writes that did so may be gone.
    fn withdraw_promises_to_write(&mut self) {
        for parameter in origins::parameters_behind(std::mem::take(&mut self.unwritten)) {
            parameter.attributes().remove("initializes");
            for call in parameter.function().uses_as_calls().unwrap_or_default() {
                call.attributes(Slot::Parameter(parameter.index())).remove("initializes");
            }
        }
    }

    fn remove_released(&mut self) {
        let mut parameters_seen = Set::default();
        while let Some(value) = self.released.pop() {
            match (value.as_inst(), value.as_argument()) {
                (Some(inst), _) if inst.is_dead() => {
                    self.may_enable_more |= inst.may_read_memory();
                    self.erase(inst);
                }
                (_, Some(parameter)) if !value.is_used() && parameters_seen.insert(parameter) => {
                    self.stop_passing(parameter)
                }
                _ => {}
            }
        }
    }

    /// Passes poison for a pointer that the function no longer uses, which frees its callers' objects.
    fn stop_passing(&mut self, parameter: Argument) {
        const PROMISES: [&str; 5] =
            ["noundef", "dereferenceable", "dereferenceable_or_null", "writable", "initializes"];
        const CONVENTIONS: [&str; 6] = ["byval", "byref", "sret", "inalloca", "preallocated", "swifterror"];
        let (function, index) = (parameter.function(), parameter.index());
        if parameter.space().is_none() || !is_private(self.context, function.global()) {
            return;
        }
        let is_ordinary = |call: &Call| !CONVENTIONS.iter().any(|name| call.has(Slot::Parameter(index), name));
        for call in function.uses_as_calls().unwrap_or_default().into_iter().filter(is_ordinary) {
            if self.may_edit("operand", call.inst()) {
                for name in PROMISES {
                    parameter.attributes().remove(name);
                    call.attributes(Slot::Parameter(index)).remove(name);
                }
                self.released.push(call.operand(index));
                call.set_operand(index, parameter.ty().poison());
                self.edited.insert(call.function());
            }
        }
    }

    /// Removes an object that has lost its last access, with its markers and pointers. A variable is only returned.
    fn remove_object(&mut self, known: &Known) -> Option<Variable> {
        let (object, accesses) = (&known.object, &known.accesses);
        if object.kind == ObjectKind::CopiedArgument
            || accesses.list.is_empty()
            || !accesses.list.iter().all(|it| it.inst.is_erased())
        {
            return None;
        }
        // Pointers that go round a loop keep each other alive, so they go together or not at all.
        let pointers = accesses.pointers.iter().filter_map(|(pointer, _)| pointer.as_inst());
        let parts: OrderedSet<Inst> =
            pointers.chain(accesses.markers.iter().copied()).filter(|part| !part.is_erased()).collect();
        let is_idle = |part: &Inst| {
            // The `free` or lifetime marker of a merged pointer may be another object's.
            let marked = || part.as_call()?.arguments().next_back();
            let is_own = |pointer| Linear::constant(pointer, self.context.module.layout()).base == object.address;
            let is_marker = part.space().is_none() && marked().is_some_and(is_own);
            let is_arithmetic = part.as_call().is_none() && !part.may_read_memory();
            self.editable.contains(&part.function())
                && (is_marker || is_arithmetic || part.value() == object.address)
                && part.uses().iter().all(|at| at.inst().is_some_and(|user| parts.contains(&user)))
        };
        if let Some(&first) = parts.first() {
            if !parts.iter().all(is_idle) || !self.context.permits("object", first) {
                return None;
            }
            self.context.applied("DeadObject", first, || format!("{} removed", label(object)));
            parts.into_iter().for_each(|part| self.erase(part));
        }
        object.address.as_variable().filter(|variable| variable.is_local() && !variable.shares_comdat())
    }
}
