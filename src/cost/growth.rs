//! The one budget for copies of functions: `max-clones` for each, and `max-growth` for the module.

use crate::Map;
use crate::host::Context;
use crate::ir::Function;

/// Copies may always add this many instructions, however small the module is.
const FREE_GROWTH: usize = 4000;
/// The back ends' time grows with the square of a block that is longer.
const SHORT_BLOCK: usize = 1000;

/// What one pass has been allowed.
#[derive(Default)]
pub struct Growth {
    /// For each function that was in the module at the start, its copies.
    counts: Map<Function, usize>,
    /// The instructions that copies may still add.
    room: Option<usize>,
    /// The instructions that each function had when it was first priced, and whether its first copy is free.
    sizes: Map<Function, (usize, bool)>,
}

impl Growth {
    /// Charges for all these copies, or for none, and says which. Each is an original, and the version of it that is
    /// copied, unless the copy takes that one's place.
    pub fn charge(&mut self, context: &Context, copies: &[(Function, Option<Function>)]) -> bool {
        let size = |function: Function| function.instructions().count();
        let whole = || context.module.definitions().map(size).sum::<usize>();
        let mut room =
            *self.room.get_or_insert_with(|| FREE_GROWTH + whole().saturating_mul(context.options.max_growth) / 100);
        let mut counts = Map::default();
        for &(original, copied) in copies {
            let count = counts.entry(original).or_insert(self.counts.get(&original).copied().unwrap_or(0));
            let added = copied.map_or(0, |it| {
                let (size, is_first_free) = *self.sizes.entry(it).or_insert_with(|| (size(it), is_first_copy_free(it)));
                if *count == 0 && is_first_free { 0 } else { size }
            });
            // Sealed calls would hinder the link's inliner, after which the passes run again.
            if *count >= context.options.max_clones || context.options.before_link || added > room {
                return false;
            }
            (*count, room) = (*count + 1, room - added);
        }
        self.counts.extend(counts);
        self.room = Some(room);
        true
    }
}

/// The original of a template stays only for other modules, so its first copy costs nothing but compile time.
fn is_first_copy_free(function: Function) -> bool {
    function.is_inline() && function.blocks().all(|block| block.instructions().nth(SHORT_BLOCK).is_none())
}
