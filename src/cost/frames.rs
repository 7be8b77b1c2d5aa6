//! The bytes of a function's frame, once the back end has let objects that are never live together share theirs.

use std::collections::VecDeque;

use crate::gpu::Intrinsic;
use crate::ir::{Block, Function, Inst, Opcode, Value};
use crate::{Map, OrderedMap};

/// A set of a frame's objects. Those that it has no bit for are taken to be always live.
type Objects = u128;

pub struct Frame {
    /// Each object's size, and the objects that are live together with it.
    objects: OrderedMap<Value, (u64, Objects)>,
    unshared: u64,
    /// Each call of a definition, and the objects that are live across it.
    calls: Vec<(Function, Objects)>,
}

/// Bytes that several objects use in turn.
struct Slot {
    members: Objects,
    blocked: Objects,
    /// The calls for which it holds a callee's object.
    calls: Vec<usize>,
}

enum Event {
    Start(Objects),
    End(Objects),
    Call(Function),
}

impl Event {
    fn after(&self, live: Objects) -> Objects {
        match *self {
            Self::Start(object) => live | object,
            Self::End(object) => live & !object,
            Self::Call(_) => live,
        }
    }
}

impl Frame {
    pub fn of(function: Function) -> Self {
        let (layout, mut frame) =
            (function.module().layout(), Self { objects: OrderedMap::default(), unshared: 0, calls: Vec::new() });
        for object in function.entry().instructions().filter(|it| it.is(Opcode::Alloca)) {
            let size = layout.alloca_size(object).unwrap_or(0);
            let has_start = object.users().any(|user| Intrinsic::of(user) == Some(Intrinsic::LifetimeStart));
            match has_start && frame.objects.len() < Objects::BITS as usize {
                true => _ = frame.objects.insert(object.value(), (size, 0)),
                false => frame.unshared = frame.unshared.saturating_add(size),
            }
        }
        let mut events = Map::<Block, Vec<Event>>::default();
        for call in function.calls() {
            let object = || Some(1 << frame.objects.get_index_of(&call.arguments().last()?)?);
            let event = match Intrinsic::of(call) {
                Some(Intrinsic::LifetimeStart) => object().map(Event::Start),
                Some(Intrinsic::LifetimeEnd) => object().map(Event::End),
                Some(_) => None,
                None => call.callee().filter(|it| !it.is_declaration()).map(Event::Call),
            };
            event.into_iter().for_each(|event| events.entry(call.block()).or_default().push(event));
        }
        let events = |block: Block| events.get(&block).into_iter().flatten();
        // A block is seen again only when it gets another object.
        let (mut entries, mut work) = (OrderedMap::<Block, Objects>::default(), VecDeque::from([function.entry()]));
        while let Some(block) = work.pop_front() {
            let live = events(block).fold(*entries.entry(block).or_default(), |live, event| event.after(live));
            for next in block.successors() {
                if entries.get(&next).is_none_or(|known| live & !known != 0) {
                    *entries.entry(next).or_default() |= live;
                    work.push_back(next);
                }
            }
        }
        for (block, mut live) in entries {
            for event in events(block) {
                match *event {
                    Event::Start(object) => frame.objects[object.ilog2() as usize].1 |= live,
                    Event::Call(callee) => frame.calls.push((callee, live)),
                    Event::End(_) => {}
                }
                live = event.after(live);
            }
        }
        frame
    }

    pub fn callees(&self) -> impl Iterator<Item = Function> {
        self.calls.iter().map(|call| call.0)
    }

    /// The size without the objects that are `given` to callers, and with those that are `taken` from each callee. Each
    /// object comes with its size. Like LLVM, this puts each in the first slot that it can share, largest first.
    pub fn bytes<'a>(&self, given: &[(Inst, u64)], taken: impl Fn(Function) -> &'a [(Inst, u64)]) -> u64 {
        let is_given = |object: Value| given.iter().any(|it| it.0.value() == object);
        let own = self.objects.iter().enumerate().filter(|(_, (object, _))| !is_given(**object));
        let own = own.map(|(index, (_, &(size, blocked)))| (size, 1 << index, blocked, None));
        let calls = self.calls.iter().enumerate();
        let taken = calls.flat_map(|(at, call)| taken(call.0).iter().map(move |it| (it.1, 0, call.1, Some(at))));
        let mut objects: Vec<(u64, Objects, Objects, Option<usize>)> = own.chain(taken).collect();
        objects.sort_by_key(|object| std::cmp::Reverse(object.0));

        let unshared = given.iter().filter(|it| !self.objects.contains_key(&it.0.value()));
        let mut bytes = unshared.fold(self.unshared, |sum, it| sum.saturating_sub(it.1));
        let mut slots: Vec<Slot> = Vec::new();
        for (size, members, blocked, call) in objects {
            let is_free = |slot: &&mut Slot| {
                (slot.members & blocked) | (slot.blocked & members) == 0
                    && call.is_none_or(|it| !slot.calls.contains(&it))
            };
            if let Some(slot) = slots.iter_mut().find(is_free) {
                (slot.members, slot.blocked) = (slot.members | members, slot.blocked | blocked);
                slot.calls.extend(call);
            } else {
                slots.push(Slot { members, blocked, calls: Vec::from_iter(call) });
                bytes = bytes.saturating_add(size);
            }
        }
        bytes
    }
}
