//! The reads that AMDGPU must not make scalar.
//!
//! Its back end reads a global address that is the same in all lanes through the scalar cache, unless a store lies on a
//! path to the load. No fence or barrier refreshes that cache, and it ignores an address's low bits. A flat or stack
//! load is never scalar, and its result is never taken to be uniform. So a rewrite that removes one can make a scalar
//! load of any read that follows a synchronisation or is misaligned, where the program had a vector load that worked.

use std::cell::OnceCell;

use super::address::addresses;
use super::alignment::{claimed_alignment, visible_alignment};
use super::synchronisation::after_synchronising;
use crate::gpu::{Intrinsic, Memory, Special, Target};
use crate::ir::{Block, Function, Inst, Opcode, Use, Value};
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

/// How sure it is that all lanes have the same address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Uniformity {
    No,
    /// They will once the back end has made a vector of a small stack object.
    InRegisters,
    Yes,
}

/// The answers for one function.
pub struct Uniformities {
    target: Target,
    /// The values that are computed from loads of such objects, and not from a thread's index.
    in_registers: OnceCell<Set<Value>>,
}

impl Uniformities {
    pub fn of(target: Target) -> Self {
        Self { target, in_registers: OnceCell::new() }
    }

    pub fn of_value(&self, value: Value) -> Uniformity {
        match self.target.analyses.is_uniform(value) {
            true => Uniformity::Yes,
            false if self.in_registers.get_or_init(|| self.find()).contains(&value) => Uniformity::InRegisters,
            false => Uniformity::No,
        }
    }

    fn find(&self) -> Set<Value> {
        const MOST_BYTES: u64 = 256;
        let (function, layout) = (self.target.analyses.function(), self.target.layout);
        let most = if function.has("amdgpu-promote-alloca-to-vector-max-regs") { u64::MAX } else { MOST_BYTES };
        let is_small = |it: &Inst| it.is(Opcode::Alloca) && layout.alloca_size(*it).is_some_and(|it| it <= most);
        let is_index = |it: &Value| Intrinsic::of(*it) == Some(Intrinsic::Instruction(Special::ThreadIndex));
        let objects = Vec::from_iter(function.entry().instructions().filter(is_small).map(Value::from));
        // A callee keeps the object in memory.
        let is_passed = |user: Value| user.as_call().is_some_and(|call| call.intrinsic().is_none());
        let objects = Vec::from_iter(objects.into_iter().filter(|it| !it.users().any(is_passed)));
        if objects.is_empty() {
            return Set::default();
        }
        let as_branch = |it: Value| it.as_inst().filter(|it| it.next().is_none());
        let differs = |it: &Value| as_branch(*it).is_none() && !self.target.analyses.is_uniform(*it);
        let indices = function.instructions().map(Value::from).filter(is_index).filter(differs);
        let by_lane: Set<Value> = reach(indices, |it| it.users().filter(differs)).collect();
        // A phi is uniform if the branch that decides it is, which may be any on the way to it.
        let results = |value: Value| {
            let phis = |block: Block| block.instructions().take_while(|it| it.is(Opcode::Phi));
            let blocks = as_branch(value).into_iter().flat_map(|it| it.block().successors());
            value.users().chain(blocks.flat_map(move |it| phis(it).chain([it.terminator()])).map(Value::from))
        };
        reach(objects, |it| results(it).filter(|it| !by_lane.contains(it))).collect()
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
