//! Whether a copy is cheaper than reading its source, where the lanes take turns at different addresses.
//!
//! A turn costs about an eighth of what copying a word to the stack does, and a read takes as many turns as the table
//! has words, up to the 32 lanes of a warp. So a copy pays from 8 reads on, or from one for every four words of a large
//! table. Only reads whose address visibly depends on the thread's index count. `docs/gpu-results.md` has the timings.

use super::reason::{Kept, Reason, require};
use crate::analysis::{Access, differs_by_lane};
use crate::ir::{Block, Inst};
use crate::{Map, reach};

/// How often a loop is taken to run.
const ROUNDS: u64 = 8;
/// The most blocks that one search looks at.
const MOST_STEPS: usize = 256;

/// The copy has `size` bytes.
pub fn check(size: u64, made_in: Block, reads: &[&Access]) -> Result<(), Kept> {
    let words = size / 4;
    let allowed = 8 * words / words.clamp(1, 32);
    let mut repeats = Map::default();
    let mut rounds = |inst: Inst| *repeats.entry(inst.block()).or_insert_with(|| rounds(inst.block(), made_in));
    let mut count = 0;
    for read in reads.iter().filter(|read| differs_by_lane(read)) {
        count += rounds(read.site) * if read.is_direct() { 1 } else { rounds(read.inst) };
        require(count <= allowed.max(ROUNDS), read.site, Reason::Serialised)?;
    }
    Ok(())
}

/// How often a block runs each time that `made_in` has.
fn rounds(block: Block, made_in: Block) -> u64 {
    let mut later = reach(block.successors(), |it| it.successors().filter(move |_| it != made_in)).take(MOST_STEPS);
    if block != made_in && later.any(|it| it == block) { ROUNDS } else { 1 }
}
