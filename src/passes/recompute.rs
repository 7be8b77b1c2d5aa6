//! `spacefold-recompute`: computes addresses and indices anew where they are used, so that they hold no registers
//! across a kernel's busiest code.
//!
//! ```text
//! %out = getelementptr float, ptr %p, i64 %tid
//! ...a loop that does not use it...               =>    %0 = call i32 asm sideeffect "mov.b32 $0, $1;"(i32 %tid)
//! store float %sum, ptr %out                            %1 = getelementptr float, ptr %p, i64 (zext %0)
//! ```
//!
//! LLVM computes each such value once, as early as it is first needed. The assembly keeps it from doing so again.
//!
//! # Why it is sound
//!
//! These instructions touch no memory and cannot trap. A copy lies where its original dominates, so its operands have
//! not been defined anew since that ran.

use crate::cost::{Idle, Rewrite, Stance, is_coordinate};
use crate::gpu::{self, Target};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Function, Inst, Slot, Value, erase_dead};
use crate::{Map, OrderedMap};

pub fn run(context: &Context, function: Function) {
    if !gpu::of(context.module).is_kernel(function) {
        return;
    }
    let (target, is_pushed) =
        (Target::of(context, function), Stance::of(function, Rewrite::Arithmetic) == Stance::Push);
    let is_counted_on = function.attributes(Slot::Function).remove(Idle::COUNTED_ON);
    is_counted_on.then(|| context.changed_module());
    let idle = Idle::of(&target, is_counted_on || is_pushed);
    let Some(idle) = idle.filter(|_| context.permits("Recomputed", function)) else { return };
    let message = || format!("values that held about {} registers are computed where they are used", idle.registers);
    context.applied("Recomputed", function, message);
    let (mut starts, mut replaced) = (Map::<Block, Inst>::default(), Vec::new());
    let mut copier = Copier { target, idle: &idle, copies: OrderedMap::default() };
    // All copies are made first, of instructions that still have their own operands.
    let copies = Vec::from_iter(idle.uses.iter().map(|&(at, place)| {
        copier.copy(at.get(), *starts.entry(place).or_insert_with(|| place.first_insertion_point().expect("no pad")))
    }));
    for (&(at, _), copy) in idle.uses.iter().zip(copies) {
        replaced.push(at.get());
        at.inst().expect("an instruction's use").set_operand(at.index, copy);
    }
    erase_dead(replaced.into_iter().chain(copier.copies.into_values()).collect());
    context.changed(function, Change::Instructions);
    super::fences::run(context, function);
}

struct Copier<'a> {
    target: Target,
    idle: &'a Idle,
    copies: OrderedMap<(Value, Inst), Value>,
}

impl Copier<'_> {
    /// The same value, computed before `at`.
    fn copy(&mut self, value: Value, at: Inst) -> Value {
        if let Some(&known) = self.copies.get(&(value, at)) {
            return known;
        }
        let step = value.as_inst().filter(|it| self.idle.steps.contains(it));
        let mut copy = value;
        if let Some(step) = step {
            let operands = Vec::from_iter(step.operands().map(|operand| self.copy(operand, at)));
            let inst = step.duplicate_before(at, step.ty());
            operands.into_iter().enumerate().for_each(|(index, operand)| inst.set_operand(index, operand));
            copy = inst.value();
        }
        if !value.is_constant() && step.is_none_or(is_coordinate) {
            copy = self.target.gpu.opaque_copy(&Builder::before(at), copy).unwrap_or(copy);
        }
        self.copies.insert((value, at), copy);
        copy
    }
}
