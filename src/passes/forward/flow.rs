//! The last write before each load.
//!
//! A function's blocks become lists of [`Event`]s, which are played down the dominator tree. Where paths join, all
//! that may be written on the way from the dominator is forgotten. So each value that is found dominates its load,
//! and no phi is ever needed.

use super::bytes::{Answer, Bytes, MOST_PLACES, base_and_offset};
use super::cells::{Base, Cells, Class};
use super::{Known, Scope, is_plain_load};
use crate::analysis::accesses::{Access, Size, has_own_memory};
use crate::analysis::offsets::Offsets;
use crate::host::Context;
use crate::ir::{Block, Function, Inst, Opcode, Slot, Type, Value};
use crate::{Map, OrderedMap, OrderedSet};

/// An object's position among the known ones, and an access's in its list.
pub type AccessId = (usize, usize);

#[derive(Default)]
pub struct Findings {
    /// Loads with the value that they give.
    pub loads: OrderedMap<Inst, Value>,
    /// What a load gives when it reads one object from one site. It may have others.
    pub reads: Map<AccessId, Answer>,
}

enum Event {
    Forget(Class),
    Clobber(Base, Offsets, u64),
    /// The bytes from one offset to another are now these.
    Set(Base, i64, i64, Bytes),
    /// A load whose address is surely this offset from the base.
    Load(Inst, Base, i64),
    /// A load that may read a private object.
    Read(AccessId),
}

/// How many blocks and events the joins of a function may look at, for each that it has.
const JOIN_STEPS_EACH: usize = 32;
const JOIN_STEPS_AT_LEAST: usize = 1 << 14;
/// The most writes of one call to one object that are compared to find which are final.
const MOST_WRITES_IN_CALL: usize = 256;

pub fn follow(context: &Context, scope: Scope, functions: &OrderedSet<Function>, objects: &[Known]) -> Findings {
    let mut flow = Flow { context, scope, objects, sites: Map::default(), findings: Findings::default() };
    let mut with_objects = OrderedSet::default();
    let layout = context.module.layout();
    let is_constant = |write: &Access| {
        write.covers().is_some() && Bytes::of(write.content, layout).is_some_and(|it| !matches!(it, Bytes::Computed(_)))
    };
    for (number, known) in objects.iter().enumerate().filter(|(_, known)| known.is_private()) {
        let accesses = &known.accesses;
        if scope == Scope::Everything || (accesses.reads().any(is_plain_load) && accesses.writes().any(is_constant)) {
            with_objects.extend(known.object.function());
            for (index, access) in accesses.list.iter().enumerate() {
                flow.sites.entry(access.site).or_default().push((number, index));
            }
            for &marker in &accesses.markers {
                flow.sites.entry(marker).or_default();
            }
        }
    }
    for &function in if scope == Scope::Everything { functions } else { &with_objects } {
        flow.function(function);
    }
    flow.findings
}

struct Flow<'a> {
    context: &'a Context<'a>,
    scope: Scope,
    objects: &'a [Known],
    /// What each instruction does to private objects, object by object. Their markers have an empty entry.
    sites: Map<Inst, Vec<AccessId>>,
    findings: Findings,
}

impl<'a> Flow<'a> {
    fn function(&mut self, function: Function) {
        let blocks: OrderedSet<Block> = function.reachable_blocks().into_iter().collect();
        let events: Vec<_> = blocks.iter().map(|&block| self.events(block)).collect();
        let has = |test: fn(&Event) -> bool| events.iter().flatten().any(test);
        if !has(|event| matches!(event, Event::Set(..)))
            || !has(|event| matches!(event, Event::Load(..) | Event::Read(_)))
        {
            return;
        }
        let mut graph = Graph::of(self.context, &blocks, &events);
        let mut cells = Cells::default();
        let mut pending = vec![(0, cells.checkpoint())];
        while let Some((block, checkpoint)) = pending.pop() {
            cells.roll_back(checkpoint);
            graph.forget_on_the_way_to(block, &mut cells);
            events[block].iter().for_each(|event| self.play(event, &mut cells));
            pending.extend(graph.children[block].iter().rev().map(|&child| (child, cells.checkpoint())));
        }
        if graph.steps_left == 0 {
            self.context
                .missed("TooManyPaths", function, || "stores are not followed past some joins: too many paths".into());
        }
    }

