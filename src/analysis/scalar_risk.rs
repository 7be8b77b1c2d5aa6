//! The reads that AMDGPU must not make scalar.
//!
//! Its back end reads a global address that is the same in all lanes through the scalar cache, unless a store lies on a
//! path to the load. No fence or barrier refreshes that cache, and it ignores an address's low bits. A flat or stack
//! load is never scalar, and its result is never taken to be uniform. So a rewrite that removes one can make a scalar
//! load of any read that follows a synchronisation or is misaligned, where the program had a vector load that worked.

use super::address::addresses;
use super::alignment::{claimed_alignment, visible_alignment};
use super::synchronisation::after_synchronising;
use crate::gpu::{Memory, Target};
use crate::ir::{Function, Inst, Opcode, Use, Value};
use crate::{Set, reach};

/// The addresses of plain reads. The back end makes loads of a long `memcpy` before it looks for scalar ones.
pub fn reads(function: Function) -> impl Iterator<Item = Use> {
    let of = |inst: Inst| {
        let plain = addresses(inst)
            .into_iter()
            .filter(|it| !(it.operation.writes || it.operation.atomic || it.operation.volatile));
        plain.map(move |address| inst.slot(address.index))
    };
    function.instructions().flat_map(of).filter(|at| !at.get().ty().is_vector())
}

/// Whether a scalar load would be wrong for this read. `is_late` says that it may follow a synchronisation.
pub fn is_at_risk(read: Use, is_late: bool, target: &Target) -> bool {
    let is_generic = read.get().space() == target.flat;
    match target.gpu.memory_of(read.get()) {
        Some(Memory::Constant) => may_be_misaligned(read, target),
        memory => (is_generic || memory == Some(Memory::Global)) && (is_late || may_be_misaligned(read, target)),
    }
}

/// The values that the address of a read at risk is computed from. None of them may become uniform.
pub fn feeding_values(target: &Target) -> Set<Value> {
    if !target.features.has_scalar_loads {
        return Set::default();
    }
    let function = target.analyses.function();
    let late = after_synchronising(function);
    let at_risk = reads(function).filter(|&at| is_at_risk(at, at.inst().is_some_and(|it| late.contains(&it)), target));
    let sources = |inst: Inst| {
        // A phi is uniform only if the branch that decides it is.
        let deciding = inst.is(Opcode::Phi).then(|| target.analyses.immediate_dominator(inst.block())).flatten();
        inst.operands().filter_map(Value::as_inst).chain(deciding.map(|block| block.terminator()))
    };
    reach(at_risk.filter_map(|at| at.get().as_inst()), sources).map(Value::from).collect()
}

/// Whether a read claims an alignment that a scalar load needs, and may not have it.
fn may_be_misaligned(read: Use, target: &Target) -> bool {
    const WORD: u64 = 4;
    visible_alignment(read, WORD, target) < claimed_alignment(read).min(WORD)
}
