//! `spacefold-read-only`: lets callees read a kernel's `const restrict` input through the read-only cache, and loads each
//! pointer in that input only once.
//!
//! ```text
//! define internal float @at(ptr addrspace(1) %in)
//!   %v = load float, ptr addrspace(1) %in    =>    %v = load float, ptr addrspace(1) %in, !invariant.load !{}
//! ```
//!
//! # Why it is sound
//!
//! The back end already takes the kernel's own loads of such an argument never to change, so that two of them are one.
//! Programs [break that promise](Exposure), so a callee's load becomes read-only only if no write and no
//! synchronisation can come before it in the launch's thread, or before its value is needed. A callee that writes must
//! also have `restrict` on that parameter. No pointer is reused in a kernel that may wait for its input.

use crate::analysis::{CallGraph, Exposure, Linear, is_private, may_change_input, roots, synchronises};
use crate::cost::{Bid, Model, Rewrite, Stance, words_of};
use crate::gpu::{self, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Argument, Function, Inst, Opcode, Value};
use crate::rewrite::seal;
use crate::{Map, OrderedMap, Set};

/// So many loads of one pointer are tried as the one that comes first.
const MOST_CANDIDATES: usize = 16;
/// The back end moves up no more than so many words of loads.
const MOST_HOISTED: u64 = 8;

pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    let is_input = |it: &Argument| it.value().is_restricted_input() && !gpu.is_in_parameter_memory(*it);
    let kernels = context.editable().filter(|&it| gpu.features().has_read_only_loads && gpu.is_kernel(it));
    let kernels: Vec<Function> = kernels.filter(|&it| Stance::of(it, Rewrite::Loads) != Stance::Hold).collect();
    let mut inputs: Set<Value> =
        kernels.iter().flat_map(|it| it.arguments()).filter(is_input).map(Value::from).collect();
    if inputs.is_empty() {
        return;
    }
    let mut model = Model::new(context);
    for &kernel in kernels.iter().filter(|it| it.arguments().any(|it| is_input(&it))) {
        reuse_pointers(context, kernel, &inputs, &mut model);
    }
    let is_helper = |it: &Function| !gpu.is_kernel(*it) && is_private(context, it.global()) && context.may_change(*it);
    let mut exposures = Map::default();
    for helper in CallGraph::of(context.module).callees_first().into_iter().rev().filter(is_helper) {
        let Some(calls) = helper.direct_calls().filter(|calls| !calls.is_empty()) else { continue };
        for parameter in helper.arguments().filter(|it| it.space().is_some() && !it.attributes().has("byval")) {
            let is_input = calls.iter().all(|call| {
                let (target, exposure) = exposures.entry(call.function()).or_insert_with(|| {
                    let target = Target::of(context, call.function());
                    (target, Exposure::of(target))
                });
                is_in(seal::unsealed(call.operand(parameter.index())), &inputs, target)
                    && !exposure.follows_a_change(call.inst())
                    && !(call.is_used() && exposure.precedes_a_change(call.inst()))
            });
            inputs.extend(is_input.then_some(parameter.value()));
        }
        if helper.arguments().any(|it| inputs.contains(&it.value())) {
            mark_loads(context, helper, &mut inputs, &mut model);
        }
    }
}

fn is_in(pointer: Value, inputs: &Set<Value>, target: &Target) -> bool {
    roots(pointer, target).is_some_and(|roots| !roots.is_empty() && roots.iter().all(|root| inputs.contains(root)))
}

fn is_plain_load(inst: &Inst) -> bool {
    inst.is(Opcode::Load) && inst.is_simple()
}

fn mark_loads(context: &Context, helper: Function, inputs: &mut Set<Value>, model: &mut Model) {
    let target = Target::of(context, helper);
    let writes = helper.instructions().any(|inst| may_change_input(inst, &target));
    helper
        .arguments()
        .filter(|it| writes && !it.attributes().has("noalias"))
        .for_each(|it| _ = inputs.remove(&it.value()));
    let exposure = Exposure::of(target);
    let is_ready = |load: &Inst| {
        target.gpu.memory_of(load.operand(0)) == Some(Memory::Global)
            && !load.has_metadata("invariant.load")
            && is_in(load.operand(0), inputs, &target)
            && !exposure.follows_a_change(*load)
            && !exposure.precedes_a_change(*load)
    };
    let loads: Vec<Inst> = helper.instructions().filter(is_plain_load).filter(is_ready).collect();
    let hoisted = if writes { loads.iter().map(|load| words_of(load.value(), target.layout)).sum() } else { 0 };
    let price =
        model.afford(helper, Bid { rewrite: Rewrite::Loads, extra: hoisted.min(MOST_HOISTED), sheds_stack: false });
    for load in loads {
        if let Err(price) = price {
            context.missed("Registers", load, || format!("load is not made read-only: {price}"));
        } else if context.permits("ReadOnlyLoad", load) {
            load.add_empty_metadata("invariant.load");
            context.applied("ReadOnlyLoad", load, || "every caller passes input that the kernel never writes".into());
            context.changed(helper, Change::Instructions);
        }
    }
}

fn reuse_pointers(context: &Context, kernel: Function, inputs: &Set<Value>, model: &mut Model) {
    let (layout, analyses) = (context.module.layout(), context.analyses(kernel));
    let mut firsts: Map<_, Vec<Inst>> = Map::default();
    let mut repeats: OrderedMap<Inst, Vec<Inst>> = OrderedMap::default();
    let code = kernel.reachable().0.into_iter().flat_map(|block| block.instructions());
    for load in code.filter(|it| is_plain_load(it) && it.space().is_some()) {
        let place = Linear::constant(load.operand(0), layout);
        let known = firsts.entry((place.base, place.offset, load.ty())).or_default();
        match known.iter().find(|&&first| analyses.dominates(first, load)) {
            Some(&first) => repeats.entry(first).or_default().push(load),
            None if inputs.contains(&place.base) && known.len() < MOST_CANDIDATES => known.push(load),
            None => {}
        }
    }
    let may_wait = |inst: Inst| synchronises(inst) && !inst.is(Opcode::AtomicRMW);
    if repeats.is_empty() || kernel.instructions().any(may_wait) {
        return;
    }
    let mut extra = 0;
    for (first, loads) in repeats {
        let bid = Bid { rewrite: Rewrite::Loads, extra: extra + words_of(first.value(), layout), sheds_stack: false };
        if let Err(price) = model.afford(kernel, bid) {
            context.missed("Registers", loads[0], || format!("pointer is loaded again: {price}"));
            continue;
        }
        extra = bid.extra;
        for load in loads.into_iter().filter(|&load| context.permits("ReusedPointer", load)) {
            context.applied("ReusedPointer", load, || {
                "pointer in input that the kernel never writes is loaded once".into()
            });
            load.replace_with(first.value());
            context.changed(kernel, Change::Instructions);
        }
    }
}
