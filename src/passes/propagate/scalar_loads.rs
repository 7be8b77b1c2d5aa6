//! Keeps narrowing from leading to [a scalar load that would be wrong](crate::analysis::scalar_risk).
//!
//! ```text
//! %v = load i32, ptr addrspace(1) %p    =>    %zero = call i32 asm "", "=v,0"(i32 0)
//!                                             %0 = getelementptr i8, ptr addrspace(1) %p, i32 %zero
//!                                             %v = load i32, ptr addrspace(1) %0
//! ```
//!
//! A read can become fit for the scalar cache in three ways: it becomes global, its address becomes uniform, or a
//! generic write before it turns out to be to other memory. Only a kernel's global loads become scalar, so a helper
//! with such a read is kept from being inlined into one.

use crate::analysis::scalar_risk::{Uniformities, Uniformity, is_at_risk, reads};
use crate::analysis::{CallGraph, Linear, addresses, after, after_synchronising};
use crate::gpu::{GpuRef, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Slot, Space, Use};
use crate::rewrite::{Purpose, hide_operand, keep_vector_load};
use crate::{Map, OrderedMap, OrderedSet, Set};

/// Runs `narrow`, which keeps the module's instructions and copies no function, and guards the reads that then need it.
pub fn guard(context: &Context, gpu: GpuRef, narrow: impl FnOnce()) {
    if !gpu.features().has_scalar_loads {
        return narrow();
    }
    let mut before = Before { context, gpu, fit: Map::default(), generic_writes: Set::default() };
    context.editable().for_each(|function| before.note(function));
    narrow();
    let entered_late = entered_late(context, gpu);
    context.editable().for_each(|function| before.guard(function, entered_late.contains_key(&function)));
}

/// The module as it was.
struct Before<'a> {
    context: &'a Context<'a>,
    gpu: GpuRef,
    /// The reads that were global and may have been uniform.
    fit: Map<Use, Uniformity>,
    /// The generic pointers through which an access or a callee may have written.
    generic_writes: Set<Use>,
}

impl Before<'_> {
    fn note(&mut self, function: Function) {
        // A generic access may be all that keeps an address from being uniform, or an object in memory.
        let is_generic =
            |inst: Inst| addresses(inst).iter().any(|it| inst.operand(it.index).space() == Some(Space::GENERIC));
        let least = if function.instructions().any(is_generic) { Uniformity::Yes } else { Uniformity::InRegisters };
        self.fit.extend(self.fit_reads(function, least));
        for inst in function.instructions().filter(|inst| inst.may_write_memory()) {
            self.generic_writes.extend(writes(inst).filter(|at| at.get().space() == Some(Space::GENERIC)));
        }
    }

    fn fit_reads(&self, function: Function, least: Uniformity) -> Vec<(Use, Uniformity)> {
        let is_global = |at: &Use| at.get().space().is_some_and(|space| self.gpu.is_global(space));
        // A helper's parameters may prove uniform once it is inlined.
        let (known, is_kernel) =
            (Uniformities::of(Target::of(self.context, function)), self.gpu.is_entry_point(function));
        let with_uniformity = |at: Use| (at, if is_kernel { known.of_value(at.get()) } else { Uniformity::Yes });
        reads(function).filter(is_global).map(with_uniformity).filter(|it| it.1 >= least).collect()
    }

    fn guard(&self, function: Function, is_entered_late: bool) {
        let (context, target) = (self.context, Target::of(self.context, function));
        let has_moved = |at: Use| self.generic_writes.contains(&at) && at.get().space() != Some(Space::GENERIC);
        let freed = after(function, |inst| inst.may_write_memory() && writes(inst).any(has_moved));
        let is_new = |(at, now): &(Use, Uniformity)| {
            self.fit.get(at) < Some(now) || at.inst().is_some_and(|read| freed.contains(&read))
        };
        let mut at_risk =
            Vec::from_iter(self.fit_reads(function, Uniformity::InRegisters).into_iter().filter(is_new).map(|it| it.0));
        if at_risk.is_empty() {
            return;
        }
        let late = after_synchronising(function);
        at_risk
            .retain(|&at| is_at_risk(at, is_entered_late || at.inst().is_some_and(|it| late.contains(&it)), &target));

        // In a helper too, a uniform load of constant memory is scalar.
        let needs_offset = |at: &Use| {
            let is_constant = target.gpu.memory_of(at.get()) == Some(Memory::Constant);
            self.gpu.is_entry_point(function)
                || function.has("alwaysinline")
                || (is_constant && target.analyses.is_uniform(at.get()))
        };
        let (guarded, others): (Vec<Use>, Vec<Use>) = at_risk.iter().copied().partition(needs_offset);
        // No step of a bisection may refuse this: the narrowed code would be wrong without it.
        guarded.into_iter().for_each(|at| keep_vector_load(context, at, &target));
        if !others.is_empty() {
            function.attributes(Slot::Function).add("noinline");
        }
        // Argument promotion would move such a read to the caller, unless the parameter has an opaque use.
        let mut pinned = Set::default();
        for at in others {
            if Linear::constant(at.get(), target.layout).base.as_argument().is_some_and(|it| pinned.insert(it)) {
                hide_operand(at, Purpose::Pin);
            }
        }
        if !at_risk.is_empty() {
            context.changed(function, Change::Instructions);
        }
    }
}

/// The operands through which an instruction may write.
fn writes(inst: Inst) -> impl Iterator<Item = Use> {
    let passed = inst.as_call().filter(|call| call.intrinsic().is_none()).map_or(0, |call| call.argument_count());
    let written = addresses(inst).into_iter().filter(|address| address.operation.writes).map(|address| address.index);
    written.chain(0..passed).map(move |index| inst.slot(index))
}

/// The helpers that may be entered after a synchronisation.
fn entered_late(context: &Context, gpu: GpuRef) -> OrderedMap<Function, Function> {
    let mut late = OrderedSet::default();
    for function in context.module.definitions() {
        let has_known_callers = function.is_local() && function.uses_as_calls().is_some();
        if !gpu.is_kernel(function) && !has_known_callers {
            late.insert(function);
        }
        if function.calls().any(|call| call.intrinsic().is_none()) {
            let after = after_synchronising(function);
            late.extend(function.calls().filter(|call| after.contains(&call.inst())).filter_map(|call| call.callee()));
        }
    }
    CallGraph::of(context.module).reached_from(late, &|_| true)
}
