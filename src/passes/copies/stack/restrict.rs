//! Whether memory that a caller has passed as `noalias readonly` may be read in the place of its copy.
//!
//! Programs break that promise in two ways, and a copy is what lets them. A `restrict` kernel is launched in place,
//! with its output over its input. And a kernel waits for another grid or thread to finish the input: a load of such
//! memory may be moved above the wait, or go through a cache that is not coherent, where a `memcpy` is not. So no read
//! may follow a synchronisation, and no write that may be to the source may lie between the copy and the use of a read.

use std::cell::OnceCell;

use super::fill::Write;
use crate::Set;
use crate::analysis::{Access, SinkCheck, after_synchronising, may_change_input};
use crate::gpu::Target;
use crate::ir::Inst;
use crate::passes::copies::reason::{Kept, Reason, kept, require};

/// The most instructions that are looked at before the reads of one copy.
const MOST_STEPS: usize = 1 << 16;

/// The checks of one function.
#[derive(Default)]
pub struct RestrictCheck {
    after_synchronising: OnceCell<Set<Inst>>,
}

impl RestrictCheck {
    /// `writes` make the copy. They follow one another, and come before all `reads`.
    pub fn check(&self, writes: &[Write], reads: &[&Access], target: &Target) -> Result<(), Kept> {
        let late = self.after_synchronising.get_or_init(|| after_synchronising(target.analyses.function()));
        let readers = writes.iter().map(|write| write.fill.reader());
        let first = readers.reduce(|first, other| if target.analyses.dominates(other, first) { other } else { first });
        let mut work = Vec::new();
        for site in reads.iter().map(|read| read.site) {
            let is_call = site.as_call().is_some_and(|call| call.intrinsic().is_none());
            let may_have_changed = late.contains(&site) || (is_call && may_change_input(site, target));
            require(!may_have_changed, site, Reason::SourceMayChange)?;
            work.push(site);
        }
        let mut seen = Set::default();
        while let Some(inst) = work.pop() {
            let ends = inst.previous().is_none().then(|| inst.block().predecessors().map(|block| block.terminator()));
            for earlier in inst.previous().into_iter().chain(ends.into_iter().flatten()) {
                if Some(earlier) == first || !seen.insert(earlier) {
                    continue;
                }
                if may_change_input(earlier, target) || seen.len() > MOST_STEPS {
                    return kept(earlier, Reason::SourceMayChange);
                }
                work.push(earlier);
            }
        }
        // The copy is made again by `first`.
        let mut check = SinkCheck::default();
        let mut loads = reads.iter().map(|read| read.site).filter(|site| !site.may_write_memory());
        let change = loads.find_map(|load| check.passes(load, first, |it| may_change_input(it, target)));
        change.map_or(Ok(()), |by| kept(by, Reason::SourceMayChange))
    }
}
