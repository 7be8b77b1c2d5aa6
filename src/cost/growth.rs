//! The one budget for copies of code: `max-clones` for each, and `max-growth` for the module.

use crate::Map;
use crate::host::Context;
use crate::ir::Function;

/// Copies may always add this many instructions, however small the module is.
const FREE_GROWTH: usize = 4000;
/// A stack object costs more than a generic access, so more code may be spent on one.
const FREE_GROWTH_FOR_THE_STACK: usize = 16_000;
/// The back ends' time grows with the square of a block that is longer.
const SHORT_BLOCK: usize = 1000;

/// What one pass has been allowed.
pub struct Growth {
    free: usize,
    /// For each function that was in the module at the start, its copies.
    counts: Map<Function, usize>,
    /// The instructions that copies may still add.
    room: Option<usize>,
    /// The instructions that each function had when it was first priced, and whether its first copy is free.
    sizes: Map<Function, (usize, bool)>,
}

impl Default for Growth {
    fn default() -> Self {
        Self { free: FREE_GROWTH, counts: Map::default(), room: None, sizes: Map::default() }
    }
}

impl Growth {
    pub fn for_the_stack() -> Self {
        Self { free: FREE_GROWTH_FOR_THE_STACK, ..Self::default() }
    }

    /// Charges for all these copies, or for none, and says which. Each is an original, and the version of it that is
    /// copied, unless the copy takes that one's place.
    pub fn charge(&mut self, context: &Context, copies: &[(Function, Option<Function>)]) -> bool {
        let (mut room, mut counts) = (self.room(context), Map::default());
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

    /// Charges for so many instructions, and says whether there was room.
    pub fn charge_code(&mut self, context: &Context, added: usize) -> bool {
        self.room(context).checked_sub(added).inspect(|&left| self.room = Some(left)).is_some()
    }

    /// The same for inlining a function. A local one goes with its last call, so one call is free.
    pub fn charge_inlining(&mut self, context: &Context, callee: Function) -> bool {
        let is_free = self.counts.insert(callee, 1).is_none() && callee.is_local();
        is_free || self.charge_code(context, size(callee))
    }

    fn room(&mut self, context: &Context) -> usize {
        let whole = || context.module.definitions().map(size).sum::<usize>();
        *self.room.get_or_insert_with(|| self.free + whole().saturating_mul(context.options.max_growth) / 100)
    }
}

fn size(function: Function) -> usize {
    function.instructions().count()
}

/// The original of a template stays only for other modules, so its first copy costs nothing but compile time.
fn is_first_copy_free(function: Function) -> bool {
    function.is_inline() && function.blocks().all(|block| block.instructions().nth(SHORT_BLOCK).is_none())
}
