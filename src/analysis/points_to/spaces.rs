//! The spaces that a value may be an address in, and what else it may be.

use std::fmt;

use bitflags::bitflags;

use crate::gpu::{Features, Memory};

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub struct SpaceSet: u16 {
        const GLOBAL = 1 << 0;
        const SHARED = 1 << 1;
        const CONSTANT = 1 << 2;
        const LOCAL = 1 << 3;
        const PARAMETER = 1 << 4;
        const CLUSTER = 1 << 5;
        /// Any space, by way of code or memory that we cannot follow.
        const ANY_SPACE = 1 << 6;
        const SPACES = (1 << 7) - 1;

        /// May point to memory that is not listed: global or constant memory, or an object that has escaped.
        const UNKNOWN_MEMORY = 1 << 7;
        /// May be bits that we did not follow. Used as a pointer, they are an address from unknown memory.
        const DATA = 1 << 8;
        const NULL = 1 << 9;
        /// Had more objects than the budget allows. They have escaped, as will all that are added.
        const OVERFLOWED = 1 << 10;
        /// A number that is computed from the distance between two objects.
        const DISTANCE = 1 << 11;
        /// The same, for objects that may be in different spaces.
        const FAR_DISTANCE = 1 << 12;
        /// Is computed from a place before a stack object, as a 1-based array is. As an offset, that may be negative.
        const BEFORE_STACK_OBJECT = 1 << 13;
        const DISTANCES = Self::DISTANCE.bits() | Self::FAR_DISTANCE.bits();
    }
}

const MEMORIES: [(SpaceSet, Memory); 6] = [
    (SpaceSet::GLOBAL, Memory::Global),
    (SpaceSet::SHARED, Memory::Shared),
    (SpaceSet::CONSTANT, Memory::Constant),
    (SpaceSet::LOCAL, Memory::Local),
    (SpaceSet::PARAMETER, Memory::Parameter),
    (SpaceSet::CLUSTER, Memory::Cluster),
];

impl SpaceSet {
    pub fn of(memory: Option<Memory>) -> Self {
        MEMORIES.iter().find(|row| Some(row.1) == memory).map_or(Self::ANY_SPACE, |row| row.0)
    }

    /// The spaces whose generic addresses are addresses of global memory.
    pub fn global_on(gpu: &Features) -> Self {
        if gpu.constant_is_global { Self::GLOBAL | Self::CONSTANT } else { Self::GLOBAL }
    }

    /// These spaces, and all others through which the same bytes may be seen.
    pub(super) fn with_views(self) -> Self {
        let views = [Self::GLOBAL | Self::CONSTANT, Self::SHARED | Self::CLUSTER, Self::LOCAL | Self::PARAMETER];
        if self.contains(Self::ANY_SPACE) {
            Self::SPACES
        } else {
            views.into_iter().filter(|&view| self.intersects(view)).collect()
        }
    }

    pub fn memories(self) -> impl Iterator<Item = Memory> {
        MEMORIES.into_iter().filter(move |row| self.contains(row.0)).map(|row| row.1)
    }

    /// The one memory that a pointer with this set can access. A pointer that is only ever null accesses none, so
    /// global will do. One whose set is empty was never given a value, and is left alone.
    pub fn sole_memory(self, gpu: &Features) -> Option<Memory> {
        let spaces = self & Self::SPACES;
        match MEMORIES.iter().find(|row| row.0 == spaces) {
            _ if self.contains(Self::BEFORE_STACK_OBJECT) && gpu.has_unsigned_stack_offsets => None,
            Some(row) => Some(row.1),
            None => (!self.is_empty() && Self::global_on(gpu).contains(spaces)).then_some(Memory::Global),
        }
    }
}

impl fmt::Debug for SpaceSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        bitflags::parser::to_writer(self, out)
    }
}
