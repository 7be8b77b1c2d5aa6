//! The objects, and the constraints that wait for a write to one.

use std::collections::VecDeque;

use super::contents::Contents;
use super::launches::Launches;
use super::targets::ObjectId;
use crate::analysis::points_to::constraints::{BodyId, System};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::{Map, OrderedMap, OrderedSet};

/// One constraint of one context.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Task {
    pub context: u32,
    pub constraint: u32,
}

#[derive(Default)]
pub struct Object {
    pub alignment: u64,
    pub contents: Contents,
    /// Pointers into unknown memory may reach it, so it may hold anything from there, and all that it holds has leaked.
    pub has_escaped: bool,
    /// One write of a non-global address by each context. These leak if the object escapes.
    pub tainted_writes: OrderedMap<u32, (Task, SpaceSet)>,
    pub word_readers: Map<i64, OrderedSet<Task>>,
    pub pattern_readers: OrderedSet<Task>,
    pub readers: OrderedSet<Task>,
    /// Readers of plain numbers, which need not run again until the object holds an address that is not global.
    pub number_readers: Vec<Task>,
    wake: Option<Wake>,
}

/// The readers that a write has outdated, beyond those of the words that it touched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wake {
    Patterns,
    All,
}

pub struct Objects {
    pub all: Vec<Object>,
    /// A shared variable is another object under each hypothesis, which is given by its number, and for each owner.
    pub shared: Map<(usize, u8, Option<BodyId>), u32>,
    pub launches: Launches,
    /// Objects whose readers wake when nothing else is left to do, so that many writes cost one wake.
    written: VecDeque<u32>,
}

impl Objects {
    pub fn of(system: &System) -> Self {
        Self { all: Vec::new(), shared: Map::default(), launches: Launches::of(system), written: VecDeque::new() }
    }

    pub fn add(&mut self, alignment: u64) -> u32 {
        self.all.push(Object { alignment, ..Object::default() });
        self.all.len() as u32 - 1
    }

    /// The spaces of the pointers that an object holds.
    pub fn held(&self, id: ObjectId) -> SpaceSet {
        if let ObjectId::Mutable(index) = id {
            self.all[index as usize].contents.all.spaces & SpaceSet::SPACES
        } else {
            SpaceSet::empty()
        }
    }

    pub fn schedule(&mut self, index: u32, wake: Wake) {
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
