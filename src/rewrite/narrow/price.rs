//! Drops the moves of a plan that would cost a kernel too many registers.

use super::plan::{Move, Plan};
use crate::analysis::addresses;
use crate::cost::widest_launch::{self, Placed};
use crate::cost::{Idle, Model, Rewrite, Stance};
use crate::gpu::{Intrinsic, Special};
use crate::host::Context;
use crate::ir::{Inst, Slot, TypeKind};

impl Plan<'_> {
    /// Code that `is_exported` may be called by other modules.
    pub fn price(&mut self, context: &Context, is_exported: bool, model: &mut Model) {
        let planned = self.moves.len();
        match Stance::of(self.target.analyses.function(), Rewrite::Spaces) {
            Stance::Hold => self.moves.clear(),
            Stance::Push => {}
            Stance::Priced => {
                self.keep_widest_launch(context, is_exported);
                self.keep_float_atomics(context, model);
            }
        }
        // A narrow web beside the generic one costs registers, and the back end shares the two if it does the rest.
        if self.moves.len() < planned && self.moves.iter().all(|it| self.is_evident(it)) {
            self.moves.clear();
        }
    }

    fn is_evident(&self, planned: &Move) -> bool {
        let is_local = |pointer| self.target.features.infers_spaces_late && self.spaces.space_of(pointer).is_some();
        match *planned {
            Move::Address(at, _) => is_local(at.get()) && !at.inst().is_some_and(is_scoped_atomic),
            Move::Named(..) => false,
            _ => true,
        }
    }

    fn keep_widest_launch(&mut self, context: &Context, is_exported: bool) {
        let placed = |access: Inst| {
            let pointer = access.operand(addresses(access).first()?.index);
            let evident = self.spaces.space_of(pointer);
            Some(Placed { space: self.with_facts(pointer, evident)?, is_new: evident.is_none() })
        };
        let held = widest_launch::held_back(&self.blocks, &placed, is_exported, &self.target);
        self.hold(context, |access| held.get(&access).map(ToString::to_string));
    }

    /// A generic atomic on floats is a choice among three pieces of code, which `ptxas` moves nothing across.
    fn keep_float_atomics(&mut self, context: &Context, model: &mut Model) {
        let is_float_atomic = |access: Inst| is_scoped_atomic(access) && access.ty().kind() == TypeKind::Float;
        let mut accesses =
            self.moves.iter().filter_map(|it| if let Move::Address(at, _) = it { at.inst() } else { None });
        if accesses.any(|it| is_float_atomic(it) && self.target.analyses.loop_around(it.block()).is_some())
            && let Err(price) = model.afford_a_new_schedule(self.target.analyses.function())
        {
            if Idle::of(&self.target, true).is_some_and(|idle| price.now + idle.registers >= price.then) {
                self.target.analyses.function().attributes(Slot::Function).add(Idle::COUNTED_ON);
            } else {
                self.hold(context, |access| is_float_atomic(access).then(|| price.to_string()));
            }
        }
    }

    fn hold(&mut self, context: &Context, reason: impl Fn(Inst) -> Option<String>) {
        self.moves.retain(|planned| {
            let Move::Address(at, _) = planned else { return true };
            let reason = at.inst().and_then(&reason);
            reason
                .inspect(|it| context.missed("Registers", at.user, || format!("access stays generic: {it}")))
                .is_none()
        });
    }
}

fn is_scoped_atomic(inst: Inst) -> bool {
    Intrinsic::of(inst) == Some(Intrinsic::Instruction(Special::ScopedAtomic))
}
