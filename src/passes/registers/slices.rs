//! Cuts the parts that run-time indices reach out of an object, so that SROA can split the rest, and LLVM can drop a part
//! that nothing reads.

use std::ops::Range;

use super::indices::offset_of;
use crate::analysis::{Access, Accesses, Linear, addresses};
use crate::ir::{Builder, Inst, Layout, Opcode, Slot, Use, Value, aligned_at};

/// The most parts of one object.
const MOST_PARTS: usize = 16;

struct Touch {
    at: Use,
    bytes: Range<u64>,
    is_indexed: bool,
    reads: bool,
}

impl Touch {
    /// A copy or fill at a constant offset can be cut anywhere.
    fn is_cuttable(&self) -> bool {
        !self.is_indexed && self.at.user.as_call().is_some()
    }
}

pub struct Slicing {
    object: Inst,
    touches: Vec<Touch>,
    /// In order. Each starts at a multiple of the object's alignment.
    parts: Vec<Range<u64>>,
    pub saved: u64,
    /// The bytes outside the parts that are read.
    pub in_registers: u64,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The ranges in order, with those that overlap joined.
fn joined(ranges: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut ranges = Vec::from_iter(ranges);
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let is_joined = next.start < kept.end;
        kept.end = kept.end.max(if is_joined { next.end } else { 0 });
        is_joined
    });
    ranges
}

impl Slicing {
    pub fn of(object: Inst, size: u64, accesses: &Accesses, layout: Layout) -> Option<Self> {
        let touch = |access: &Access| {
            let (address, others) =
                addresses(access.inst).into_iter().partition::<Vec<_>, _>(|it| it.operation == access.operation);
            let place = |index: usize| Linear::indexed(access.inst.operand(index), layout);
            let index = address.first().filter(|_| access.is_direct())?.index;
            let is_alone = others.iter().all(|other| place(other.index).base != object.value());
            let hull = access.offsets.within(0, size.checked_sub(access.size.most())? as i64).hull()?;
            let bytes = hull.first as u64..hull.last as u64 + access.size.most();
            let (is_indexed, reads) = (!place(index).terms.is_empty(), access.operation.reads);
            (place(index).base == object.value() && is_alone).then_some(Touch {
                at: access.inst.slot(index),
                bytes,
                is_indexed,
                reads,
            })
        };
        (object.block() == object.function().entry() && accesses.calls.is_empty() && size < 1 << 30).then_some(())?;
        let touches: Vec<Touch> = accesses.list.iter().map(touch).collect::<Option<_>>()?;
        let aligned = |it: &Touch| it.bytes.start / object.alignment() * object.alignment()..it.bytes.end;
        let indexed = joined(touches.iter().filter(|it| it.is_indexed).map(aligned));
        let meets = |a: &Range<u64>, b: &Range<u64>| !overlap(a, b).is_empty();
        (1..=MOST_PARTS).contains(&indexed.len()).then_some(())?;
        let mut parts = joined(touches.iter().filter(|it| !it.is_cuttable()).map(aligned));
        parts.retain(|part| indexed.iter().any(|it| meets(it, part)));
        let read = joined(touches.iter().filter(|it| it.reads).map(|it| it.bytes.clone()));
        let is_read = |part: &&Range<u64>| read.iter().any(|it| meets(it, part));
        let kept: u64 = parts.iter().filter(is_read).map(|part| part.end - part.start).sum();
        let inside = |bytes: &Range<u64>| parts.iter().map(|part| overlap(part, bytes).count() as u64).sum::<u64>();
        let in_registers = read.iter().map(|bytes| bytes.end - bytes.start - inside(bytes)).sum();
        // A few bytes at an end would come back as padding.
        (size - kept >= 16).then_some(Self { object, touches, parts, saved: size - kept, in_registers })
    }

    pub fn apply(&self) {
        let (entry, layout) = (Builder::before(self.object), self.object.function().module().layout());
        let byte = self.object.ty().with_int_bits(8);
        let objects =
            self.parts.iter().map(|part| entry.alloca(byte.array_of(part.end - part.start), self.object.alignment()));
        let parts: Vec<(&Range<u64>, Inst)> = self.parts.iter().zip(objects).collect();
        for touch in &self.touches {
            let access = touch.at.inst().expect("an instruction's use");
            let (builder, space) = (Builder::before(access), touch.at.get().space().expect("a pointer"));
            let mut met = parts.iter().filter(|(part, _)| !overlap(part, &touch.bytes).is_empty()).peekable();
            let Some(&&(first, object)) = met.peek() else { continue };
            if !touch.is_cuttable() {
                let mut place = Linear::indexed(touch.at.get(), layout);
                place.offset -= first.start as i64;
                let address = builder.offset(object.value(), offset_of(&builder, &place), true);
                access.set_operand(touch.at.index, builder.cast_to_space(address, space));
                continue;
            }
            let (mut pieces, mut next) = (Vec::new(), touch.bytes.start);
            for &(part, object) in met {
                let bytes = overlap(part, &touch.bytes);
                pieces.extend([(next..bytes.start, self.object, 0), (bytes.clone(), object, part.start)]);
                next = bytes.end;
            }
            pieces.push((next..touch.bytes.end, self.object, 0));
            for (bytes, object, start) in pieces.into_iter().filter(|piece| !piece.0.is_empty()) {
                let own =
                    builder.cast_to_space(builder.offset_by(object.value(), (bytes.start - start) as i64, true), space);
                cut(access, (touch.at.index, own), (bytes.start - touch.bytes.start) as i64, bytes.end - bytes.start);
            }
            access.erase();
        }
    }
}

/// Makes a copy of a memory intrinsic for `length` of its bytes from `skipped` on, with one address given.
fn cut(whole: Inst, given: (usize, Value), skipped: i64, length: u64) {
    let builder = Builder::before(whole);
    let moved = |index| if index == given.0 { given.1 } else { builder.offset_by(whole.operand(index), skipped, true) };
    let sides = Vec::from_iter(addresses(whole).into_iter().map(|it| (it.index, moved(it.index))));
    let piece = whole.duplicate_before(whole, whole.ty()).as_call().filter(|it| it.is(Opcode::Call)).expect("a call");
    piece.set_operand(2, whole.operand(2).ty().int(length as i64));
    piece.remove_metadata("tbaa.struct");
    for (index, address) in sides {
        let attributes = piece.attributes(Slot::Parameter(index));
        piece.set_operand(index, address);
        attributes.set_number("align", aligned_at(attributes.number("align").unwrap_or(1), skipped));
        attributes.remove("dereferenceable");
    }
}
