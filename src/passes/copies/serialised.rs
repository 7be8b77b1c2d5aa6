//! Whether a copy is cheaper than reading its source, where the lanes take turns at different addresses.
//!
//! A turn costs about an eighth of what copying a word to the stack does, and a read takes as many turns as the table
//! has words, up to the 32 lanes of a warp. So a copy pays from 8 reads on, or from one for every four words of a large
//! table. Only reads whose address visibly depends on the thread's index count. `docs/gpu-results.md` has the timings.

use super::image::Write;
use super::reason::{Kept, Reason, require};
use crate::analysis::accesses::Access;
use crate::ir::{Block, Inst, Value};
use crate::target::intrinsics::Intrinsic;
use crate::{Map, OrderedSet};

/// How often a loop is taken to run.
const ROUNDS: u64 = 8;
/// The most values, or blocks, that one search looks at.
const MOST_STEPS: usize = 256;

/// `writes` make the copy, which has `size` bytes.
pub fn check(size: u64, writes: &[Write], reads: &[&Access]) -> Result<(), Kept> {
    let (words, made_in) = (size / 4, writes[0].fill.inst.block());
    let allowed = 8 * words / words.clamp(1, 32);
    let mut repeats = Map::default();
    let mut rounds = |inst: Inst| *repeats.entry(inst.block()).or_insert_with(|| rounds(inst.block(), made_in));
    let mut count = 0;
    for read in reads.iter().filter(|read| read.offsets.single().is_none() && differs_by_lane(read)) {
        count += rounds(read.site) * if read.is_direct() { 1 } else { rounds(read.inst) };
        require(count <= allowed.max(ROUNDS), read.site, Reason::Serialised)?;
    }
    Ok(())
}

/// How often a block runs each time that `made_in` has.
fn rounds(block: Block, made_in: Block) -> u64 {
    let mut reached: OrderedSet<Block> = block.successors().collect();
    for next in 0..MOST_STEPS {
        match reached.get_index(next) {
            Some(&later) if later == made_in => {}
            Some(&later) if later == block => return ROUNDS,
            Some(&later) => reached.extend(later.successors()),
            None => break,
        }
    }
    1
}

fn differs_by_lane(read: &Access) -> bool {
    let mut sources: OrderedSet<Value> = read.inst.operands().filter(|operand| operand.space().is_some()).collect();
    for next in 0..MOST_STEPS {
        let Some(&value) = sources.get_index(next) else { break };
        match (value.as_inst(), value.as_argument(), read.site.as_call()) {
            _ if value.as_call().is_some_and(Intrinsic::is_thread_index) => return true,
            (Some(inst), ..) => sources.extend(inst.operands().take(MOST_STEPS)),
            (_, Some(parameter), Some(call)) if call.callee() == Some(parameter.function()) => {
                sources.insert(call.operand(parameter.index()));
            }
            _ => {}
        }
    }
    false
}
