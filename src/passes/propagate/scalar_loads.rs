//! Keeps AMDGPU from making a scalar load of one that narrowing has made global or uniform.
//!
//! ```text
//! %v = load i32, ptr addrspace(1) %p    =>    %zero = call i32 asm "", "=v,0"(i32 0)
//!                                             %0 = getelementptr i8, ptr addrspace(1) %p, i32 %zero
//!                                             %v = load i32, ptr addrspace(1) %0
//! ```
//!
//! The back end reads a global address that is the same in all lanes through the scalar cache, unless a store lies on
//! a path to the load. No fence or barrier refreshes that cache, and it ignores an address's low two bits. A flat load
//! is never scalar, and its result is never taken to be uniform. So a load that has become fit for that cache, and may
//! follow a synchronisation or visibly be misaligned, gets an offset of zero in a vector register. A vector load from a
//! uniform address needs such a register anyway.
//!
//! Only a kernel's loads become scalar. A helper with such a load is therefore kept from being inlined into one.

use crate::analysis::address::addresses;
use crate::analysis::derivation::Derivation;
use crate::analysis::index::{gep_offsets, index_values};
use crate::analysis::synchronisation::after_synchronising;
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, InlineAsm, Inst, Opcode, Slot, Use, Value};
use crate::target::{Gpu, Memory, Target};
use crate::{OrderedSet, Set};

pub struct ScalarLoads<'a> {
    context: &'a Context<'a>,
    gpu: Gpu,
    /// The helpers that may be entered after a synchronisation.
    entered_late: Set<Function>,
}

impl<'a> ScalarLoads<'a> {
    /// Make this once every call goes to its final callee.
    pub fn of(context: &'a Context, gpu: Gpu) -> Self {
        let mut late = OrderedSet::default();
        for function in context.module.definitions().filter(|_| gpu.has_scalar_loads()) {
            if !gpu.is_kernel(function) && !(function.is_local() && function.uses_as_calls().is_some()) {
                late.insert(function);
            }
            if function.calls().any(|call| call.intrinsic().is_none()) {
                let after = after_synchronising(function);
                late.extend(
                    function.calls().filter(|call| after.contains(&call.inst())).filter_map(|call| call.callee()),
                );
            }
        }
        let mut next = 0;
        while let Some(&function) = late.get_index(next) {
            next += 1;
            late.extend(function.calls().filter_map(|call| call.callee()));
        }
        Self { context, gpu, entered_late: late.into_iter().collect() }
    }

    /// Runs `narrow`, which edits the function but keeps its loads, and guards those that need it afterwards.
    pub fn guard<T>(&self, function: Function, narrow: impl FnOnce() -> T) -> T {
        if !self.gpu.has_scalar_loads() {
            return narrow();
        }
        let (context, target) = (self.context, Target::of(self.context, function));
        let is_kernel = self.gpu.is_entry_point(function);
        let must_be_inlined = function.has("alwaysinline");
        // A helper's parameters may prove uniform once it is inlined.
        let may_be_uniform = |address: Value| !is_kernel || target.analyses.is_uniform(address);
        let candidates = || {
            let global = reads(function).filter(|at| {
                at.get().space().and_then(|it| target.memory(it)).is_some_and(|it| self.gpu.is_part_of_global(it))
            });
            global.filter(|at| may_be_uniform(at.get()))
        };
        let before: Set<Use> = candidates().collect();
        let result = narrow();
        let new: Vec<Use> = candidates().filter(|at| !before.contains(at)).collect();
        if new.is_empty() {
            return result;
        }

        let after = after_synchronising(function);
        let is_constant = |at: &Use| at.get().space().and_then(|it| target.memory(it)) == Some(Memory::Constant);
        let is_late =
            |at: &Use| self.entered_late.contains(&function) || at.inst().is_some_and(|it| after.contains(&it));
        let at_risk = new.into_iter().filter(|at| (is_late(at) && !is_constant(at)) || may_be_misaligned(*at, &target));
        let at_risk: Vec<Use> = at_risk.collect();
        // In a helper too, a uniform load of constant memory is scalar.
        let needs_offset =
            |at: &&Use| is_kernel || must_be_inlined || (is_constant(at) && target.analyses.is_uniform(at.get()));
        let guarded: Vec<Use> = at_risk.iter().filter(needs_offset).copied().collect();
        if guarded.len() < at_risk.len() {
            function.attributes(Slot::Function).add("noinline");
        }
        // No step of a bisection may refuse this: the narrowed code would be wrong without it.
        guarded.into_iter().for_each(|at| add_vector_offset(context, at));
        context.changed(function, Change::Instructions);
        result
    }
}

/// The addresses of plain reads. The back end makes loads of a long `memcpy` before it looks for scalar ones.
fn reads(function: Function) -> impl Iterator<Item = Use> {
    let of = |inst: Inst| {
        let plain = addresses(inst)
            .into_iter()
            .filter(|it| !(it.operation.writes || it.operation.atomic || it.operation.volatile));
        plain.map(move |address| inst.slot(address.index))
    };
    function.instructions().flat_map(of).filter(|at| !at.get().ty().is_vector())
}

/// Whether a read claims to be aligned to a word, and its address is computed by a step that need not be.
fn may_be_misaligned(read: Use, target: &Target) -> bool {
    const WORD: u64 = 4;
    const MOST_STEPS: usize = 32;
    let claimed = match read.user.as_call() {
        Some(call) => call.attributes(Slot::Parameter(read.index)).number("align"),
        None => read.inst().map(Inst::alignment),
    };
    if claimed < Some(WORD) {
        return false;
    }
    let mut web: OrderedSet<Value> = [read.get()].into_iter().collect();
    for next in 0..MOST_STEPS {
        let Some(&pointer) = web.get_index(next) else { return false };
        let is_word_step = || {
            let terms = target.layout.gep_terms(pointer);
            let has_whole_terms = terms.is_some_and(|terms| {
                terms.scaled.iter().map(|term| term.1).chain([terms.constant]).all(|bytes| bytes % WORD as i64 == 0)
            });
            has_whole_terms
                || gep_offsets(pointer, target.layout, 1, |index| index_values(index, target.analyses))
                    .are_multiples_of(WORD)
        };
        match Derivation::of(pointer, target) {
            Derivation::Offset if !is_word_step() => return true,
            // An address that is computed as an integer shows no steps.
            Derivation::Root if pointer.is(Opcode::IntToPtr) && pointer.operand(0).operand_count() > 1 => return true,
            Derivation::Cast(source) => _ = web.insert(source),
            derivation => web.extend(derivation.operands().map(|index| pointer.operand(index))),
        }
    }
    true
}

fn add_vector_offset(context: &Context, at: Use) {
    let read = at.inst().expect("an instruction");
    let (builder, word) = (Builder::before(read), context.module.int_type(32));
    let asm = InlineAsm { text: String::new(), constraints: "=v,0".into(), has_side_effects: false };
    let zero = builder.inline_asm(word, &asm, &[word.zero()]);
    zero.attributes(Slot::Function).set_number("memory", 0);
    ["nounwind", "willreturn"].into_iter().for_each(|name| zero.attributes(Slot::Function).add(name));
    let offset = builder.cast(Opcode::ZExt, zero.value(), context.module.int_type(64));
    read.set_operand(at.index, builder.offset(at.get(), offset, false));
    context.applied("KeptVectorLoad", read, || "load is kept out of the scalar cache".into());
}
