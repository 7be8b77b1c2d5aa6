//! The values that wait in registers across a kernel's busiest block, and could be computed anew where they are used.

use super::pressure::{Pressure, words_of};
use super::stance::{Rewrite, Stance};
use crate::analysis::Linear;
use crate::gpu::{Intrinsic, RegisterFile, Special, Target};
use crate::ir::{Block, Inst, Opcode, Use, Value};
use crate::{OrderedSet, Set, reach};

/// A smaller saving, or one of under an eighth, is lost in what the back end makes of any change.
const FEWEST_REGISTERS: u64 = 16;
const FEWEST_INSTRUCTIONS_TO_SPILL: usize = 768;
/// The most instructions that compute one value anew, the most blocks in which they do, and the most uses.
const MOST_STEPS: usize = 8;
const MOST_PLACES: usize = 8;
const MOST_USES: usize = 256;

#[derive(Default)]
pub struct Idle {
    /// Each use, with the block at whose start its value is computed anew.
    pub uses: Vec<(Use, Block)>,
    /// The instructions that are repeated. Their other operands are live anyway, or cost no register.
    pub steps: Set<Inst>,
    pub registers: u64,
}

impl Idle {
    /// The attribute of a kernel in which another rewrite has counted on their registers.
    pub const COUNTED_ON: &str = "spacefold-recompute";

    /// Those that are worth computing anew. The back end answers any change with a new schedule, which now and then needs
    /// more registers. So unless they `are_wanted`, only a kernel that would spill takes the risk.
    pub fn of(target: &Target, are_wanted: bool) -> Option<Self> {
        if are_wanted {
            return Self::past(target, |file| file.most_for(file.most_warps));
        }
        let is_long = target.analyses.function().is_longer_than(FEWEST_INSTRUCTIONS_TO_SPILL);
        is_long.then(|| Self::past(target, |file| file.limit))?
    }

    /// There are none in a kernel that needs only `enough` registers, or that has a launch bound: to meet that, the back
    /// end does the same.
    fn past(target: &Target, enough: fn(RegisterFile) -> u64) -> Option<Self> {
        let kernel = target.analyses.function();
        let file = target.gpu.register_file(kernel).filter(|file| file.widest_launch.is_some())?;
        (Stance::of(kernel, Rewrite::Arithmetic) != Stance::Hold).then_some(())?;
        let (pressure, (blocks, reachable)) = (Pressure::of(kernel)?, kernel.reachable());
        let (peak, busiest) = blocks.iter().map(|&it| (pressure.peak(it), it)).max_by_key(|it| it.0)?;
        (peak > enough(file)).then_some(())?;

        let header = |block: Block| target.analyses.loop_around(block).map(|it| it.header);
        let outer = |&inner: &Block| header(target.analyses.immediate_dominator(inner)?);
        let loops = std::iter::successors(header(busiest), outer).collect();
        let mut search = Search { target, busiest, loops, reachable, staying: Set::default(), idle: Self::default() };
        for value in blocks.iter().flat_map(|it| it.instructions()).filter(|&it| pressure.is_live_after(busiest, it)) {
            if search.add(value).is_none() && !search.idle.steps.contains(&value) {
                search.staying.insert(value);
            }
        }
        Some(search.idle).filter(|idle| idle.registers >= FEWEST_REGISTERS.max(peak / 8))
    }
}

/// Whether it reads one of the thread's coordinates, which never change.
pub fn is_coordinate(inst: Inst) -> bool {
    matches!(Intrinsic::of(inst), Some(Intrinsic::Instruction(Special::ThreadIndex | Special::BlockCoordinate)))
        && inst.operand_count() == 1
}

fn is_cheap(inst: Inst) -> bool {
    use Opcode::*;
    let is_arithmetic = matches!(inst.opcode(), Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | GetElementPtr);
    (is_arithmetic || matches!(inst.opcode(), ZExt | SExt | Trunc | AddrSpaceCast) || is_coordinate(inst))
        && !inst.ty().is_vector()
}

struct Search<'a> {
    target: &'a Target,
    busiest: Block,
    /// The headers of the loops around that block, and of some before it.
    loops: Set<Block>,
    reachable: Set<Block>,
    /// The values that are live there whatever is done.
    staying: Set<Inst>,
    idle: Idle,
}

impl Search<'_> {
    /// Plans to compute a value anew, if what that keeps live is smaller.
    fn add(&mut self, value: Inst) -> Option<()> {
        (is_cheap(value) && value.block() != self.busiest).then_some(())?;
        let layout = self.target.layout;
        let inputs = |inst: Inst| inst.operands().filter_map(Value::as_inst).filter(|it| !self.staying.contains(it));
        let web = reach([value], |it| inputs(it).filter(move |_| is_cheap(it))).take(2 * MOST_STEPS + 1);
        let (steps, sources): (Vec<Inst>, Vec<Inst>) = web.partition(|&it| is_cheap(it));
        let kept: u64 = sources.iter().map(|it| words_of(it.value(), layout).max(1)).sum();
        let saved =
            words_of(value.value(), layout).checked_sub(kept).filter(|&it| it > 0 && steps.len() <= MOST_STEPS)?;

        // An access adds a constant offset for nothing, so such an address keeps only its base live.
        let is_offset = |it: &Inst| {
            is_cheap(*it)
                && it.operands().skip(1).all(Value::is_constant)
                && Linear::constant(it.value(), layout).base == value.value()
        };
        let offsets = |it: Inst| it.first_uses(MOST_USES).into_iter().filter_map(|at| at.inst()).filter(is_offset);
        let forms: OrderedSet<Inst> = reach([value], offsets).take(MOST_USES).collect();
        let uses = forms.iter().flat_map(|form| form.first_uses(MOST_USES));
        let uses = Vec::from_iter(uses.filter(|at| at.inst().is_some_and(|it| !forms.contains(&it))).take(MOST_USES));
        let uses = uses.into_iter().map(|at| Some((at, self.place(value, at)?))).collect::<Option<Vec<_>>>()?;
        let places: Set<Block> = uses.iter().map(|it| it.1).collect();
        (uses.len() < MOST_USES && places.len() <= MOST_PLACES).then_some(())?;

        self.idle.uses.extend(uses.into_iter().filter(|it| it.1 != value.block()));
        self.idle.steps.extend(steps.into_iter().chain(forms));
        self.idle.registers += saved;
        self.staying.extend(sources);
        Some(())
    }

    /// The block of the use, or the last before the other loops that hold it. The value's block dominates it.
    fn place(&self, value: Inst, at: Use) -> Option<Block> {
        let analyses = self.target.analyses;
        let before_its_loop = |&block: &Block| {
            let header = analyses.loop_around(block).map(|it| it.header).filter(|it| !self.loops.contains(it))?;
            analyses.immediate_dominator(header).filter(|&it| analyses.block_dominates(value.block(), it))
        };
        let block = Some(at.inst()?.point_of_use(at.index).block()).filter(|it| self.reachable.contains(it));
        let place = std::iter::successors(block, before_its_loop).last()?;
        (place != self.busiest && place.first_insertion_point().is_some()).then_some(place)
    }
}
