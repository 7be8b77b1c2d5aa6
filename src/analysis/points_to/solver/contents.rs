//! What one object may hold, word by word. Nothing is ever overwritten: any thread's store, at any time, counts.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::targets::{ObjectId, Rules, Targets};
use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::spaces::SpaceSet;

/// An access at more offsets than this, or over more words, is kept as a pattern and not word by word.
const MAX_LISTED: usize = 64;
/// Past this many patterns, further ones count for the whole object.
const MAX_PATTERNS: usize = 64;
/// Past this many words, a read of a pattern sees the whole object.
const MAX_SCANNED: usize = 1024;

/// Some bytes of an object.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Place {
    pub offsets: Offsets,
    pub size: u64,
}

impl Place {
    /// The words that it touches, if those are few.
    pub fn words(&self, word: u64) -> Option<SmallVec<[i64; 2]>> {
        let starts = self.offsets.values(MAX_LISTED)?;
        if (starts.len() as u64).saturating_mul(self.size.div_ceil(word)) > MAX_LISTED as u64 {
            return None;
        }
        let index = |offset: i64| offset.div_euclid(word as i64);
        Some(
            starts
                .into_iter()
                .flat_map(|start| index(start)..=index(start.saturating_add(self.size as i64 - 1)))
                .collect(),
        )
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.offsets.may_overlap(self.size, &other.offsets, other.size)
    }

    fn overlaps_word(&self, index: i64, word: u64) -> bool {
        self.overlaps(&Self { offsets: Offsets::exactly(index * word as i64), size: word })
    }
}

#[derive(Default)]
pub struct Contents {
    /// The words that have had nothing but plain data: most of any object.
    data: BTreeSet<i64>,
    words: BTreeMap<i64, Targets>,
    patterns: Vec<(Place, Targets)>,
    /// All that has been written, anywhere.
    pub all: Targets,
}

/// Where a write made a difference.
#[derive(Default)]
pub struct Changed {
    pub words: SmallVec<[i64; 2]>,
    pub pattern: bool,
}

impl Contents {
    pub fn write(&mut self, place: Place, value: &Targets, rules: &Rules, dropped: &mut Vec<ObjectId>) -> Changed {
        let (word, budget) = (rules.word, &rules.options);
        self.all.join_within(value, budget, dropped);
        let mut changed = Changed::default();
        if let Some(words) = place.words(word) {
            let is_data = value.spaces == SpaceSet::DATA && value.objects.is_empty();
            let mut write = |&index: &i64| match is_data {
                true => self.data.insert(index),
                false => self.words.entry(index).or_default().join_within(value, budget, dropped),
            };
            changed.words = words.into_iter().filter(&mut write).collect();
            return changed;
        }
        let find =
            |patterns: &[(Place, Targets)], place: &Place| patterns.iter().position(|pattern| pattern.0 == *place);
        let is_over = self.patterns.len() >= MAX_PATTERNS && find(&self.patterns, &place).is_none();
        let place = if is_over { Place { offsets: Offsets::Unknown, size: word } } else { place };
        let at = find(&self.patterns, &place).unwrap_or_else(|| {
            self.patterns.push((place, Targets::default()));
            self.patterns.len() - 1
        });
        changed.pattern |= self.patterns[at].1.join_within(value, budget, dropped);
        changed
    }

    fn is_large(&self) -> bool {
        self.words.len() + self.data.len() > MAX_SCANNED
    }

    /// Adds all that may be at `place` to `found`. A reader that takes its result for data anyway need not `want_data`.
    pub fn read(&self, place: &Place, want_data: bool, word: u64, max_offsets: usize, found: &mut Targets) {
        let mut add = |value: &Targets| _ = found.join(value, max_offsets);
        let has_data = if let Some(words) = place.words(word) {
            words.iter().filter_map(|index| self.words.get(index)).for_each(&mut add);
            want_data && words.iter().any(|index| self.data.contains(index))
        } else if self.is_large() {
            return add(&self.all);
        } else {
            self.words.iter().filter(|entry| place.overlaps_word(*entry.0, word)).for_each(|entry| add(entry.1));
            want_data && self.data.iter().any(|&index| place.overlaps_word(index, word))
        };
        let matters = |value: &Targets| want_data || value.spaces != SpaceSet::DATA;
        self.patterns
            .iter()
            .filter(|pattern| matters(&pattern.1) && place.overlaps(&pattern.0))
            .for_each(|pattern| add(&pattern.1));
        if has_data {
            found.spaces |= SpaceSet::DATA;
        }
    }
}
