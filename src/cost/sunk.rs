//! Whether it pays to compute values early, so that their inputs need not stay live.

use super::pressure::{Pressure, words_of};
use super::stance::{Rewrite, Stance};
use crate::ir::{Block, Function, Inst, Layout};
use crate::{Map, OrderedSet, Set, reach};

/// The back ends' own choices outweigh a smaller saving.
const LEAST_SAVING: u64 = 16;
/// With fewer live registers on the way, little occupancy is to be won.
const LEAST_PRESSURE: u64 = 48;
/// The most instructions for each saved register that may come to run where they were skipped.
const MOST_SPECULATION: u64 = 4;
/// The most blocks on the way.
const MOST_BLOCKS: usize = 1024;

pub struct Saving {
    /// The registers of the inputs that die early.
    freed: u64,
    /// The registers of [`Self::results`].
    held: u64,
    /// The values that are live in their place.
    pub results: Set<Inst>,
}

impl std::fmt::Display for Saving {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "arithmetic moves up to its inputs, so that {} registers stay live and not {}",
            self.held, self.freed
        )
    }
}

pub struct Model {
    function: Function,
    layout: Layout,
    pressure: Option<Option<Pressure>>,
    peaks: Map<Block, u64>,
}

impl Model {
    pub fn of(function: Function) -> Self {
        Self { function, layout: function.module().layout(), pressure: None, peaks: Map::default() }
    }

    fn size(&self, values: &Set<Inst>) -> u64 {
        values.iter().map(|inst| words_of(inst.value(), self.layout)).sum()
    }

    /// A quick test: whether this code of `block` has enough inputs from other blocks.
    pub fn may_pay(&self, block: Block, code: impl Iterator<Item = Inst>) -> bool {
        let inputs = code.flat_map(|inst| inst.operands()).filter_map(|input| input.as_inst());
        self.size(&inputs.filter(|input| input.block() != block).collect()) > LEAST_SAVING
    }

    /// What it saves to move `group` to `home`, which dominates it, if that is worth doing.
    pub fn price(&mut self, group: &OrderedSet<Inst>, home: Block) -> Option<Saving> {
        let block = group[0].block();
        let users = |inst: Inst| inst.users().filter_map(|user| user.as_inst());
        let inputs = group.iter().flat_map(|inst| inst.operands()).filter_map(|input| input.as_inst());
        let mut freed: Set<Inst> = inputs.filter(|input| !group.contains(input)).collect();
        freed
            .retain(|&input| users(input).all(|it| group.contains(&it) || [home, input.block()].contains(&it.block())));
        let results: Set<Inst> =
            group.iter().copied().filter(|&inst| users(inst).any(|it| !group.contains(&it))).collect();
        let (freed, held) = (self.size(&freed), self.size(&results));
        (freed >= (held + LEAST_SAVING).max(2 * held)).then_some(())?;

        let before = |it: Block| it.predecessors().filter(move |_| it != home);
        let way: OrderedSet<Block> = reach([block], before).take(MOST_BLOCKS).collect();
        let after = |it: Block| it.successors().filter(move |_| it != block);
        // In a loop that `block` is not in, the code would run more often.
        let repeats = reach(home.successors(), after).take(MOST_BLOCKS).any(|it| it == home);
        let is_skipped = way.iter().any(|&it| after(it).any(|next| !way.contains(&next)));
        let is_cheap = !is_skipped || group.len() as u64 <= MOST_SPECULATION * (freed - held);
        (way.len() < MOST_BLOCKS && !repeats && is_cheap).then_some(())?;

        let pressure = self.pressure.get_or_insert_with(|| Pressure::of(self.function)).as_ref()?;
        let between = way.iter().filter(|&&it| it != home && it != block);
        let peak = between.map(|&it| *self.peaks.entry(it).or_insert_with(|| pressure.peak(it))).max()?;
        let is_pushed = Stance::of(self.function, Rewrite::Arithmetic) == Stance::Push;
        (peak >= LEAST_PRESSURE || is_pushed).then_some(Saving { freed, held, results })
    }
}
