//! `spacefold-note-loads` and `spacefold-hold-loads`: a load that a removed write may have held in its place stays there.
//!
//! ```text
//! %old = load float, ptr %in                %old = load float, ptr %in
//! store float 1.0, ptr %table        =>     call void asm sideeffect "", "~{memory}"()
//! br i1 %c, label %write, label %use        br i1 %c, label %write, label %use
//! ```
//!
//! Programs launch `restrict` kernels in place. The back end sinks a load past a write that `restrict` sets apart from it,
//! until it meets something that needs its value and cannot move, or any write that ends a block. Our folds remove such
//! writes. So the first pass counts a function's writes before them, and the second holds its loads if one has gone.
//!
//! # Why it is sound
//!
//! The assembly is empty, and a pin returns its operand.

use super::fences::CLOBBER;
use crate::analysis::{Linear, SinkCheck, addresses, is_movable_read, may_change_input, roots};
use crate::gpu::{self, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode, Slot, Value};
use crate::rewrite::{Purpose, hide_operand};
use crate::{OrderedSet, Set, reach};

/// On a function, the counts of its writes.
const NOTED: &str = "spacefold-writes";
/// On a read-only load whose value no call and no write to the stack needs. No other write holds such a load.
const FREE: &str = "spacefold.free";

pub fn note_all(context: &Context) {
    let has_stack = |function: &Function| {
        function.arguments().any(|it| is_on_the_stack(it.value()))
            || function.entry().instructions().any(|it| it.is(Opcode::Alloca))
    };
    context.editable().filter(has_stack).for_each(|function| _ = note_once(context, function));
}

/// Says whether it has noted the function now, so that the caller must [`hold_if_writes_went`].
pub fn note_once(context: &Context, function: Function) -> bool {
    let is_new = gpu::of(context.module).exists() && !function.has(NOTED) && promised_reads(function).next().is_some();
    if is_new {
        mark_free(&Target::of(context, function));
        function.attributes(Slot::Function).set_text(NOTED, &count_writes(function));
    }
    is_new
}

pub fn hold_all(context: &Context) {
    context.module.definitions().for_each(|function| hold_if_writes_went(context, function));
}

/// No step of a bisection may refuse this: the folded code would be wrong without it.
pub fn hold_if_writes_went(context: &Context, function: Function) {
    let Some(before) = function.attributes(Slot::Function).text(NOTED) else { return };
    let is_changed = before != count_writes(function);
    function.attributes(Slot::Function).remove(NOTED);
    if is_changed {
        hold(context, function);
    } else {
        end_marks(function);
    }
}

fn is_on_the_stack(root: Value) -> bool {
    root.is(Opcode::Alloca) || root.as_argument().is_some_and(|it| it.attributes().has("byval"))
}

/// Whether it writes the stack, if it is an access that writes.
fn writes_the_stack(inst: Inst) -> Option<bool> {
    let address = addresses(inst).into_iter().find(|it| it.operation.writes)?;
    Some(is_on_the_stack(Linear::indexed(inst.operand(address.index), inst.function().module().layout()).base))
}

fn count_writes(function: Function) -> String {
    let writes = Vec::from_iter(function.instructions().filter_map(writes_the_stack));
    format!("{},{}", writes.len(), writes.iter().filter(|&&it| it).count())
}

/// The reads that LLVM may have been told that some write does not change.
fn promised_reads(function: Function) -> impl Iterator<Item = Inst> {
    let has_restricted = function.arguments().any(|it| it.value().is_restricted());
    let is_promised = move |read: Inst| {
        has_restricted || read.has_alias_scope() || ["noalias", "invariant.load"].iter().any(|it| read.has_metadata(it))
    };
    function.instructions().filter(move |&it| is_movable_read(it) && is_promised(it))
}

fn has_only_roots(read: Inst, target: &Target, is_so: impl Fn(Value) -> bool) -> bool {
    read.is(Opcode::Load) && roots(read.operand(0), target).is_some_and(|roots| roots.into_iter().all(is_so))
}

fn is_read_only(read: Inst, target: &Target) -> bool {
    let reads_input = || target.is_in_kernel() && has_only_roots(read, target, Value::is_restricted_input);
    target.features.has_read_only_loads && (read.has_metadata("invariant.load") || reads_input())
}

/// Marks the loads that [`hold`] may leave alone, whatever happens to the stack.
pub fn mark_free(target: &Target) {
    let function = target.analyses.function();
    let reads = Vec::from_iter(promised_reads(function).filter(|&it| is_read_only(it, target)));
    if reads.is_empty() {
        return;
    }
    let may_go = |&inst: &Inst| {
        writes_the_stack(inst) == Some(true) || inst.as_call().is_some_and(|call| call.intrinsic().is_none())
    };
    let needed: Set<Inst> =
        reach(function.instructions().filter(may_go), |it| it.operands().filter_map(Value::as_inst)).collect();
    reads.into_iter().filter(|it| !needed.contains(it)).for_each(|read| read.add_empty_metadata(FREE));
}

fn end_marks(function: Function) {
    function.instructions().filter(|&it| is_movable_read(it)).for_each(|read| read.remove_metadata(FREE));
}

/// Keeps in its block each read that could sink past a change of what it reads. This ends the marks.
pub fn hold(context: &Context, function: Function) {
    hold_unless(context, function, SinkCheck::default(), |read| read.has_metadata(FREE));
}

/// The same where the back end may now split a stack object. A copy from read-only input has been hidden if it must be.
pub fn hold_without_the_stack(context: &Context, function: Function) {
    let target = Target::of(context, function);
    hold_unless(context, function, SinkCheck::ignoring_the_stack(), |read| is_read_only(read, &target));
}

fn hold_unless(context: &Context, function: Function, mut check: SinkCheck, is_free: impl Fn(Inst) -> bool) {
    let target = Target::of(context, function);
    let is_apart = |root: Value| {
        is_on_the_stack(root) || matches!(target.gpu.memory_of(root), Some(Memory::Shared | Memory::Constant))
    };
    let may_sink = |&read: &Inst| {
        !is_free(read)
            && read.block().successors().next().is_some()
            && !has_only_roots(read, &target, is_apart)
            && check.may_leave_its_block(read, |it| may_change_input(it, &target)) != Some(false)
    };
    let loose = Vec::from_iter(promised_reads(function).filter(may_sink));
    end_marks(function);
    for &load in loose.iter().filter(|it| it.is(Opcode::Load)) {
        load.remove_metadata("invariant.load");
        if !has_only_roots(load, &target, |root| !root.is_restricted()) {
            hide_operand(load.slot(0), Purpose::Pin);
        }
    }
    for block in OrderedSet::from_iter(loose.iter().map(|it| it.block())) {
        // IR passes sink loads too, so they must also take it for a write.
        let guard = Builder::before(block.terminator()).fixed_asm(None, "", CLOBBER, &[]);
        guard.as_call().expect("assembly").attributes(Slot::Function).remove("memory");
    }
    if let Some(&first) = loose.first() {
        context.applied("HeldLoad", first, || "no load may sink that a removed write may have held".into());
        context.changed(function, Change::Instructions);
    }
}
