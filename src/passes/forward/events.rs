//! What each instruction means for the bytes that are known.

use super::bytes::Bytes;
use super::cells::{Base, Cells, Class};
use super::known::{Known, Scope, is_plain_load};
use crate::Map;
use crate::analysis::{Access, Linear, Offsets, has_own_memory, synchronises};
use crate::ir::{Block, Inst, Layout, Opcode};

/// An object's position among the known ones, and an access's in its list.
pub type AccessId = (usize, usize);

pub enum Event {
    Forget(Class),
    Clobber(Base, Offsets, u64),
    /// The bytes from one offset to another are now these.
    Set(Base, i64, i64, Bytes),
    /// A load whose address is surely this offset from the base.
    Load(Inst, Base, i64),
    /// A load that may read a private object.
    Read(AccessId),
}

impl Event {
    pub fn forget(&self, cells: &mut Cells) {
        match self {
            Self::Forget(class) => cells.forget_class(*class),
            Self::Clobber(base, offsets, size) => cells.clobber(*base, offsets, *size),
            Self::Set(..) | Self::Load(..) | Self::Read(_) => {}
        }
    }
}

/// The most writes of one call to one object that are compared to find which are final.
const MOST_WRITES_IN_CALL: usize = 256;

pub struct Events<'a> {
    layout: Layout,
    scope: Scope,
    objects: &'a [Known],
    /// What each instruction does to private objects, object by object. Their markers have an empty entry.
    sites: Map<Inst, Vec<AccessId>>,
}

impl<'a> Events<'a> {
    pub fn new(layout: Layout, scope: Scope, objects: &'a [Known]) -> Self {
        Self { layout, scope, objects, sites: Map::default() }
    }

    /// Makes events of the accesses of one private object.
    pub fn follow(&mut self, number: usize) {
        let accesses = &self.objects[number].accesses;
        for (index, access) in accesses.list.iter().enumerate() {
            self.sites.entry(access.site).or_default().push((number, index));
        }
        for &marker in &accesses.markers {
            self.sites.entry(marker).or_default();
        }
    }

    pub fn access(&self, (object, index): AccessId) -> (Base, &'a Access) {
        let known = &self.objects[object];
        (Base { pointer: known.object.address, class: Class::Private }, &known.accesses.list[index])
    }

    pub fn in_block(&self, block: Block) -> Vec<Event> {
        let mut events = Vec::new();
        for inst in block.instructions() {
            let ids = self.sites.get(&inst);
            if let Some(ids) = ids {
                self.private_events(inst, ids, &mut events);
            }
            let is_access = matches!(inst.opcode(), Opcode::Load | Opcode::Store) && inst.is_simple();
            let is_placed = |&id: &AccessId| {
                let (_, access) = self.access(id);
                access.is_direct() && access.sure && access.offsets.single().is_some()
            };
            if self.scope == Scope::Everything && !(is_access && ids.is_some_and(|ids| ids.iter().any(is_placed))) {
                self.other_events(inst, is_access, ids.is_some(), &mut events);
            }
        }
        events
    }

    /// Writes are forgotten first and noted last, as a callee's accesses come in no known order.
    fn private_events(&self, site: Inst, ids: &[AccessId], events: &mut Vec<Event>) {
        if ids.is_empty() {
            let base = Base { pointer: site.operand(site.operand_count() - 2), class: Class::Private };
            return events.push(Event::Clobber(base, Offsets::Unknown, 1));
        }
        for ids in ids.chunk_by(|a, b| a.0 == b.0) {
            let writes: Vec<_> = ids.iter().map(|&id| self.access(id)).filter(|(_, it)| it.operation.writes).collect();
            events.extend(writes.iter().map(|&(base, it)| Event::Clobber(base, it.offsets.clone(), it.size.most())));
            for &id in ids {
                let (base, read) = self.access(id);
                match read.offsets.single() {
                    _ if !is_plain_load(read) => {}
                    Some(offset) if read.is_direct() && read.sure => events.push(Event::Load(site, base, offset)),
                    _ if read.sure || self.objects[id.0].object.is_made_once() => events.push(Event::Read(id)),
                    _ => {}
                }
            }
            let settled = |&(base, write): &(Base, &Access)| {
                let (start, size) = write.covers().filter(|_| writes.len() <= MOST_WRITES_IN_CALL)?;
                let is_alone = writes.iter().filter(|(_, other)| other.overlaps(&write.offsets, size)).count() == 1;
                let bytes = Bytes::of(write.content, self.layout).filter(|_| is_alone)?;
                Some(Event::Set(base, start, start.checked_add_unsigned(size)?, bytes))
            };
            events.extend(writes.iter().filter_map(settled));
        }
    }

    /// What an instruction means for memory that other threads or unknown pointers may reach.
    fn other_events(&self, inst: Inst, is_access: bool, is_listed: bool, events: &mut Vec<Event>) {
        if !is_access {
            if inst.may_write_memory() || synchronises(inst) {
                events.push(Event::Forget(Class::Named));
            }
            return;
        }
        let is_load = inst.is(Opcode::Load);
        let Linear { base: pointer, offset: start, .. } =
            Linear::constant(inst.operand(usize::from(!is_load)), self.layout);
        // The other accesses of a private object forget only what is unnamed.
        let is_named = (pointer.is(Opcode::Alloca) && !is_listed) || pointer.as_variable().is_some_and(has_own_memory);
        let base = Base { pointer, class: if is_named { Class::Named } else { Class::Unnamed } };
        if is_load {
            return events.push(Event::Load(inst, base, start));
        }
        let size = self.layout.store_size(inst.operand(0).ty());
        events.push(Event::Clobber(base, Offsets::exactly(start), size.unwrap_or(u64::MAX)));
        let end = size.and_then(|size| start.checked_add_unsigned(size));
        events.extend(end.map(|end| Event::Set(base, start, end, Bytes::of_value(inst.operand(0)))));
    }
}
