//! The dominator tree, and what must be forgotten where paths join.

use super::cells::{Cells, Class};
use super::events::Event;
use crate::OrderedSet;
use crate::host::Context;
use crate::ir::Block;

/// How many blocks and events the joins of a function may look at, for each that it has.
const JOIN_STEPS_EACH: usize = 32;
const JOIN_STEPS_AT_LEAST: usize = 1 << 14;
/// The reachable blocks by their number in reverse post-order.
pub struct Graph<'a> {
    events: &'a [Vec<Event>],
    predecessors: Vec<Vec<usize>>,
    dominator: Vec<usize>,
    pub children: Vec<Vec<usize>>,
    /// The join whose search last passed each block.
    passed_for: Vec<Option<usize>>,
    steps_left: usize,
}

impl<'a> Graph<'a> {
    pub fn of(context: &Context, blocks: &OrderedSet<Block>, events: &'a [Vec<Event>]) -> Self {
        let (analyses, count) = (context.analyses(blocks[0].function()), blocks.len());
        let number = |block: Block| blocks.get_index_of(&block).expect("a reachable block");
        let (mut predecessors, mut children) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut dominator = vec![0; count];
        for (index, &block) in blocks.iter().enumerate() {
            block.successors().for_each(|next| predecessors[number(next)].push(index));
            if let Some(parent) = analyses.immediate_dominator(block) {
                dominator[index] = number(parent);
                children[dominator[index]].push(index);
            }
        }
        let steps_left = JOIN_STEPS_AT_LEAST + JOIN_STEPS_EACH * (count + events.iter().map(Vec::len).sum::<usize>());
        Self { events, predecessors, dominator, children, passed_for: vec![None; count], steps_left }
    }

    /// Whether some join forgot everything, because the budget was spent.
    pub fn ran_out(&self) -> bool {
        self.steps_left == 0
    }

    /// Forgets what may be written between the end of a block's dominator and its own start.
    pub fn forget_on_the_way_to(&mut self, join: usize, cells: &mut Cells) {
        let mut pending = self.predecessors[join].clone();
        while let Some(block) = pending.pop() {
            if block == self.dominator[join] || self.passed_for[block].replace(join) == Some(join) {
                continue;
            }
            self.steps_left = self.steps_left.saturating_sub(self.predecessors[block].len() + self.events[block].len());
            if self.steps_left == 0 {
                return cells.forget_class(Class::Private);
            }
            self.events[block].iter().for_each(|event| event.forget(cells));
            pending.extend(&self.predecessors[block]);
        }
    }
}
