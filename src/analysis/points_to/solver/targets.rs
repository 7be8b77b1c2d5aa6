//! The lattice: what a value may point to, or carry the address of.

use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::constraints::BodyId;
use crate::analysis::points_to::spaces::SpaceSet;
use crate::gpu::Features;
use crate::options::Options;

#[derive(Clone, Copy)]
pub struct Rules {
    pub features: &'static Features,
    /// The bytes of a generic pointer.
    pub word: u64,
    pub options: Options,
    /// Whether to note where `max-offsets` costs precision.
    pub notes_coarse: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum ObjectId {
    /// An alloca, a `byval` parameter or a shared variable.
    Mutable(u32),
    /// A constant table of pointers.
    Table(u32),
    Function(BodyId),
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Targets {
    pub spaces: SpaceSet,
    /// In the order of their ids.
    pub objects: Vec<(ObjectId, Offsets)>,
}

impl From<SpaceSet> for Targets {
    fn from(spaces: SpaceSet) -> Self {
        Self { spaces, objects: Vec::new() }
    }
}

impl Targets {
    pub fn object(id: ObjectId, offsets: Offsets, space: SpaceSet) -> Self {
        Self { spaces: space, objects: vec![(id, offsets)] }
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().map(|entry| entry.0)
    }

    pub fn is_empty(&self) -> bool {
        self.spaces.is_empty() && self.objects.is_empty()
    }

    /// Adds `other`, and says whether that changed anything. A set of offsets holds at most `max_offsets`.
    pub fn join(&mut self, other: &Self, max_offsets: usize) -> bool {
        let mut changed = !self.spaces.contains(other.spaces);
        self.spaces |= other.spaces;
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

    /// Like [`Self::join`], but keeps at most `max_targets`. Those that it drops go to `dropped`, to escape.
    pub fn join_within(&mut self, other: &Self, budget: &Options, dropped: &mut Vec<ObjectId>) -> bool {
        let before = self.spaces;
        let changed = self.join(other, budget.max_offsets);
        if self.objects.len() > budget.max_targets || self.spaces.contains(SpaceSet::OVERFLOWED) {
            self.spaces |= SpaceSet::OVERFLOWED | SpaceSet::UNKNOWN_MEMORY;
            dropped.extend(self.objects.drain(..).map(|entry| entry.0));
            return self.spaces != before;
        }
        changed
    }

    /// Whether a join would list at most so many objects, or no more than one side does.
    pub fn has_room_for(&self, other: &Self, most: usize) -> bool {
        let (ours, theirs) = (self.objects.len(), other.objects.len());
        ours + theirs - self.in_common(other).count() <= most.max(ours).max(theirs)
    }

    /// Whether `size` bytes at this address may share one with `other_size` bytes at `other`.
    pub fn may_overlap(&self, size: u64, other: &Self, other_size: u64) -> bool {
        if (self.spaces | other.spaces).contains(SpaceSet::UNKNOWN_MEMORY)
            && self.spaces.with_views().intersects(other.spaces.with_views())
        {
            return true;
        }
        self.in_common(other).any(|(ours, theirs)| ours.may_overlap(size, theirs, other_size))
    }

    /// The same objects, at any offset.
    pub fn at_any_offset(mut self) -> Self {
        self.objects.iter_mut().for_each(|entry| entry.1 = Offsets::Unknown);
        self
    }

    /// The part that a number computed from this value could give away: addresses that are not global.
    pub fn taint(&self, gpu: &Features) -> Self {
        let mutable = self.objects.iter().filter(|entry| matches!(entry.0, ObjectId::Mutable(_)));
        Self {
            spaces: (self.spaces & (SpaceSet::SPACES | SpaceSet::DISTANCES)) - SpaceSet::global_on(gpu),
            objects: mutable.map(|entry| (entry.0, Offsets::Unknown)).collect(),
        }
    }

    pub fn is_tainted(&self, gpu: &Features) -> bool {
        !SpaceSet::global_on(gpu).contains(self.spaces & SpaceSet::SPACES)
            || self.objects.first().is_some_and(|entry| matches!(entry.0, ObjectId::Mutable(_)))
    }
}
