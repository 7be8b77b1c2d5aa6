//! The constraints that name, read and write objects.

use super::contents::Place;
use super::objects::{Task, Wake};
use super::state::{Hypothesis, LeakKind, Solver};
use super::targets::{ObjectId, Targets};
use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::constraints::{BodyId, Source, Span};
use crate::analysis::points_to::spaces::SpaceSet;

/// A `memcpy` of more words than this mixes all that it copies.
const MAX_COPIED_WORDS: u64 = 64;

impl Solver<'_> {
    /// What `source` is where `body` names it.
    pub(super) fn address(&mut self, source: Source, body: BodyId, hypothesis: Hypothesis) -> Targets {
        let (id, space) = match source {
            Source::Spaces(spaces) => return spaces.into(),
            Source::Function(body) => (ObjectId::Function(body), SpaceSet::GLOBAL),
            Source::Table(index, space) => (ObjectId::Table(index as u32), space),
            Source::Object(space, alignment) => (ObjectId::Mutable(self.objects.add(alignment)), space),
            Source::Shared(index) => {
                let variable = &self.system.shared[index];
                let key = (index, hypothesis as u8, self.objects.launches.owner(index, body));
                let object =
                    self.objects.shared.get(&key).copied().unwrap_or_else(|| self.objects.add(variable.alignment));
                let id = ObjectId::Mutable(*self.objects.shared.entry(key).or_insert(object));
                // Unknown code can name a shared variable, or call a function that does.
                self.escape((hypothesis >= Hypothesis::UnknownCode || variable.has_escaped).then_some(id));
                (id, SpaceSet::SHARED)
            }
        };
        Targets::object(id, Offsets::exactly(0), space)
    }

    /// Makes the tables the first objects.
    pub(super) fn fill_tables(&mut self) {
        for table in &self.system.tables {
            let index = self.objects.add(table.alignment) as usize;
            for &(offset, size, source, step) in &table.members {
                let mut value = self.address(source, BodyId::default(), self.host);
                value.objects.iter_mut().for_each(|entry| entry.1 = step.map_or(Offsets::Unknown, Offsets::exactly));
                let (place, contents) =
                    (Place { offsets: Offsets::exactly(offset), size }, &mut self.objects.all[index].contents);
                contents.write(place, &value, &self.rules, &mut Vec::new());
            }
        }
    }

    /// Whether an access moves whole words of the object, and so whole pointers.
    fn is_whole(&self, index: u32, place: &Place, span: Span) -> bool {
        let word = self.rules.word;
        let is_aligned = span.alignment >= word && self.objects.all[index as usize].alignment >= word;
        span.words && (is_aligned || place.offsets.are_multiples_of(word))
    }

    pub(super) fn read(&mut self, task: Task, address: &Targets, span: Span) -> Targets {
        let mut found = Targets::default();
        if address.spaces.contains(SpaceSet::UNKNOWN_MEMORY) {
            // No kernel can write constant memory, so all that is there came from the host.
            found.spaces |= if address.spaces & SpaceSet::SPACES == SpaceSet::CONSTANT {
                self.host.unknown_memory()
            } else {
                SpaceSet::DATA
            };
        }
        let mut is_whole = span.words;
        for (id, offsets) in &address.objects {
            let (ObjectId::Mutable(index) | ObjectId::Table(index)) = *id else {
                found.spaces |= SpaceSet::DATA;
                continue;
            };
            let object = &mut self.objects.all[index as usize];
            if object.has_escaped {
                // All that it holds has leaked, and is among the addresses from unknown memory.
                found.spaces |= SpaceSet::DATA;
                continue;
            }
            if !span.words && !object.contents.all.is_tainted(self.rules.features) {
                object.number_readers.push(task);
                continue;
            }
            let place = Place { offsets: offsets.shifted(span.offset), size: span.size };
            is_whole &= self.is_whole(index, &place, span);
            let object = &mut self.objects.all[index as usize];
            object.readers.insert(task);
            match place.words(self.rules.word) {
                Some(words) => {
                    words.into_iter().for_each(|word| _ = object.word_readers.entry(word).or_default().insert(task))
                }
                None => _ = object.pattern_readers.insert(task),
            }
            object.contents.read(&place, span.words, self.rules.word, self.rules.options.max_offsets, &mut found);
        }
        // Another lane's stack holds addresses of that stack.
        if found.spaces.contains(SpaceSet::LOCAL) && self.may_be_another_lanes(task, address) {
            found.spaces |= SpaceSet::ANY_SPACE;
        }
        if is_whole || address.is_empty() { found } else { self.as_data(&found) }
    }

    /// Whether lanes can reach each other's stacks, and `address` may be of memory that is not this lane's alone.
    fn may_be_another_lanes(&self, task: Task, address: &Targets) -> bool {
        self.body_of(task.context).lanes_share_stacks && address.spaces.intersects(SpaceSet::SPACES - SpaceSet::LOCAL)
    }

    /// What is left of a value when it is taken apart.
    pub(super) fn as_data(&self, value: &Targets) -> Targets {
        let mut data = value.taint(self.rules.features);
        data.spaces |= SpaceSet::DATA;
        data
    }

    pub(super) fn write(&mut self, task: Task, address: &Targets, span: Span, value: &Targets) {
        if address.spaces.contains(SpaceSet::UNKNOWN_MEMORY) {
            self.leak(task, value, LeakKind::Stored);
        }
        // Another lane may load it, for which it is no address of its own stack.
        let is_handed_over = value.spaces.contains(SpaceSet::LOCAL) && self.may_be_another_lanes(task, address);
        let handed_over =
            is_handed_over.then(|| Targets { spaces: value.spaces | SpaceSet::ANY_SPACE, ..value.clone() });
        let value = handed_over.as_ref().unwrap_or(value);
        let (data, is_tainted) = (self.as_data(value), value.is_tainted(self.rules.features));
        let mut dropped = Vec::new();
        for (id, offsets) in &address.objects {
            let ObjectId::Mutable(index) = *id else { continue };
            if self.objects.all[index as usize].has_escaped {
                self.leak(task, value, LeakKind::Stored);
                continue;
            }
            let place = Place { offsets: offsets.shifted(span.offset), size: span.size };
            let value = if self.is_whole(index, &place, span) { value } else { &data };
            let object = &mut self.objects.all[index as usize];
            if is_tainted {
                object.tainted_writes.entry(task.context).or_insert((task, SpaceSet::empty())).1 |= value.spaces;
            }
            let changed = object.contents.write(place, value, &self.rules, &mut dropped);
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
        let word = self.rules.word;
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

    /// Makes objects reachable by pointers into unknown memory.
    pub(super) fn escape(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        let mut work: Vec<ObjectId> = ids.into_iter().collect();
        while let Some(id) = work.pop() {
            let ObjectId::Mutable(index) = id else { continue };
            let object = &mut self.objects.all[index as usize];
            if std::mem::replace(&mut object.has_escaped, true) {
                continue;
            }
            work.extend(object.contents.all.objects.iter().map(|entry| entry.0));
            for (task, spaces) in std::mem::take(&mut object.tainted_writes).into_values() {
                self.note_leak(task, spaces, LeakKind::Stored);
            }
            self.objects.schedule(index, Wake::All);
        }
    }
}
