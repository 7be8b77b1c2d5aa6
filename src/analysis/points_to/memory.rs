//! The objects, and the flows that read and write them.

use std::collections::VecDeque;

use super::contents::{Contents, Place};
use super::flows::{ANY_SIZE, Span};
use super::program::is_dynamic;
use super::solver::{Solver, Task};
use super::targets::{Marks, ObjectId, Targets};
use super::{Escape, World};
use crate::analysis::offsets::Offsets;
use crate::ir::{Global, Opcode, Value, Variable};
use crate::target::Memory;
use crate::{Map, OrderedMap, OrderedSet};

/// A `memcpy` of more words than this mixes all that it copies.
const MAX_COPIED_WORDS: u64 = 64;
/// A constant table with more members than this is not followed.
const MAX_TABLE_MEMBERS: usize = 1 << 12;

#[derive(Default)]
pub struct Object {
    alignment: u64,
    contents: Contents,
    /// Anonymous pointers may reach it, so it may hold anything from outside, and all that it holds has leaked.
    lost: bool,
    /// One write of a non-global address by each instance. These leak if the object is lost.
    tainted_writes: OrderedMap<u32, (Task, Marks)>,
    word_readers: Map<i64, OrderedSet<Task>>,
    pattern_readers: OrderedSet<Task>,
    readers: OrderedSet<Task>,
    /// Readers of plain numbers, which need not run again until the object holds an address that is not global.
    number_readers: Vec<Task>,
    wake: Option<Wake>,
}

/// The readers that a write has outdated, beyond those of the words that it touched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wake {
    Patterns,
    All,
}

#[derive(Default)]
pub struct Objects {
    all: Vec<Object>,
    /// Shared variables, in each world. `None` is the dynamic shared memory, which all `extern` arrays name.
    shared: Map<(Option<Variable>, World), u32>,
    tables: Map<Variable, u32>,
    unfilled_tables: Vec<(u32, Value)>,
    /// Objects whose readers wake when nothing else is left to do, so that many writes cost one wake.
    written: VecDeque<u32>,
}

impl Objects {
    pub fn add(&mut self, alignment: u64) -> u32 {
        self.all.push(Object { alignment, ..Object::default() });
        self.all.len() as u32 - 1
    }

    /// The spaces of the pointers that an object holds.
    pub fn held(&self, id: ObjectId) -> Marks {
        if let ObjectId::Mutable(index) = id {
            self.all[index as usize].contents.all.marks & Marks::SPACES
        } else {
            Marks::empty()
        }
    }

    fn schedule(&mut self, index: u32, wake: Wake) {
        let pending = &mut self.all[index as usize].wake;
        if pending.is_none() {
            self.written.push_back(index);
        }
        *pending = (*pending).max(Some(wake));
    }

    /// The readers of one object that has been written.
    pub fn next_outdated(&mut self) -> Option<Vec<Task>> {
        let index = self.written.pop_front()?;
        let object = &mut self.all[index as usize];
        let readers = if object.wake.take() == Some(Wake::All) { &object.readers } else { &object.pattern_readers };
        Some(readers.iter().copied().collect())
    }
}

