//! Which reads would go wrong if a rewrite made plain loads of them, with an address that LLVM can trace.
//!
//! NVPTX reads a `restrict` argument that a kernel never writes through a cache that is not coherent, and may move such
//! a load anywhere. Programs launch such kernels in place, and wait for their input. AMDGPU has
//! [scalar loads](super::scalar_risk).

use std::cell::{OnceCell, RefCell};

use super::address::addresses;
use super::derivation::roots;
use super::linear::Linear;
use super::scalar_risk::{Uniformities, Uniformity, is_at_risk, reads};
use super::sinking::SinkCheck;
use super::synchronisation::{after, after_synchronising, synchronises};
use crate::Set;
use crate::gpu::{Intrinsic, Memory, Target};
use crate::ir::{Inst, Opcode, Use, Value};

/// The answers for one function, as it was when each kind of question was first asked.
pub struct Exposure {
    target: Target,
    after_synchronising: OnceCell<Set<Inst>>,
    after_changes: OnceCell<Set<Inst>>,
    sinking: RefCell<SinkCheck>,
    uniformities: Uniformities,
}

impl Exposure {
    pub fn of(target: Target) -> Self {
        Self {
            target,
            after_synchronising: OnceCell::new(),
            after_changes: OnceCell::new(),
            sinking: RefCell::default(),
            uniformities: Uniformities::of(target),
        }
    }

    /// Whether the instruction, which reads or calls, may run after one that may change the function's input.
    pub fn follows_a_change(&self, inst: Inst) -> bool {
        let find = || after(self.target.analyses.function(), |it| may_change_input(it, &self.target));
        self.after_changes.get_or_init(find).contains(&inst)
    }

    /// Whether such a change may come before anything needs the instruction's result. Nothing needs that of a copy.
    pub fn precedes_a_change(&self, inst: Inst) -> bool {
        self.sinking.borrow_mut().passes(inst, None, |it| may_change_input(it, &self.target)).is_some()
    }

    /// Whether the read could become a read-only load of bytes that change.
    pub fn may_be_stale(&self, read: Use) -> bool {
        self.target.features.has_read_only_loads
            && self.target.analyses.function().arguments().any(|it| it.value().is_restricted())
            && roots(read.get(), &self.target).is_none_or(|roots| roots.iter().any(|it| it.is_restricted()))
            && read.inst().is_some_and(|inst| self.follows_a_change(inst) || self.precedes_a_change(inst))
    }

    /// Whether the back end may find that all lanes have the same address.
    pub fn may_be_uniform(&self, address: Value) -> bool {
        self.uniformities.of_value(address) > Uniformity::No
    }

    /// Whether it could become a scalar load that is wrong.
    pub fn may_be_scalar(&self, read: Use) -> bool {
        let late = || self.after_synchronising.get_or_init(|| after_synchronising(self.target.analyses.function()));
        self.target.features.has_scalar_loads
            && is_at_risk(read, read.inst().is_some_and(|inst| late().contains(&inst)), &self.target)
    }

    /// Those reads whose address is uniform, so that only a write in their way keeps them from it.
    pub fn scalar_reads(&self) -> impl Iterator<Item = Inst> {
        let all = self.target.features.has_scalar_loads.then(|| reads(self.target.analyses.function()));
        all.into_iter()
            .flatten()
            .filter(|&at| self.may_be_scalar(at) && self.may_be_uniform(at.get()))
            .filter_map(Use::inst)
    }
}

/// Whether the instruction may write memory that the function was passed, or let another thread do so.
pub fn may_change_input(inst: Inst, target: &Target) -> bool {
    let is_apart = |address: Value| {
        let base = Linear::indexed(address, target.layout).base;
        // A kernel is passed only global memory.
        base.is(Opcode::Alloca) || (target.is_in_kernel() && target.gpu.memory_of(base) == Some(Memory::Shared))
    };
    let accessed = addresses(inst);
    match inst.as_call() {
        _ if synchronises(inst) => true,
        _ if !inst.may_write_memory() => false,
        Some(call) if Intrinsic::of(call).is_some_and(Intrinsic::leaves_memory_alone) => false,
        Some(call) if accessed.is_empty() => {
            let is_written = |&index: &usize| call.operand(index).space().is_some() && !call.only_reads(index);
            call.effects().writes_other
                || !(0..call.argument_count()).filter(is_written).all(|it| is_apart(call.operand(it)))
        }
        _ => accessed.is_empty() || accessed.iter().any(|it| it.operation.writes && !is_apart(inst.operand(it.index))),
    }
}