    fn access(&self, (object, index): AccessId) -> (Base, &'a Access) {
        let known = &self.objects[object];
        (Base { pointer: known.object.address, class: Class::Private }, &known.accesses.list[index])
    }

    fn events(&self, block: Block) -> Vec<Event> {
        let mut events = Vec::new();
        for inst in block.instructions() {
            let ids = self.sites.get(&inst);
            if let Some(ids) = ids {
                self.private_events(inst, ids, &mut events);
            }
            let is_access =
                matches!(inst.opcode(), Opcode::Load | Opcode::Store) && !inst.is_volatile() && !inst.is_atomic();
            let is_placed = |&id: &AccessId| {
                let (_, access) = self.access(id);
                access.is_direct() && access.sure && access.offsets.single().is_some()
            };
            if self.scope == Scope::Everything && !(is_access && ids.is_some_and(|ids| ids.iter().any(is_placed))) {
                self.other_events(inst, is_access, &mut events);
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
        let layout = self.context.module.layout();
        for ids in ids.chunk_by(|a, b| a.0 == b.0) {
            let writes: Vec<_> = ids.iter().map(|&id| self.access(id)).filter(|(_, it)| it.operation.writes).collect();
            events.extend(writes.iter().map(|&(base, it)| Event::Clobber(base, it.offsets.clone(), it.size.most())));
            for &id in ids {
                let (base, read) = self.access(id);
                match read.offsets.single() {
                    _ if !is_plain_load(read) => {}
                    Some(offset) if read.is_direct() && read.sure => events.push(Event::Load(site, base, offset)),
                    _ => events.push(Event::Read(id)),
                }
            }
            let settled = |&(base, write): &(Base, &Access)| {
                let (start, size) = write.covers().filter(|_| writes.len() <= MOST_WRITES_IN_CALL)?;
                let is_alone = writes.iter().filter(|(_, other)| other.overlaps(&write.offsets, size)).count() == 1;
                let bytes = Bytes::of(write.content, layout).filter(|_| is_alone)?;
                Some(Event::Set(base, start, start.checked_add_unsigned(size)?, bytes))
            };
            events.extend(writes.iter().filter_map(settled));
        }
    }

    /// What an instruction means for memory that other threads or unknown pointers may reach.
    fn other_events(&self, inst: Inst, is_access: bool, events: &mut Vec<Event>) {
        if !is_access {
            let may_wait = || inst.as_call().is_some_and(|call| call.has(Slot::Function, "convergent"));
            if inst.may_write_memory() || inst.is_atomic() || may_wait() {
                events.push(Event::Forget(Class::Named));
            }
            return;
        }
        let layout = self.context.module.layout();
        let is_load = inst.opcode() == Opcode::Load;
        let (pointer, start) = base_and_offset(inst.operand(usize::from(!is_load)), layout);
        let is_named = pointer.is(Opcode::Alloca) || pointer.as_variable().is_some_and(has_own_memory);
        let base = Base { pointer, class: if is_named { Class::Named } else { Class::Unnamed } };
        if is_load {
            return events.push(Event::Load(inst, base, start));
        }
        let size = layout.store_size(inst.operand(0).ty());
        events.push(Event::Clobber(base, Offsets::exactly(start), size.unwrap_or(u64::MAX)));
        let end = size.and_then(|size| start.checked_add_unsigned(size));
        events.extend(end.map(|end| Event::Set(base, start, end, Bytes::of_value(inst.operand(0)))));
    }

    fn play(&mut self, event: &Event, cells: &mut Cells) {
        match *event {
            Event::Forget(_) | Event::Clobber(..) => event.forget(cells),
            Event::Set(base, start, end, bytes) => {
                let earlier = if let Bytes::Computed(value) = bytes { value.as_inst() } else { None };
                let found = earlier.and_then(|load| self.findings.loads.get(&load));
                cells.set(base, start, end, found.map_or(bytes, |&value| Bytes::of_value(value)));
            }
            Event::Load(load, base, offset) => {
                if let Some(value) = self.loaded(load.ty(), base, offset, cells) {
                    self.findings.loads.insert(load, value);
                }
            }
            Event::Read(id) => {
                if let Some(answer) = self.read(id, cells).filter(|&answer| answer != Answer::Varies) {
                    self.findings.reads.insert(id, answer);
                }
            }
        }
    }

    fn loaded(&self, ty: Type, base: Base, offset: i64, cells: &Cells) -> Option<Value> {
        let module = self.context.module;
        let cell = cells.get(base, offset, offset.checked_add_unsigned(module.layout().store_size(ty)?)?)?;
        match cell.bytes {
            Bytes::Computed(value) => {
                (self.scope == Scope::Everything && value.ty() == ty && cell.origin == offset).then_some(value)
            }
            bytes => bytes.read(module, ty, offset - cell.origin).value(ty),
        }
    }

    fn read(&self, id: AccessId, cells: &Cells) -> Option<Answer> {
        let ((base, read), module) = (self.access(id), self.context.module);
        let Size::Exactly(size) = read.size else { return None };
        let starts = self.objects[id.0].object.in_bounds(&read.offsets, size, module.layout());
        let hull = starts.hull()?;
        let whole = cells.get(base, hull.first, hull.last.checked_add_unsigned(size)?);
        if let Some(bytes @ Bytes::Fill(_)) = whole.map(|cell| cell.bytes) {
            return Some(bytes.read(module, read.inst.ty(), 0));
        }
        let mut answer = Answer::Undefined;
        for start in starts.values(MOST_PLACES)? {
            let cell = cells.get(base, start, start.checked_add_unsigned(size)?)?;
            answer.meet(cell.bytes.read(module, read.inst.ty(), start - cell.origin));
        }
        Some(answer)
    }
}

impl Event {
    fn forget(&self, cells: &mut Cells) {
        match self {
            Self::Forget(class) => cells.forget_class(*class),
            Self::Clobber(base, offsets, size) => cells.clobber(*base, offsets, *size),
            Self::Set(..) | Self::Load(..) | Self::Read(_) => {}
        }
    }
}

/// The reachable blocks by their number in reverse post-order.
struct Graph<'a> {
    events: &'a [Vec<Event>],
    predecessors: Vec<Vec<usize>>,
    dominator: Vec<usize>,
    children: Vec<Vec<usize>>,
    /// The join whose search last passed each block.
    passed_for: Vec<Option<usize>>,
    steps_left: usize,
}

impl<'a> Graph<'a> {
    fn of(context: &Context, blocks: &OrderedSet<Block>, events: &'a [Vec<Event>]) -> Self {
        let (analyses, count) = (context.analyses(blocks[0].function()), blocks.len());
        let number = |block: Block| blocks.get_index_of(&block).expect("a reachable block");
        let (mut predecessors, mut children) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut dominator = vec![0; count];
        for (index, &block) in blocks.iter().enumerate() {
            block.successors().for_each(|next| predecessors[number(next)].push(index));
            if let Some(parent) = analyses.immediate_dominator(block) {
                dominator[index] = number(parent);
                children[dominator[index]].push(index);
            }
        }
        let steps_left = JOIN_STEPS_AT_LEAST + JOIN_STEPS_EACH * (count + events.iter().map(Vec::len).sum::<usize>());
        Self { events, predecessors, dominator, children, passed_for: vec![None; count], steps_left }
    }

    /// Forgets what may be written between the end of a block's dominator and its own start.
    fn forget_on_the_way_to(&mut self, join: usize, cells: &mut Cells) {
        let mut pending = self.predecessors[join].clone();
        while let Some(block) = pending.pop() {
            if block == self.dominator[join] || self.passed_for[block].replace(join) == Some(join) {
                continue;
            }
            self.steps_left = self.steps_left.saturating_sub(self.predecessors[block].len() + self.events[block].len());
            if self.steps_left == 0 {
                return cells.forget_class(Class::Private);
            }
            self.events[block].iter().for_each(|event| event.forget(cells));
            pending.extend(&self.predecessors[block]);
        }
    }
}