impl Solver<'_> {
    /// The address of a global.
    pub(super) fn global(&mut self, global: Global, world: World) -> Targets {
        let targets = self.global_unfilled(global, world);
        while let Some((table, initialiser)) = self.objects.unfilled_tables.pop() {
            self.fill_table(table, initialiser, world);
        }
        targets
    }

    fn global_unfilled(&mut self, global: Global, world: World) -> Targets {
        if let Some(index) = global.as_function().and_then(|function| self.program.definitions.get_index_of(&function))
        {
            return Targets::object(ObjectId::Function(index as u32), Offsets::exactly(0), Marks::GLOBAL);
        }
        let Some(variable) = global.as_variable() else {
            let memory = global.space().and_then(|space| self.program.gpu.memory(space));
            return (Marks::ANONYMOUS | if global.as_function().is_some() { Marks::GLOBAL } else { Marks::of(memory) })
                .into();
        };
        let memory = self.program.memory_of(variable);
        if memory == Some(Memory::Shared) {
            return self.shared(Some(variable).filter(|&variable| !is_dynamic(variable)), world);
        }
        let holds_addresses = |initialiser: &Value| initialiser.operand_count() > 0 && variable.is_immutable();
        let Some(initialiser) = variable.definitive_initializer().filter(holds_addresses) else {
            return (Marks::of(memory) | Marks::ANONYMOUS).into();
        };
        let index = self.objects.tables.get(&variable).copied().unwrap_or_else(|| {
            let index = self.objects.add(variable.alignment().unwrap_or(1));
            self.objects.tables.insert(variable, index);
            self.objects.unfilled_tables.push((index, initialiser));
            index
        });
        Targets::object(ObjectId::Table(index), Offsets::exactly(0), Marks::of(memory))
    }

    /// A shared variable, or with no `key` the dynamic shared memory.
    pub(super) fn shared(&mut self, key: Option<Variable>, world: World) -> Targets {
        let index = self.objects.shared.get(&(key, world)).copied().unwrap_or_else(|| {
            let index = self.objects.add(key.and_then(Variable::alignment).unwrap_or(self.program.word));
            self.objects.shared.insert((key, world), index);
            index
        });
        // Unknown code can name a shared variable, or call a function that does.
        if world >= World::Open || self.program.is_lost(key) {
            self.lose([ObjectId::Mutable(index)]);
        }
        Targets::object(ObjectId::Mutable(index), Offsets::exactly(0), Marks::SHARED)
    }

    /// Records the addresses of functions and other tables in an initialiser. All else in it is data.
    fn fill_table(&mut self, table: u32, initialiser: Value, world: World) {
        let layout = self.context.module.layout();
        let mut work = vec![(initialiser, 0)];
        for visited in 0.. {
            let Some((constant, offset)) = work.pop() else { break };
            if constant.is_constant_aggregate()
                && constant.ty().is_aggregate()
                && visited + work.len() + constant.operand_count() < MAX_TABLE_MEMBERS
            {
                let at = |index| offset + layout.member_offset(constant.ty(), index).unwrap_or_default() as i64;
                work.extend((0..).zip(constant.operands()).map(|(index, member)| (member, at(index))));
                continue;
            }
            let (mut base, mut step) = (constant, Offsets::exactly(0));
            while base.is(Opcode::AddrSpaceCast) || base.is(Opcode::GetElementPtr) {
                if base.is(Opcode::GetElementPtr) {
                    step = layout.gep_constant(base).map_or(Offsets::Unknown, |bytes| step.shifted(bytes));
                }
                base = base.operand(0);
            }
            let size = layout.store_size(constant.ty()).unwrap_or(ANY_SIZE);
            let is_word = size == self.program.word && (offset as u64).is_multiple_of(size);
            let is_shared = |global: &Global| {
                global.space().and_then(|space| self.program.gpu.memory(space)) == Some(Memory::Shared)
            };
            let value = match base.as_global().filter(|global| is_word && !is_shared(global)) {
                Some(global) => {
                    let mut targets = self.global_unfilled(global, world);
                    targets.objects.iter_mut().for_each(|entry| entry.1 = step.clone());
                    targets
                }
                None if constant.is_zero() => Marks::NULL.into(),
                None => Marks::DATA.into(),
            };
            let place = Place { offsets: Offsets::exactly(offset), size };
            self.objects.all[table as usize].contents.write(
                place,
                &value,
                self.program.word,
                self.budget,
                &mut Vec::new(),
            );
        }
    }

    /// Whether an access moves whole words of the object, and so whole pointers.
    fn is_whole(&self, index: u32, place: &Place, span: Span) -> bool {
        let word = self.program.word;
        let is_aligned = span.alignment >= word && self.objects.all[index as usize].alignment >= word;
        span.words && (is_aligned || place.offsets.are_multiples_of(word))
    }

    pub(super) fn read(&mut self, task: Task, address: &Targets, span: Span) -> Targets {
        let mut found = Targets::default();
        if address.marks.contains(Marks::ANONYMOUS) {
            // No kernel can write constant memory, so all that is there came from the host.
            found.marks |= if address.marks & Marks::SPACES == Marks::CONSTANT { self.host } else { Marks::DATA };
        }
        let mut is_whole = span.words;
        for (id, offsets) in &address.objects {
            let (ObjectId::Mutable(index) | ObjectId::Table(index)) = *id else {
                found.marks |= Marks::DATA;
                continue;
            };
            let object = &mut self.objects.all[index as usize];
            if object.lost {
                // All that it holds has leaked, and is among the addresses from outside.
                found.marks |= Marks::DATA;
                continue;
            }
            if !span.words && !object.contents.all.is_tainted(self.program.gpu) {
                object.number_readers.push(task);
                continue;
            }
            let place = Place { offsets: offsets.shifted(span.offset), size: span.size };
            is_whole &= self.is_whole(index, &place, span);
            let object = &mut self.objects.all[index as usize];
            object.readers.insert(task);
            match place.words(self.program.word) {
                Some(words) => {
                    words.into_iter().for_each(|word| _ = object.word_readers.entry(word).or_default().insert(task))
                }
                None => _ = object.pattern_readers.insert(task),
            }
            object.contents.read(&place, span.words, self.program.word, self.budget.max_offsets, &mut found);
        }
        // Another lane's stack holds addresses of that stack.
        if found.marks.contains(Marks::LOCAL) && self.may_be_another_lanes(task, address) {
            found.marks |= Marks::FOREIGN;
        }
        if is_whole || address.is_empty() { found } else { self.as_data(&found) }
    }

    /// Whether lanes can reach each other's stacks, and `address` may be of memory that is not this lane's alone.
    fn may_be_another_lanes(&self, task: Task, address: &Targets) -> bool {
        self.flows_of(task.instance).lanes_share_stacks && address.marks.intersects(Marks::SPACES - Marks::LOCAL)
    }

    /// What is left of a value when it is taken apart.
    pub(super) fn as_data(&self, value: &Targets) -> Targets {
        let mut data = value.taint(self.program.gpu);
        data.marks |= Marks::DATA;
        data
    }

    pub(super) fn write(&mut self, task: Task, address: &Targets, span: Span, value: &Targets) {
        if address.marks.contains(Marks::ANONYMOUS) {
            self.leak(task, value, Escape::Stored);
        }
        // Another lane may load it, for which it is no address of its own stack.
        let is_handed_over = value.marks.contains(Marks::LOCAL) && self.may_be_another_lanes(task, address);
        let handed_over = is_handed_over.then(|| Targets { marks: value.marks | Marks::FOREIGN, ..value.clone() });
        let value = handed_over.as_ref().unwrap_or(value);
        let (data, is_tainted) = (self.as_data(value), value.is_tainted(self.program.gpu));
        let mut dropped = Vec::new();
        for (id, offsets) in &address.objects {
            let ObjectId::Mutable(index) = *id else { continue };
            if self.objects.all[index as usize].lost {
                self.leak(task, value, Escape::Stored);
                continue;
            }
            let place = Place { offsets: offsets.shifted(span.offset), size: span.size };
            let value = if self.is_whole(index, &place, span) { value } else { &data };
            let object = &mut self.objects.all[index as usize];
            if is_tainted {
                object.tainted_writes.entry(task.instance).or_insert((task, Marks::empty())).1 |= value.marks;
            }
            let changed = object.contents.write(place, value, self.program.word, self.budget, &mut dropped);
            let has_pattern_readers = !object.pattern_readers.is_empty();
            let sleepers = if is_tainted { std::mem::take(&mut object.number_readers) } else { Vec::new() };
            let readers: Vec<Task> =
                changed.words.iter().filter_map(|word| object.word_readers.get(word)).flatten().copied().collect();
            readers.into_iter().chain(sleepers).for_each(|reader| self.enqueue(reader));
            if changed.pattern {
                self.objects.schedule(index, Wake::All);
            } else if has_pattern_readers && !changed.words.is_empty() {
                self.objects.schedule(index, Wake::Patterns);
            }
        }
        self.overflow(task, dropped);
    }

    pub(super) fn transfer(&mut self, task: Task, to: &Targets, from: &Targets, span: Span) {
        let word = self.program.word;
        let (words, tail) = (span.size / word, span.size % word);
        let piece = |index: u64, size: u64| Span {
            offset: (index * word) as i64,
            size,
            words: span.words && size >= word,
            ..span
        };
        let pieces: Vec<Span> = match words {
            ..=MAX_COPIED_WORDS if !from.objects.is_empty() => (0..words).map(|index| piece(index, word)).collect(),
            _ => vec![piece(0, words * word)],
        };
        for piece in pieces.into_iter().chain([piece(words, tail)]).filter(|piece| piece.size > 0) {
            let value = self.read(task, from, piece);
            if !value.is_empty() {
                self.write(task, to, piece, &value);
            }
        }
    }

    /// Makes objects reachable by anonymous pointers.
    pub(super) fn lose(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        let mut work: Vec<ObjectId> = ids.into_iter().collect();
        while let Some(id) = work.pop() {
            let ObjectId::Mutable(index) = id else { continue };
            let object = &mut self.objects.all[index as usize];
            if std::mem::replace(&mut object.lost, true) {
                continue;
            }
            work.extend(object.contents.all.objects.iter().map(|entry| entry.0));
            for (task, marks) in std::mem::take(&mut object.tainted_writes).into_values() {
                self.note_leak(task, marks, Escape::Stored);
            }
            self.objects.schedule(index, Wake::All);
        }
    }
}
