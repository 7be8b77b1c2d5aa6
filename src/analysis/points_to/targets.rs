//! The lattice: what a value may point to, or carry the address of.

use bitflags::bitflags;

use crate::analysis::offsets::Offsets;
use crate::target::{Gpu, Memory};

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Marks: u16 {
        const GLOBAL = 1 << 0;
        const SHARED = 1 << 1;
        const CONSTANT = 1 << 2;
        const LOCAL = 1 << 3;
        const PARAMETER = 1 << 4;
        const CLUSTER = 1 << 5;
        /// Any space, by way of code or memory that we cannot follow.
        const FOREIGN = 1 << 6;
        const SPACES = (1 << 7) - 1;

        /// May point to memory that is not listed: global or constant memory, or an object that has been lost.
        const ANONYMOUS = 1 << 7;
        /// May be bits that we did not follow. Used as a pointer, they are an address from outside.
        const DATA = 1 << 8;
        const NULL = 1 << 9;
        /// Had more objects than the budget allows. They have been lost, as will all that are added.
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

const MEMORIES: [(Marks, Memory); 6] = [
    (Marks::GLOBAL, Memory::Global),
    (Marks::SHARED, Memory::Shared),
    (Marks::CONSTANT, Memory::Constant),
    (Marks::LOCAL, Memory::Local),
    (Marks::PARAMETER, Memory::Parameter),
    (Marks::CLUSTER, Memory::Cluster),
];

impl Marks {
    pub fn of(memory: Option<Memory>) -> Self {
        MEMORIES.iter().find(|row| Some(row.1) == memory).map_or(Self::FOREIGN, |row| row.0)
    }

    /// The spaces whose generic addresses are addresses of global memory.
    pub fn global_on(gpu: Gpu) -> Self {
        if gpu.is_part_of_global(Memory::Constant) { Self::GLOBAL | Self::CONSTANT } else { Self::GLOBAL }
    }

    /// These spaces, and all others through which the same bytes may be seen.
    fn with_views(self) -> Self {
        let views = [Self::GLOBAL | Self::CONSTANT, Self::SHARED | Self::CLUSTER, Self::LOCAL | Self::PARAMETER];
        if self.contains(Self::FOREIGN) {
            Self::SPACES
        } else {
            views.into_iter().filter(|&view| self.intersects(view)).collect()
        }
    }

    pub fn memories(self) -> impl Iterator<Item = Memory> {
        MEMORIES.into_iter().filter(move |row| self.contains(row.0)).map(|row| row.1)
    }

    /// The one memory that a pointer with these marks can access. A pointer that is only ever null accesses none, so
    /// global will do. One with no marks at all was never given a value, and is left alone.
    pub fn sole_memory(self, gpu: Gpu) -> Option<Memory> {
        let spaces = self & Self::SPACES;
        match MEMORIES.iter().find(|row| row.0 == spaces) {
            // AMDGPU's stack instructions take their base as unsigned.
            _ if self.contains(Self::BEFORE_STACK_OBJECT) && gpu == Gpu::Amdgpu => None,
            Some(row) => Some(row.1),
            None => (!self.is_empty() && Self::global_on(gpu).contains(spaces)).then_some(Memory::Global),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum ObjectId {
    /// An alloca, a `byval` parameter or a shared variable.
    Mutable(u32),
    /// A constant table of pointers.
    Table(u32),
    Function(u32),
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Targets {
    pub marks: Marks,
    /// In the order of their ids.
    pub objects: Vec<(ObjectId, Offsets)>,
}

impl From<Marks> for Targets {
    fn from(marks: Marks) -> Self {
        Self { marks, objects: Vec::new() }
    }
}

impl Targets {
    pub fn object(id: ObjectId, offsets: Offsets, space: Marks) -> Self {
        Self { marks: space, objects: vec![(id, offsets)] }
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty() && self.objects.is_empty()
    }

    /// Adds `other`, and says whether that changed anything. A set of offsets holds at most `max_offsets`.
    pub fn join(&mut self, other: &Self, max_offsets: usize) -> bool {
        let mut changed = !self.marks.contains(other.marks);
        self.marks |= other.marks;
        for (id, offsets) in &other.objects {
            match self.objects.binary_search_by_key(id, |entry| entry.0) {
                Ok(at) => changed |= self.objects[at].1.widen(offsets, max_offsets),
                Err(at) => {
                    self.objects.insert(at, (*id, offsets.clone()));
                    changed = true;
                }
            }
        }
        changed
    }

    /// Whether `max_offsets` makes a [join](Self::join) take in an offset that neither side has.
    pub fn join_is_coarse(&self, other: &Self, max_offsets: usize) -> bool {
        self.in_common(other).any(|(ours, theirs)| ours.join_is_coarse(theirs, max_offsets))
    }

    /// Each side's offsets in the objects that both list.
    fn in_common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Offsets, &'a Offsets)> {
        self.objects.iter().filter_map(|(id, offsets)| {
            let at = other.objects.binary_search_by_key(id, |entry| entry.0).ok()?;
            Some((offsets, &other.objects[at].1))
        })
    }

    /// Like [`Self::join`], but keeps at most `max_objects`. Those that it drops go to `dropped`, to be lost.
    pub fn join_within(&mut self, other: &Self, budget: Budget, dropped: &mut Vec<ObjectId>) -> bool {
        let before = self.marks;
        let changed = self.join(other, budget.max_offsets);
        if self.objects.len() > budget.max_objects || self.marks.contains(Marks::OVERFLOWED) {
            self.marks |= Marks::OVERFLOWED | Marks::ANONYMOUS;
            dropped.extend(self.objects.drain(..).map(|entry| entry.0));
            return self.marks != before;
        }
        changed
    }

    /// Whether `size` bytes at this address may share one with `other_size` bytes at `other`.
    pub fn may_overlap(&self, size: u64, other: &Self, other_size: u64) -> bool {
        if (self.marks | other.marks).contains(Marks::ANONYMOUS)
            && self.marks.with_views().intersects(other.marks.with_views())
        {
            return true;
        }
        self.in_common(other).any(|(ours, theirs)| ours.may_overlap(size, theirs, other_size))
    }

    /// The same objects, at any offset.
    pub fn blurred(mut self) -> Self {
        self.objects.iter_mut().for_each(|entry| entry.1 = Offsets::Unknown);
        self
    }

    /// The part that a number computed from this value could give away: addresses that are not global.
    pub fn taint(&self, gpu: Gpu) -> Self {
        let mutable = self.objects.iter().filter(|entry| matches!(entry.0, ObjectId::Mutable(_)));
        Self {
            marks: (self.marks & (Marks::SPACES | Marks::DISTANCES)) - Marks::global_on(gpu),
            objects: mutable.map(|entry| (entry.0, Offsets::Unknown)).collect(),
        }
    }

    pub fn is_tainted(&self, gpu: Gpu) -> bool {
        !Marks::global_on(gpu).contains(self.marks & Marks::SPACES)
            || self.objects.first().is_some_and(|entry| matches!(entry.0, ObjectId::Mutable(_)))
    }
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub max_offsets: usize,
    pub max_objects: usize,
}
