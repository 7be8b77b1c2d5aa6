//! How many 32-bit registers the values of a block need at once.

use crate::analysis::Linear;
use crate::host::Analyses;
use crate::ir::{Block, Call, Function, Inst, Layout, Opcode, TypeKind, Value};
use crate::{Map, OrderedMap, OrderedSet, Set};

/// The most blocks that the live ranges of one function may cross, added up.
const MOST_STEPS: usize = 1 << 20;

pub struct Pressure {
    layout: Layout,
    /// The earlier instruction of its block that one repeats. The back end keeps only that.
    repeats: Map<Value, Value>,
    /// The values that outlive their block, with their registers.
    crossing: OrderedMap<Inst, u64>,
    /// The places in `crossing` of what is live after a block, in order.
    live_out: Map<Block, Vec<usize>>,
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
        let (layout, (crossing, live_out, elsewhere)) = (function.module().layout(), Default::default());
        let mut pressure = Self { layout, repeats: repeats(function), crossing, live_out, elsewhere };
        let blocks = OrderedSet::from_iter(function.blocks());
        let place = |block: Block| blocks.get_index_of(&block).expect("a block of the function");
        let before = Vec::from_iter(blocks.iter().map(|block| Vec::from_iter(block.predecessors().map(place))));
        // The blocks at whose ends a use needs each value.
        let mut needed: OrderedMap<Inst, Vec<usize>> = OrderedMap::default();
        for (at, &block) in blocks.iter().enumerate() {
            for user in block.instructions() {
                let is_phi = user.is(Opcode::Phi);
                for (index, operand) in user.operands().enumerate() {
                    match pressure.holder(operand) {
                        Some(value) if is_phi => {
                            needed.entry(value).or_default().push(place(user.incoming_block(index)))
                        }
                        Some(value) if value.block() != block => needed.entry(value).or_default().extend(&before[at]),
                        _ => {}
                    }
                }
            }
        }
        let (mut live_out, mut steps) = (vec![Vec::new(); blocks.len()], MOST_STEPS);
        for (number, (value, mut work)) in needed.into_iter().enumerate() {
            pressure.crossing.insert(value, words_of(value.value(), layout));
            let home = place(value.block());
            while let Some(at) = work.pop() {
                steps = steps.checked_sub(1)?;
                if live_out[at].last() != Some(&number) {
                    live_out[at].push(number);
                    work.extend(before[at].iter().filter(|_| at != home));
                }
            }
        }
        pressure.live_out = blocks.iter().copied().zip(live_out).collect();
        Some(pressure)
    }

    /// The instruction whose register an operand needs. An access adds a constant offset for nothing, and parameters
    /// and constants are read where they lie.
    fn holder(&self, operand: Value) -> Option<Inst> {
        let base = match operand.operator()? {
            Opcode::GetElementPtr | Opcode::AddrSpaceCast => Linear::constant(operand, self.layout).base,
            _ => operand,
        };
        self.repeats.get(&base).unwrap_or(&base).as_inst().filter(|inst| !inst.is(Opcode::Alloca))
    }

    /// Counts no integer or pointer that all lanes agree on. Scalar units have no floating point.
    pub fn leave_out_uniform(&mut self, analyses: Analyses) {
        let can_be_scalar = |inst: &Inst| inst.is(Opcode::Load) || inst.ty().scalar().kind() != TypeKind::Float;
        let code = analyses.function().instructions().filter(can_be_scalar);
        self.elsewhere = code.filter(|inst| analyses.is_uniform(inst.value())).collect();
        self.crossing.iter_mut().filter(|it| self.elsewhere.contains(it.0)).for_each(|(_, words)| *words = 0);
    }

    fn live_after(&self, block: Block) -> &[usize] {
        self.live_out.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn is_live_after(&self, block: Block, value: Inst) -> bool {
        self.crossing.get_index_of(&value).is_some_and(|number| self.live_after(block).binary_search(&number).is_ok())
    }

    pub fn peak(&self, block: Block) -> u64 {
        self.peak_with(block, |_| 0)
    }

    /// The same, where a callee holds so much beside the values that live across its call.
    pub fn peak_with(&self, block: Block, callee: impl Fn(Call) -> u64) -> u64 {
        let size = |inst: Inst| if self.elsewhere.contains(&inst) { 0 } else { words_of(inst.value(), self.layout) };
        let mut dying = Set::default();
        let mut now: u64 = self.live_after(block).iter().map(|&number| self.crossing[number]).sum();
        let mut peak = now;
        let backwards = std::iter::successors(Some(block.terminator()), |inst| inst.previous());
        for inst in backwards.take_while(|inst| !inst.is(Opcode::Phi)) {
            if dying.remove(&inst) || self.is_live_after(block, inst) {
                now -= size(inst);
            }
            peak = peak.max(now + inst.as_call().map_or(0, &callee));
            let operands = inst.operands().filter_map(|operand| self.holder(operand));
            now += operands.filter(|&it| !self.is_live_after(block, it) && dying.insert(it)).map(size).sum::<u64>();
            peak = peak.max(now);
        }
        peak
    }
}
