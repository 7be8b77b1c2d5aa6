//! The few fields in which a copy differs from its source. Each gets a slot of its own, which SROA makes a register.
//!
//! ```text
//! memcpy(%copy, %source)                        memcpy(%field, %source + 8)
//! store float %x, ptr (%copy + 8)        =>     store float %x, ptr %field
//! %v = load float, ptr (%copy + %i)             %v = %i == 8 ? load %field : load (%source + %i)
//! ```

use std::ops::Range;

use super::image::Write;
use super::reason::{Kept, Reason, kept, require};
use crate::analysis::accesses::{Access, Size};
use crate::analysis::offsets::Offsets;
use crate::host::Context;
use crate::ir::{Builder, Inst, Opcode, TypeKind, Value, aligned_at};

/// The fields are at most this share of the object.
const LEAST_SAVING: u64 = 4;
/// The most selects that are added for one object.
const MOST_SELECTS: usize = 64;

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
    /// Plans for `changes`, the writes to the object that are not among those of the `image`.
    pub fn plan(
        context: &Context,
        object: Inst,
        size: u64,
        image: &[Write],
        changes: &[Write],
        reads: &[&Access],
    ) -> Result<Self, Kept> {
        let mut plan = Self::default();
        let Some(first) = changes.first().map(|change| change.fill.inst) else { return Ok(plan) };
        for change in changes {
            plan.add_store(change, context.options.max_offsets)?;
        }
        let changed: u64 = plan.fields.iter().map(Field::size).sum();
        // With no indexed read, SROA does better.
        let pays = changed * LEAST_SAVING <= size && reads.iter().any(|read| read.offsets.single().is_none());
        require(pays && image.iter().all(|write| write.range().is_some()), first, Reason::Written)?;
        for read in reads {
            plan.add_read(read, object.alignment())?;
        }
        let selects: usize = plan.choosing.iter().map(|(_, fields)| fields.len()).sum();
        require(selects <= MOST_SELECTS, first, Reason::Written).map(|()| plan)
    }

    fn add_store(&mut self, change: &Write, limit: usize) -> Result<(), Kept> {
        let store = change.fill.inst;
        let bytes = change.range().filter(|bytes| store.opcode() == Opcode::Store && !bytes.is_empty());
        let Some(bytes) = bytes else { return kept(store, Reason::Written) };
        match self.fields.iter_mut().find(|field| !common(&field.bytes, &bytes).is_empty()) {
            Some(field) if field.bytes == bytes => field.stores.push(store),
            Some(_) => return kept(store, Reason::Written),
            None => self.fields.push(Field { bytes, stores: vec![store] }),
        }
        require(self.fields.len() <= limit, store, Reason::Written)
    }

    fn add_read(&mut self, read: &Access, object_alignment: u64) -> Result<(), Kept> {
        let mut choices = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            let (start, size) = (field.bytes.start as i64, field.size());
            if !read.overlaps(&Offsets::exactly(start), size) {
                continue;
            }
            let load = read.inst;
            let is_load = read.is_direct() && load.opcode() == Opcode::Load && load.ty().kind() != TypeKind::Other;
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

    pub fn len(&self) -> usize {
        self.fields.len()
    }

    pub fn compares_addresses(&self) -> bool {
        !self.choosing.is_empty()
    }

    /// Gives the fields their slots. The loads must already read `source`, which has that alignment, and the image's
    /// writes must still be there.
    pub fn apply(&self, context: &Context, object: Inst, image: &[Write], source: Value, alignment: u64) {
        let layout = context.module.layout();
        let at = |builder: &Builder, pointer: Value, offset: u64| builder.offset_by(pointer, offset as i64, true);
        let slot_for = |field: &Field| {
            let (ty, start) = (field.stores[0].operand(0).ty(), field.bytes.start);
            let slot = Builder::before(object).alloca(ty, layout.abi_alignment(ty).unwrap_or(1));
            slot.name_after(object.value(), ".field");
            for store in &field.stores {
                store.set_operand(1, slot.value());
                store.set_alignment(slot.alignment());
            }
            for write in image {
                let part = common(&field.bytes, &write.range().expect("a write at one offset"));
                if !part.is_empty() {
                    let (builder, inner) = (Builder::before(write.fill.inst), part.start - start);
                    let to = (at(&builder, slot.value(), inner), aligned_at(slot.alignment(), inner as i64));
                    let from = (at(&builder, source, part.start), aligned_at(alignment, part.start as i64));
                    builder.copy(to, from, context.module.int_type(64).int((part.end - part.start) as i64));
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

fn common(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}
