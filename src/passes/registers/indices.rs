//! Indices that are known only at run time: the loops whose unrolling settles one, and the choice that replaces one.

use super::folds::reads_a_known_table;
use crate::analysis::Linear;
use crate::host::{Analyses, Loop};
use crate::ir::{Builder, Inst, IntPredicate, Opcode, Use, Value, aligned_at};
use crate::reach;

/// The most rounds of a loop that is unrolled, and the most instructions that those may have.
const MOST_ROUNDS: u64 = 64;
const MOST_INSTRUCTIONS: u64 = 4096;

/// The loops to unroll so that an address has a constant offset, if that is all that it needs. An inner loop whose end
/// depends on an outer one is found once that has been unrolled. `scale` multiplies the limits.
pub fn loops_that_settle(address: Value, analyses: Analyses, scale: usize) -> Option<Vec<Loop>> {
    const MOST_VALUES: usize = 128;
    let sources =
        |value: Value| value.as_inst().filter(|it| !it.is(Opcode::Alloca)).into_iter().flat_map(|it| it.operands());
    let values: Vec<Value> = reach([address], sources).take(MOST_VALUES).collect();
    let folds = |value: &Value| match value.as_inst() {
        Some(load) if load.is(Opcode::Load) => reads_a_known_table(*value),
        Some(inst) => !inst.may_read_memory() && inst.as_call().is_none(),
        None => value.is_constant() || value.space().is_some(),
    };
    (values.len() < MOST_VALUES && values.iter().all(folds)).then_some(())?;
    let phis = values.iter().filter_map(|value| value.as_inst()).filter(|it| it.is(Opcode::Phi));
    let loops: Vec<Loop> =
        phis.filter_map(|phi| analyses.loop_around(phi.block()).filter(|it| it.header == phi.block())).collect();
    let scale = scale as u64;
    let fits = |it: &Loop, rounds: u64| {
        rounds <= scale * MOST_ROUNDS && rounds * it.instruction_count() <= scale * MOST_INSTRUCTIONS
    };
    let counted: Vec<Loop> =
        loops.iter().copied().filter(|it| it.trip_count().is_some_and(|rounds| fits(it, rounds))).collect();
    let is_inside = |inner: &Loop| counted.iter().any(|outer| analyses.block_dominates(outer.header, inner.header));
    loops.iter().all(is_inside).then_some(counted)
}

/// A load or store of an object, at one of a few offsets.
pub struct Index {
    pub object: Inst,
    pub at: Use,
    pub offsets: Vec<i64>,
}

/// The offset of an address from its base. Objects are small, so 32 bits tell any two places in one apart.
pub fn offset_of(builder: &Builder, place: &Linear) -> Value {
    let ty = place.base.ty().with_int_bits(32);
    place.terms.iter().fold(ty.int(place.offset), |sum, &(index, scale)| {
        let index =
            builder.cast(if index.ty().int_bits() > Some(32) { Opcode::Trunc } else { Opcode::SExt }, index, ty);
        builder.binary(Opcode::Add, builder.binary(Opcode::Mul, index, ty.int(scale)), sum)
    })
}

impl Index {
    /// A load chooses among the values at all the offsets. A store writes each, with what it had or the new value.
    pub fn select(&self) {
        let access = self.at.inst().expect("an instruction's use");
        let builder = Builder::before(access);
        let offset = offset_of(&builder, &Linear::indexed(self.at.get(), builder.layout()));
        let is_load = access.is(Opcode::Load);
        let mut chosen = (!is_load).then(|| access.operand(0));
        for &place in &self.offsets {
            let (address, alignment) =
                (builder.offset_by(self.object.value(), place, true), aligned_at(self.object.alignment(), place));
            let old = builder.load(chosen.map_or(access.ty(), Value::ty), address, alignment).value();
            let is_here = builder.compare(IntPredicate::EQ, offset, offset.ty().int(place));
            match chosen {
                Some(new) if !is_load => _ = builder.store(builder.select(is_here, new, old), address, alignment),
                _ => chosen = Some(chosen.map_or(old, |others| builder.select(is_here, old, others))),
            }
        }
        chosen.filter(|_| is_load).into_iter().for_each(|value| access.replace_uses_with(value));
        access.erase();
    }
}
