//! How many 32-bit registers the values of a block need at once.

use crate::analysis::Linear;
use crate::host::Analyses;
use crate::ir::{Block, Call, Function, Inst, Layout, Opcode, TypeKind, Value};
use crate::{Map, Set};

/// The most blocks that the live ranges of one function may cross, added up.
const MOST_STEPS: usize = 1 << 20;

pub struct Pressure {
    layout: Layout,
    /// The earlier instruction of its block that one repeats. The back end keeps only that.
    repeats: Map<Value, Value>,
    live_out: Map<Block, Set<Inst>>,
    /// The values that are in registers of another kind.
    elsewhere: Set<Inst>,
}

/// The registers that a value of this type fills. A predicate has registers of another kind.
pub fn words_of(value: Value, layout: Layout) -> u64 {
    layout.size_in_bits(value.ty()).filter(|&bits| bits > 1).map_or(0, |bits| bits.div_ceil(32))
}

/// Unrolling and reassociation leave many copies of one address computation.
fn repeats(function: Function) -> Map<Value, Value> {
    use Opcode::{Add, GetElementPtr, Mul, SExt, Shl, ZExt};
    let (mut repeats, mut known) = (Map::default(), Map::default());
    for inst in
        function.instructions().filter(|it| matches!(it.opcode(), Add | GetElementPtr | Mul | SExt | Shl | ZExt))
    {
        let operands: Vec<Value> = inst.operands().map(|it| repeats.get(&it).copied().unwrap_or(it)).collect();
        let first = *known.entry((inst.block(), inst.opcode() as u32, inst.ty(), operands)).or_insert(inst.value());
        // Two GEPs of the same operands may have different strides.
        if first != inst.value() && first.as_inst().is_some_and(|first| first.is_same_operation(inst)) {
            repeats.insert(inst.value(), first);
        }
    }
    repeats
}

impl Pressure {
    /// There is no answer for a function that is too large.
    pub fn of(function: Function) -> Option<Self> {
        let (live_out, elsewhere) = Default::default();
        let mut pressure = Self { layout: function.module().layout(), repeats: repeats(function), live_out, elsewhere };
        let mut steps = MOST_STEPS;
        for user in function.instructions() {
            for (index, operand) in user.operands().enumerate() {
                let Some(value) = pressure.holder(operand) else { continue };
                let mut work: Vec<Block> = match user.opcode() {
                    Opcode::Phi => vec![user.incoming_block(index)],
                    _ if user.block() == value.block() => continue,
                    _ => user.block().predecessors().collect(),
                };
                while let Some(block) = work.pop() {
                    steps = steps.checked_sub(1)?;
                    if pressure.live_out.entry(block).or_default().insert(value) && block != value.block() {
                        work.extend(block.predecessors());
                    }
                }
            }
        }
        Some(pressure)
    }

    /// The instruction whose register an operand needs. An access adds a constant offset for nothing, and parameters
    /// and constants are read where they lie.
    fn holder(&self, operand: Value) -> Option<Inst> {
        let base = Linear::constant(operand, self.layout).base;
        self.repeats.get(&base).unwrap_or(&base).as_inst().filter(|inst| !inst.is(Opcode::Alloca))
    }

    /// Counts no integer or pointer that all lanes agree on. Scalar units have no floating point.
    pub fn leave_out_uniform(&mut self, analyses: Analyses) {
        let can_be_scalar = |inst: &Inst| inst.is(Opcode::Load) || inst.ty().scalar().kind() != TypeKind::Float;
        let code = analyses.function().instructions().filter(can_be_scalar);
        self.elsewhere = code.filter(|inst| analyses.is_uniform(inst.value())).collect();
    }

    pub fn is_live_after(&self, block: Block, value: Inst) -> bool {
        self.live_out.get(&block).is_some_and(|live| live.contains(&value))
    }

    pub fn peak(&self, block: Block) -> u64 {
        self.peak_with(block, |_| 0)
    }

    /// The same, where a callee holds so much beside the values that live across its call.
    pub fn peak_with(&self, block: Block, callee: impl Fn(Call) -> u64) -> u64 {
        let size = |inst: Inst| if self.elsewhere.contains(&inst) { 0 } else { words_of(inst.value(), self.layout) };
        let mut live = self.live_out.get(&block).cloned().unwrap_or_default();
        let mut now: u64 = live.iter().copied().map(size).sum();
        let mut peak = now;
        let backwards = std::iter::successors(Some(block.terminator()), |inst| inst.previous());
        for inst in backwards.take_while(|inst| !inst.is(Opcode::Phi)) {
            if live.remove(&inst) {
                now -= size(inst);
            }
            peak = peak.max(now + inst.as_call().map_or(0, &callee));
            let operands = inst.operands().filter_map(|operand| self.holder(operand));
            now += operands.filter(|&operand| live.insert(operand)).map(size).sum::<u64>();
            peak = peak.max(now);
        }
        peak
    }
}
