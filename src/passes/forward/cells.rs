//! What is known of memory at one point of a function, with a log to go back to an earlier point.

use std::collections::BTreeMap;

use super::bytes::Bytes;
use crate::Map;
use crate::analysis::Offsets;
use crate::ir::Value;

/// Who else can change the bytes at a base. Each class is forgotten whenever an earlier one is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Class {
    /// An object that only its listed accesses reach.
    Private,
    /// Another whole object: a variable, or an alloca that escapes.
    Named,
    /// A pointer that may be into anything.
    Unnamed,
}

/// A pointer from which offsets count.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Base {
    pub pointer: Value,
    pub class: Class,
}

/// Bytes up to `end` that one write left, which began at `origin`.
#[derive(Clone, Copy)]
pub struct Cell {
    pub origin: i64,
    pub end: i64,
    pub bytes: Bytes,
    time: u64,
}

#[derive(Default)]
struct Region {
    /// By their first byte. No two overlap.
    cells: BTreeMap<i64, Cell>,
    forgotten: u64,
}

enum Undo {
    Cell(Base, i64, Option<Cell>),
    Region(Base, u64),
    Classes([u64; 3]),
}

/// A write that meets more cells than this forgets its whole base instead.
const MOST_CELLS_MET: usize = 64;

/// Forgetting only notes the time, which outdates the older cells. So it costs the same however much is known.
#[derive(Default)]
pub struct Cells {
    regions: Map<Base, Region>,
    forgotten: [u64; 3],
    clock: u64,
    log: Vec<Undo>,
}

impl Cells {
    pub fn checkpoint(&self) -> usize {
        self.log.len()
    }

    pub fn roll_back(&mut self, checkpoint: usize) {
        for undo in self.log.drain(checkpoint..).rev() {
            match undo {
                Undo::Cell(base, start, Some(cell)) => {
                    _ = self.regions.entry(base).or_default().cells.insert(start, cell)
                }
                Undo::Cell(base, start, None) => _ = self.regions.entry(base).or_default().cells.remove(&start),
                Undo::Region(base, time) => self.regions.entry(base).or_default().forgotten = time,
                Undo::Classes(times) => self.forgotten = times,
            }
        }
    }

    /// Forgets a class and those after it.
    pub fn forget_class(&mut self, class: Class) {
        if self.forgotten[class as usize] != self.clock {
            self.log.push(Undo::Classes(self.forgotten));
            self.forgotten[class as usize..].fill(self.clock);
        }
    }

    /// Forgets what a write of `size` bytes at one of `offsets` may change, through other bases too.
    pub fn clobber(&mut self, base: Base, offsets: &Offsets, size: u64) {
        self.forget_class(if base.class == Class::Unnamed { Class::Named } else { Class::Unnamed });
        let size = i64::try_from(size).unwrap_or(i64::MAX);
        let mut cut = |first: i64, last: i64| self.cut(base, first, last.saturating_add(size));
        let done = match offsets {
            Offsets::Unassigned => true,
            Offsets::Set(starts) => starts.iter().all(|&start| cut(start, start)),
            Offsets::Range(range) => cut(range.first, range.last),
            Offsets::Unknown => false,
        };
        if !done || size == i64::MAX {
            let region = self.regions.entry(base).or_default();
            self.log.push(Undo::Region(base, std::mem::replace(&mut region.forgotten, self.clock)));
        }
    }

    /// Removes the bytes from `start` to `end`, unless too many cells hold them.
    fn cut(&mut self, base: Base, start: i64, end: i64) -> bool {
        let Some(region) = self.regions.get(&base).filter(|_| start < end) else { return true };
        let meeting = region.cells.range(..end).rev().take_while(|(_, cell)| cell.end > start);
        let met: Vec<_> = meeting.take(MOST_CELLS_MET + 1).map(|(&first, &cell)| (first, cell)).collect();
        for &(first, cell) in &met {
            self.put(base, first, (first < start).then_some(Cell { end: start, ..cell }));
            if cell.end > end {
                self.put(base, end, Some(cell));
            }
        }
        met.len() <= MOST_CELLS_MET
    }

    fn put(&mut self, base: Base, start: i64, cell: Option<Cell>) {
        let cells = &mut self.regions.entry(base).or_default().cells;
        let old = if let Some(cell) = cell { cells.insert(start, cell) } else { cells.remove(&start) };
        self.log.push(Undo::Cell(base, start, old));
    }

    /// Notes what a write has left. Its [`Self::clobber`] must come first.
    pub fn set(&mut self, base: Base, start: i64, end: i64, bytes: Bytes) {
        // Outdated cells may still be in the way.
        if start < end && self.cut(base, start, end) {
            self.clock += 1;
            self.put(base, start, Some(Cell { origin: start, end, bytes, time: self.clock }));
        }
    }

    /// The cell that holds all the bytes from `start` to `end`.
    pub fn get(&self, base: Base, start: i64, end: i64) -> Option<Cell> {
        let region = self.regions.get(&base)?;
        let (_, &cell) = region.cells.range(..=start).next_back()?;
        (end <= cell.end && cell.time > region.forgotten.max(self.forgotten[base.class as usize])).then_some(cell)
    }
}
