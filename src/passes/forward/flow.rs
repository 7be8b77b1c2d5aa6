//! The last write before each load.
//!
//! A function's blocks become lists of [`Event`]s, which are played down the dominator tree. Where paths join, all
//! that may be written on the way from the dominator is forgotten. So each value that is found dominates its load,
//! and no phi is ever needed.

use super::bytes::{Answer, Bytes, MOST_PLACES};
use super::cells::{Base, Cells};
use super::events::{AccessId, Event, Events};
use super::joins::Graph;
use super::known::{Known, Scope, is_plain_load};
use crate::analysis::{Access, Size};
use crate::host::Context;
use crate::ir::{Block, Function, Inst, Type, Value};
use crate::{Map, OrderedMap, OrderedSet};

#[derive(Default)]
pub struct Findings {
    /// Loads with the value that they give.
    pub loads: OrderedMap<Inst, Value>,
    /// What a load gives when it reads one object from one site. It may have others.
    pub reads: Map<AccessId, Answer>,
}

pub fn follow(context: &Context, scope: Scope, functions: &OrderedSet<Function>, objects: &[Known]) -> Findings {
    let layout = context.module.layout();
    let is_constant = |write: &Access| {
        write.covers().is_some() && Bytes::of(write.content, layout).is_some_and(|it| !matches!(it, Bytes::Computed(_)))
    };
    let mut events = Events::new(layout, scope, objects);
    let mut with_objects = OrderedSet::default();
    for (number, known) in objects.iter().enumerate().filter(|(_, known)| known.is_private()) {
        let accesses = &known.accesses;
        if scope == Scope::Everything || (accesses.reads().any(is_plain_load) && accesses.writes().any(is_constant)) {
            with_objects.extend(known.object.function());
            events.follow(number);
        }
    }
    let mut flow = Flow { context, scope, objects, events, findings: Findings::default() };
    for &function in if scope == Scope::Everything { functions } else { &with_objects } {
        flow.function(function);
    }
    flow.findings
}

struct Flow<'a> {
    context: &'a Context<'a>,
    scope: Scope,
    objects: &'a [Known],
    events: Events<'a>,
    findings: Findings,
}

impl Flow<'_> {
    fn function(&mut self, function: Function) {
        let blocks: OrderedSet<Block> = function.reachable().0.into_iter().collect();
        let events: Vec<_> = blocks.iter().map(|&block| self.events.in_block(block)).collect();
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
        if graph.ran_out() {
            self.context
                .missed("TooManyPaths", function, || "stores are not followed past some joins: too many paths".into());
        }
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
        let ((base, read), module) = (self.events.access(id), self.context.module);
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
