//! The few fields in which a copy differs from its source. Each gets a slot of its own, which SROA makes a register.
//!
//! ```text
//! memcpy(%copy, %source)                        memcpy(%field, %source + 8)
//! store float %x, ptr (%copy + 8)        =>     store float %x, ptr %field
//! %v = load float, ptr (%copy + %i)             %v = %i == 8 ? load %field : load (%source + %i)
//! ```

use std::ops::Range;

use super::reason::{Kept, Reason, kept, require};
use crate::analysis::{Access, Offsets, Size, Slices};
use crate::host::Context;
use crate::ir::{Builder, Inst, Opcode, TypeKind, Value, aligned_at};

/// The fields are at most this share of the object.
const LEAST_SAVING: u64 = 4;
/// The most selects that are added for one object.
const MOST_SELECTS: usize = 64;

/// A write that differs from the source, with the bytes that it is sure to write.
type Change = (Inst, Option<Range<u64>>);

struct Field {
    bytes: Range<u64>,
    stores: Vec<Inst>,
}

#[derive(Default)]
pub struct Fields {
    fields: Vec<Field>,
    /// Loads that read only one field: which, and from where in it.
    inside: Vec<(Inst, usize, u64)>,
    /// Loads that read either the source or the whole of one of these fields.
    choosing: Vec<(Inst, Vec<usize>)>,
}

impl Fields {
    /// Plans for an object of that size and alignment.
    pub fn plan(context: &Context, object: (u64, u64), changes: &[Change], reads: &[&Access]) -> Result<Self, Kept> {
        let ((size, alignment), mut plan, mut slices) = (object, Self::default(), Slices::default());
        let Some(&(first, _)) = changes.first() else { return Ok(plan) };
        for (store, bytes) in changes {
            let Some(bytes) = bytes.clone().filter(|it| store.is(Opcode::Store) && !it.is_empty()) else {
                return kept(*store, Reason::Written);
            };
            let (index, earlier) = slices.0.insert_full(bytes.clone(), None);
            plan.fields.extend(earlier.is_none().then(|| Field { bytes, stores: Vec::new() }));
            plan.fields[index].stores.push(*store);
            let is_one_slice = |field: &Field| slices.next(field.bytes.start).as_ref() == Some(&field.bytes);
            require(
                plan.fields.len() <= context.options.max_offsets && plan.fields.iter().all(is_one_slice),
                *store,
                Reason::Written,
            )?;
        }
        let changed: u64 = plan.fields.iter().map(Field::size).sum();
        // With no indexed read, SROA does better.
        require(
            changed * LEAST_SAVING <= size && reads.iter().any(|read| read.offsets.single().is_none()),
            first,
            Reason::Written,
        )?;
        reads.iter().try_for_each(|read| plan.add_read(read, alignment))?;
        let selects: usize = plan.choosing.iter().map(|(_, fields)| fields.len()).sum();
        require(selects <= MOST_SELECTS, first, Reason::Written).map(|()| plan)
    }

    fn add_read(&mut self, read: &Access, object_alignment: u64) -> Result<(), Kept> {
        let mut choices = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            let (start, size) = (field.bytes.start as i64, field.size());
            if !read.overlaps(&Offsets::exactly(start), size) {
                continue;
            }
            let load = read.inst;
            let is_load = read.is_direct() && load.is(Opcode::Load) && load.ty().kind() != TypeKind::Other;
            require(is_load, field.stores[0], Reason::Written)?;
            if let Some(place) = read.offsets.single().filter(|_| read.sure) {
                let fits = place >= start && read.size.most().saturating_add(place as u64) <= field.bytes.end;
                require(fits, field.stores[0], Reason::Written)?;
                self.inside.push((load, index, (place - start) as u64));
                return Ok(());
            }
            let is_aligned =
                size.is_power_of_two() && aligned_at(load.alignment().min(object_alignment), start) >= size;
            let all_or_nothing = is_aligned || read.offsets.shifted(-start).are_multiples_of(size);
            require(all_or_nothing && read.size == Size::Exactly(size), field.stores[0], Reason::Written)?;
            choices.push(index);
        }
        if !choices.is_empty() {
            self.choosing.push((read.inst, choices));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// The remark for a copy of that size which is replaced by `place` and these fields.
    pub fn describe(&self, size: u64, place: &str) -> String {
        let fields = match self.fields.len() {
            0 => String::new(),
            1 => " and 1 changed field".to_owned(),
            count => format!(" and {count} changed fields"),
        };
        format!("stack copy of {size} bytes is replaced by {place}{fields}")
    }

    pub fn compares_addresses(&self) -> bool {
        !self.choosing.is_empty()
    }

    /// Gives the fields of `object` their slots, just before `place`. The loads must already read `source`, which has
    /// that alignment. Just before each of `fills`, those bytes come from it.
    pub fn apply(&self, object: Value, place: Inst, fills: &[(Inst, Range<u64>)], (source, alignment): (Value, u64)) {
        let layout = place.function().module().layout();
        let at = |builder: &Builder, pointer: Value, offset: u64| builder.offset_by(pointer, offset as i64, true);
        let slot_for = |field: &Field| {
            let (ty, start) = (field.stores[0].operand(0).ty(), field.bytes.start);
            let slot = Builder::before(place).alloca(ty, layout.abi_alignment(ty).unwrap_or(1));
            slot.name_after(object, ".field");
            for store in &field.stores {
                store.set_operand(1, slot.value());
                store.set_alignment(slot.alignment());
            }
            for (fill, bytes) in fills {
                let part = start.max(bytes.start)..field.bytes.end.min(bytes.end);
                if !part.is_empty() {
                    let (builder, inner) = (Builder::before(*fill), part.start - start);
                    let to = (at(&builder, slot.value(), inner), aligned_at(slot.alignment(), inner as i64));
                    let from = (at(&builder, source, part.start), aligned_at(alignment, part.start as i64));
                    builder.copy(to, from, part.end - part.start);
                }
            }
            slot
        };
        let slots: Vec<Inst> = self.fields.iter().map(slot_for).collect();

        for &(load, field, offset) in &self.inside {
            load.set_operand(0, at(&Builder::before(load), slots[field].value(), offset));
            load.set_alignment(aligned_at(slots[field].alignment(), offset as i64));
        }
        for (load, choices) in &self.choosing {
            // New loads carry no metadata: what it says of the value need not hold of the bytes that are not chosen.
            let (builder, address) = (Builder::before(*load), load.operand(0));
            let unchanged = builder.load(load.ty(), address, load.alignment()).value();
            let value = choices.iter().fold(unchanged, |other, &field| {
                let changed = builder.load(load.ty(), slots[field].value(), slots[field].alignment());
                let hits = builder.same_address(address, at(&builder, source, self.fields[field].bytes.start));
                builder.select(hits, changed.value(), other)
            });
            value.take_name(load.value());
            load.replace_with(value);
        }
    }
}

impl Field {
    fn size(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}
