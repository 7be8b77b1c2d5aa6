//! `spacefold-note-loads` and `spacefold-hold-loads`: a load that a removed write held in its place stays there.
//!
//! ```text
//! %old = load float, ptr %in                %old = load float, ptr %in
//! store float 1.0, ptr %table        =>     call void asm sideeffect "", "~{memory}"()
//! br i1 %c, label %write, label %use        br i1 %c, label %write, label %use
//! ```
//!
//! Programs launch `restrict` kernels in place. The back end sinks a load past a write that `restrict` sets apart from it,
//! unless something that cannot move needs its value first, or any write follows it in its block. Our folds remove such
//! writes. So the first pass notes what holds each load before them, and the second stands in for what has gone.
//!
//! # Why it is sound
//!
//! The assembly is empty, and a pin returns its operand.

use super::fences::{CLOBBER, is_guard};
use crate::analysis::{SinkCheck, addresses, is_movable_read, may_be_cut, may_change_input, roots};
use crate::gpu::{self, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Function, Inst, Opcode, Slot, Value};
use crate::rewrite::{Purpose, hide_operand};
use crate::{OrderedSet, Set};

/// On a function whose loads have been noted. One that lacks both marks was held by a user, or has lost its mark.
const NOTED: &str = "spacefold-noted";
/// On a load that could sink already.
const FREE: &str = "spacefold.free";
/// On one that only the writes after it in its block hold.
const FOLLOWED: &str = "spacefold.followed";

pub fn note_all(context: &Context) {
    let has_stack = |function: &Function| {
        function.arguments().any(|it| it.attributes().has("byval"))
            || function.entry().instructions().any(|it| it.is(Opcode::Alloca))
    };
    let functions = context.editable().filter(has_stack);
    functions.for_each(|function| _ = note_once(context, function));
}

/// Says whether it has noted the function's loads now, so that the caller must [`hold_loose`] them.
pub fn note_once(context: &Context, function: Function) -> bool {
    let is_new = gpu::of(context.module).exists() && !function.has(NOTED) && promised_reads(function).next().is_some();
    if is_new {
        // The same question as is asked afterwards, so that a function which no fold changes stays as it is.
        let (target, mut check) = (Target::of(context, function), SinkCheck::default());
        note(&target, |read| may_sink(&mut check, read, &target) != Some(false));
        function.attributes(Slot::Function).add(NOTED);
    }
    is_new
}

pub fn hold_all(context: &Context) {
    context.module.definitions().for_each(|function| hold_loose(context, function));
}

/// No step of a bisection may refuse this: the folded code would be wrong without it.
pub fn hold_loose(context: &Context, function: Function) {
    if !function.attributes(Slot::Function).remove(NOTED) {
        return;
    }
    let target = Target::of(context, function);
    let Loose { unused, unfollowed } = Loose::find(&target);
    for &load in unused.iter().filter(|it| it.is(Opcode::Load)) {
        load.remove_metadata("invariant.load");
        if roots(load.operand(0), &target).is_none_or(|roots| roots.iter().any(|it| it.is_restricted())) {
            hide_operand(load.slot(0), Purpose::Pin);
        }
    }
    let loose = [unused, unfollowed].concat();
    if let Some(&first) = loose.first() {
        context.applied("HeldLoad", first, || "no load may sink that a removed write had held".into());
    }
    hold(context, &loose);
}

/// The reads that LLVM may have been told that some write does not change.
fn promised_reads(function: Function) -> impl Iterator<Item = Inst> {
    let has_restricted = function.arguments().any(|it| it.value().is_restricted());
    let is_promised = move |read: Inst| {
        has_restricted || read.has_alias_scope() || ["noalias", "invariant.load"].iter().any(|it| read.has_metadata(it))
    };
    function.instructions().filter(move |&it| is_movable_read(it) && is_promised(it))
}

/// Whether no user keeps the read from sinking past a change of what it reads.
fn may_sink(check: &mut SinkCheck, read: Inst, target: &Target) -> Option<bool> {
    let is_apart = |root: &Value| {
        root.is(Opcode::Alloca)
            || root.as_argument().is_some_and(|it| it.attributes().has("byval"))
            || matches!(target.gpu.memory_of(*root), Some(Memory::Shared | Memory::Constant))
    };
    match read.is(Opcode::Load) && roots(read.operand(0), target).is_some_and(|it| it.iter().all(is_apart)) {
        true => Some(false),
        false => check.may_leave_its_block(read, |it| may_change_input(it, target)),
    }
}

/// The reads that a write follows in their block.
fn followed(function: Function) -> Set<Inst> {
    let is_write = |inst: Inst| addresses(inst).iter().any(|it| it.operation.writes) || is_guard(inst);
    let backwards = |block: Block| std::iter::successors(Some(block.terminator()), |it| it.previous());
    let followed = function.blocks().flat_map(|block| backwards(block).skip_while(|&it| !is_write(it)));
    followed.filter(|&it| is_movable_read(it)).collect()
}

/// Marks only the reads that surely no user holds. Of one that the back end may cut, a user may hold a part.
pub fn note_cautiously(target: &Target) {
    let mut check = SinkCheck::ignoring_lanes();
    note(target, |read| !may_be_cut(read) && may_sink(&mut check, read, target) == Some(true));
}

fn note(target: &Target, mut is_free: impl FnMut(Inst) -> bool) {
    let function = target.analyses.function();
    // No write holds a read-only load.
    let is_read_only = |read: Inst| {
        let is_input = |roots: Vec<Value>| target.is_in_kernel() && roots.iter().all(|it| it.is_restricted_input());
        target.features.has_read_only_loads
            && read.is(Opcode::Load)
            && (read.has_metadata("invariant.load") || roots(read.operand(0), target).is_some_and(is_input))
    };
    let followed = followed(function);
    for read in promised_reads(function).filter(|&it| is_free(it)) {
        read.add_empty_metadata(if followed.contains(&read) && !is_read_only(read) { FOLLOWED } else { FREE });
    }
}

/// The reads that have lost what held them.
pub struct Loose {
    /// That was a user.
    pub unused: Vec<Inst>,
    pub unfollowed: Vec<Inst>,
}

impl Loose {
    /// This ends the marks.
    pub fn find(target: &Target) -> Self {
        let (function, mut check) = (target.analyses.function(), SinkCheck::default());
        let followed = followed(function);
        let is_settled = |it: &Inst| it.has_metadata(FREE) || (it.has_metadata(FOLLOWED) && followed.contains(it));
        let loose =
            promised_reads(function).filter(|it| !is_settled(it) && may_sink(&mut check, *it, target) != Some(false));
        let (unfollowed, unused) = loose.partition(|it| it.has_metadata(FOLLOWED));
        for read in function.instructions().filter(|&it| is_movable_read(it)) {
            [FREE, FOLLOWED].into_iter().for_each(|mark| read.remove_metadata(mark));
        }
        Self { unused, unfollowed }
    }
}

/// Keeps the reads in their blocks.
pub fn hold(context: &Context, reads: &[Inst]) {
    let Some(&first) = reads.first() else { return };
    for block in OrderedSet::from_iter(reads.iter().map(|it| it.block()).filter(|it| it.successors().next().is_some()))
    {
        // IR passes sink loads too, so they must also take it for a write.
        let guard = Builder::before(block.terminator()).fixed_asm(None, "", CLOBBER, &[]);
        guard.as_call().expect("assembly").attributes(Slot::Function).remove("memory");
    }
    context.changed(first.function(), Change::Instructions);
}
