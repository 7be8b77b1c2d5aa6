//! Finds the accesses of one object that may overlap given bytes, without looking at the rest.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::Set;
use crate::analysis::{Access, Offsets};

/// How many comparisons an object may take, for each access that it has.
const COMPARISONS_EACH: usize = 64;
const COMPARISONS_AT_LEAST: usize = 1 << 16;

pub struct Overlaps<'a> {
    /// By their first byte, in classes by how far they reach: at most 2 to the power of the key. So a search needs
    /// to start only that far back.
    classes: BTreeMap<u32, Vec<(i128, &'a Access)>>,
    comparisons_left: Cell<usize>,
}

/// The first byte that may be touched, and the one after the last.
fn extent(offsets: &Offsets, size: u64) -> (i128, i128) {
    let (first, last) = offsets.hull().map_or((i64::MIN, i64::MAX), |hull| (hull.first, hull.last));
    (first.into(), i128::from(last) + i128::from(size))
}

impl<'a> Overlaps<'a> {
    /// Accesses that differ only in their instruction count as one. `total` sets the budget.
    pub fn of(accesses: impl Iterator<Item = &'a Access>, total: usize) -> Self {
        let mut seen = Set::default();
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for access in accesses.filter(|access| seen.insert((&access.offsets, access.size, access.content))) {
            let (start, end) = extent(&access.offsets, access.size.most());
            classes.entry(end.abs_diff(start).next_power_of_two().ilog2()).or_default().push((start, access));
        }
        classes.values_mut().for_each(|class| class.sort_by_key(|entry| entry.0));
        Self { classes, comparisons_left: Cell::new(COMPARISONS_AT_LEAST + COMPARISONS_EACH * total) }
    }

    /// Whether `test` holds for each access that may overlap these bytes. Past the budget the answer is no.
    pub fn all(&self, offsets: &Offsets, size: u64, mut test: impl FnMut(&Access) -> bool) -> bool {
        let (start, end) = extent(offsets, size);
        let mut near = self.classes.iter().flat_map(|(reach, class)| {
            let first = class.partition_point(|entry| entry.0 + (1 << reach) <= start);
            class[first..].iter().take_while(move |entry| entry.0 < end)
        });
        near.all(|(_, access)| {
            self.comparisons_left.set(self.comparisons_left.get().saturating_sub(1));
            !self.ran_out() && (!access.overlaps(offsets, size) || test(access))
        })
    }

    pub fn ran_out(&self) -> bool {
        self.comparisons_left.get() == 0
    }
}
