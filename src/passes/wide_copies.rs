//! `spacefold-wide-copies`: copies and fills by the widest access that their alignment allows, where the back end would
//! go byte by byte or in halves.
//!
//! ```text
//! call void @llvm.memcpy(ptr align 8 %to, ptr align 8 %from, i64 192)    =>    a loop of 24 loads and stores of i64
//! ```
//!
//! # Why it is sound
//!
//! The accesses touch the call's bytes and no others, and [respect overlap](crate::rewrite::transfer). None claims more
//! alignment than the call did, or than [its address shows](crate::analysis::visible_alignment). No program can count
//! on a stack object being misaligned. A source that [may have changed](Exposure) is hidden, so its loads are ordinary.

use crate::analysis::{Exposure, Linear, addresses, visible_alignment};
use crate::cost::{Bid, Model, Rewrite, Stance};
use crate::gpu::{self, Intrinsic, Target, WIDEST};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode, Slot, Value, aligned_at};
use crate::rewrite::memmove::could_be_lost;
use crate::rewrite::transfer::{Transfer, pieces, word};

/// A longer value is moved by a loop where that is right, and otherwise in at most so many pieces.
const MOST_BYTES_HELD: u64 = 128;
const MOST_PIECES: u64 = 4096;

pub fn run(context: &Context) {
    if !gpu::of(context.module).features().copies_bytewise {
        return;
    }
    let mut model = Model::new(context);
    for function in context.editable() {
        let is_copy = |inst: &Inst| match inst.opcode() {
            Opcode::Store => inst.operand(0).is(Opcode::Load),
            _ => Intrinsic::of(*inst).is_some_and(Intrinsic::has_length),
        };
        let copies: Vec<Inst> = function.instructions().filter(is_copy).collect();
        if !copies.is_empty() {
            widen(context, function, copies, &mut model);
        }
    }
}

fn widen(context: &Context, function: Function, copies: Vec<Inst>, model: &mut Model) {
    let target = Target::of(context, function);
    let calls = copies
        .into_iter()
        .filter_map(|it| if it.is(Opcode::Store) { split_value(context, it, &target) } else { Some(it) });
    let (calls, exposure) = (Vec::from_iter(calls), Exposure::of(target));
    let is_held = Stance::of(function, Rewrite::Loads) == Stance::Hold;
    let mut plan = Vec::new();
    for call in calls {
        align_objects(context, call, &target);
        let Some(transfer) = Transfer::of(call, &target, |_| false) else { continue };
        let is_bytewise = could_be_lost(call, &target) || transfer.length.is_none_or(|it| it >= MOST_BYTES_HELD);
        // The back end makes a short one of words of up to 8 bytes.
        let is_halved = transfer.width == WIDEST && !transfer.is_fill() && transfer.length >= Some(WIDEST);
        if transfer.width == 1 || !(is_bytewise || (is_halved && !is_held)) {
            continue;
        }
        // Its own words are held at once too, and a loop over bytes is never the better choice.
        let bid = Bid { rewrite: Rewrite::Loads, extra: transfer.registers().min(2), sheds_stack: false };
        match if is_bytewise { Ok(()) } else { model.afford(function, bid) } {
            Ok(()) => plan.push((transfer, transfer.needs_hiding(&exposure))),
            Err(price) => context.missed("Registers", call, || format!("copy stays narrow: {price}")),
        }
    }
    plan.retain(|(transfer, _)| context.permits("WideCopy", transfer.call));
    let is_own = |at: Value| Linear::indexed(at, target.layout).base.is(Opcode::Alloca);
    let frees_an_object = plan.iter().any(|(transfer, _)| transfer.call.arguments().take(2).any(is_own));
    // The last goes first, so that no block is split with all the others behind it.
    for &(transfer, needs_hiding) in plan.iter().rev() {
        context.applied("WideCopy", transfer.call, || format!("bytes are moved {} at a time", transfer.width));
        needs_hiding.then(|| transfer.hide_source(&target));
        transfer.expand(&target);
    }
    if !plan.is_empty() {
        context.changed(function, Change::ControlFlow);
    }
    if frees_an_object {
        super::held_loads::hold_without_the_stack(context, function);
    }
}

/// Gives the stack objects of a call the alignment that its other side and its length can use.
fn align_objects(context: &Context, inst: Inst, target: &Target) {
    let object = |address: Value| {
        let place = Linear::constant(address, target.layout);
        let object = place.base.as_inst().filter(|it| it.is(Opcode::Alloca) && it.block() == it.function().entry())?;
        // A size that the alignment divides adds no padding.
        Some((object, aligned_at(aligned_at(WIDEST, place.offset), target.layout.alloca_size(object)? as i64)))
    };
    let Some(transfer) = Transfer::of(inst, target, |address| object(address).is_some()) else { return };
    let sides =
        Vec::from_iter(addresses(inst).into_iter().filter_map(|it| Some((it.index, object(inst.operand(it.index))?))));
    let most = transfer.length.map_or(WIDEST, |length| 1 << length.max(1).ilog2());
    let wanted = sides.iter().map(|(_, (_, most))| *most).fold(transfer.width.min(most), u64::min);
    for (index, (object, _)) in sides {
        if visible_alignment(inst.slot(index), WIDEST, target) < wanted && context.permits("AlignedObject", inst) {
            let first = inst.function().entry().first_insertion_point().filter(|&first| first != object);
            first.into_iter().for_each(|first| object.insert_before(first));
            object.set_alignment(object.alignment().max(wanted));
            transfer.call.attributes(Slot::Parameter(index)).set_number("align", wanted);
            context.applied("AlignedObject", inst, || format!("a stack object is aligned to {wanted} bytes"));
            context.changed(inst.function(), Change::Instructions);
        }
    }
}

/// The back end makes a forward loop over bytes of a long value that is only loaded and stored, at the store, whatever
/// lies between the two. This makes pieces of the value, or a `memmove`, which it returns.
fn split_value(context: &Context, store: Inst, target: &Target) -> Option<Inst> {
    let load = store.operand(0).as_inst()?;
    let size = target.layout.store_size(load.ty()).filter(|&size| size >= MOST_BYTES_HELD)?;
    let is_plain = [load, store].iter().all(|it| it.is_simple());
    let [from, to] = [load.slot(0), store.slot(1)].map(|at| visible_alignment(at, WIDEST, target));
    let between = std::iter::successors(load.next(), |it| it.next()).take(MOST_PIECES as usize);
    let is_move = size > MOST_BYTES_HELD && between.into_iter().find(|it| it.may_write_memory()) == Some(store);
    let fits = is_move || size / from.min(to) <= MOST_PIECES;
    (is_plain && load.first_uses(2).len() == 1 && fits && context.permits("WideCopy", store)).then_some(())?;

    let (reader, writer) = (Builder::before(load), Builder::before(store));
    let moved = is_move.then(|| writer.move_bytes((store.operand(1), to), (load.operand(0), from), size));
    for (offset, bytes) in pieces(0..size, from.min(to)).take_while(|_| !is_move) {
        let source = reader.offset_by(load.operand(0), offset as i64, true);
        let value = reader.load(word(bytes, source), source, bytes).value();
        writer.store(value, writer.offset_by(store.operand(1), offset as i64, true), bytes);
    }
    context.applied("WideCopy", store, || format!("a value of {size} bytes is moved {} at a time", from.min(to)));
    context.changed(store.function(), Change::Instructions);
    [store, load].into_iter().for_each(Inst::erase);
    moved
}
