//! Makes the moves of a plan.

use super::plan::{Left, Move, Plan};
use crate::analysis::{Exactness, may_be_null};
use crate::gpu::{Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, IntPredicate, Opcode, Space, TypeKind, Use};
use crate::rewrite::access::set_address;
use crate::rewrite::memmove;
use crate::rewrite::opaque::{Purpose, hidden_by, hide_operand_at_its_source};
use crate::rewrite::web::Web;

/// What the users that stay generic get.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rest {
    /// A cast of the narrow pointer where that is exact, as from LLVM's own inference.
    CastBack,
    /// The pointers that they have. LLVM then learns nothing new of those, so it cannot move an access that must stay,
    /// nor make a `memmove` between two spaces.
    Untouched,
}

impl Plan<'_> {
    /// Returns the addresses that stay generic.
    pub fn apply(self, context: &Context, rest: Rest) -> Vec<Left> {
        let Self { target, flat, reachable, spaces, mut moves, left, exposed, .. } = self;
        let (function, mut web) = (target.analyses.function(), Web::new(&target, &reachable));
        web.reserve(moves.len());
        spaces.into_assumed_uses().into_keys().for_each(|at| web.cut(at));
        if rest == Rest::Untouched {
            moves.retain(|planned| !shows_a_space(planned, &target));
        }
        moves.retain(|planned| is_exact_enough(planned, &mut web, &target));
        let calls = Vec::from_iter(
            moves.iter().filter_map(|it| if let Move::Address(at, _) = it { at.user.as_call() } else { None }),
        );
        let changed =
            moves.into_iter().fold(false, |changed, planned| apply(context, planned, &mut web, &target) | changed);
        if web.finish(rest == Rest::CastBack) || changed {
            let at_risk = calls.into_iter().filter(|&call| !call.is_erased() && memmove::is_at_risk(call, &target));
            at_risk.for_each(|call| memmove::legalise(call, &target));
            context.changed(function, Change::Instructions);
        }
        shield(context, function, exposed, flat);
        left
    }
}

/// Hides the operands that are still generic. What we have narrowed may let a later run of LLVM find their space, and
/// its inference would then move a user that must stay.
fn shield(context: &Context, function: Function, exposed: Vec<Use>, flat: Space) {
    let is_open = |at: &Use| {
        at.inst().is_some_and(|user| !user.is_erased())
            && at.get().ty().kind() == TypeKind::Pointer(flat)
            && hidden_by(at.get(), Purpose::Pin).is_none()
    };
    for at in exposed.into_iter().filter(is_open) {
        hide_operand_at_its_source(at, Purpose::Pin);
        context.changed(function, Change::Instructions);
    }
}

/// Whether the move would show a space to the users of a generic pointer, or to a copy that MemCpyOpt may make of a
/// load and a store.
fn shows_a_space(planned: &Move, target: &Target) -> bool {
    match *planned {
        Move::Address(at, _) => {
            at.inst().is_some_and(|it| it.as_call().is_none() && memmove::could_be_lost(it, target))
        }
        Move::Hoist(..) => true,
        _ => false,
    }
}

/// Whether a user that can see an invalid address gets the same answer from the narrow pointer.
fn is_exact_enough(planned: &Move, web: &mut Web, target: &Target) -> bool {
    use IntPredicate::*;
    match *planned {
        Move::Comparison(inst, space) => {
            let needed = match inst.predicate() {
                EQ | NE => Exactness::Comparable,
                UGT | UGE | ULT | ULE => Exactness::Ordered,
                SGT | SGE | SLT | SLE => return target.flat.is_some_and(|flat| target.keeps_bits(flat, space)),
            };
            inst.operands().all(|pointer| web.exactness(pointer, space) >= needed)
        }
        // An alloca is as short a web as there can be.
        Move::Hoist(at, space) => !at.get().is(Opcode::Alloca) && web.exactness(at.get(), space) >= Exactness::Exact,
        _ => true,
    }
}

fn apply(context: &Context, planned: Move, web: &mut Web, target: &Target) -> bool {
    let (name, inst, space) = match planned {
        Move::Address(at, space) => ("NarrowedAccess", at.inst(), space),
        Move::Named(unnamed, space) => ("NamedSpace", Some(unnamed.call.inst()), space),
        Move::Query(at, space) | Move::TargetIntrinsic(at, space) => ("NarrowedIntrinsic", at.inst(), space),
        Move::Comparison(inst, space) => ("NarrowedComparison", Some(inst), space),
        Move::Cast(inst, space) => ("FoldedCast", Some(inst), space),
        Move::Hoist(at, space) => ("HoistedCast", at.inst(), space),
    };
    let Some(inst) = inst.filter(|&inst| context.permits(name, inst)) else { return false };
    let done = match planned {
        Move::Address(at, _) | Move::Query(at, _) => set_address(inst, at.index, web.in_space(at, space), target),
        Move::Named(unnamed, _) => {
            target.gpu.name_space(unnamed.call, unnamed.index, web.in_space(unnamed.pointer, space))
        }
        Move::TargetIntrinsic(at, _) => {
            let pointer = web.in_space(at, space);
            let new = inst.as_call().and_then(|call| target.analyses.rewrite_intrinsic(call, at.get(), pointer));
            // Null is in no window, so a test of a pointer that may be null can become true only of global memory.
            let holds_null = target.memory(space) == Some(Memory::Global);
            let new = new.filter(|new| {
                !new.is_constant()
                    || new.is_zero()
                    || new.space().is_some()
                    || holds_null
                    || !may_be_null(at.get(), target)
            });
            new.filter(|&new| new != inst.value()).into_iter().for_each(|new| web.replace(inst, new));
            new.map(|_| inst)
        }
        Move::Comparison(..) => {
            let pointers = [0, 1].map(|index| web.in_space(inst.slot(index), space));
            pointers.into_iter().enumerate().for_each(|(index, pointer)| inst.set_operand(index, pointer));
            // `samesign` speaks of the generic addresses.
            inst.drop_poison_flags();
            Some(inst)
        }
        Move::Cast(..) => {
            let pointer = web.in_space(inst.slot(0), space);
            web.replace(inst, pointer);
            Some(inst)
        }
        Move::Hoist(at, _) => {
            let (flat, pointer) = (at.get().space().expect("a pointer"), web.in_space(at, space));
            inst.set_operand(at.index, Builder::before(inst).cast_to_space(pointer, flat));
            Some(inst)
        }
    };
    if let Some(inst) = done {
        context.applied(name, inst, || match target.memory(space) {
            Some(memory) => format!("generic pointer is known to be in {memory} memory"),
            None => format!("generic pointer is known to be in address space {}", space.0),
        });
    }
    done.is_some()
}
