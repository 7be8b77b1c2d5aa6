//! The space of each generic pointer, as far as its own function shows.
//!
//! An optimistic fixed point over `Any < In(space) < Generic`. Null and undefined pointers are `Any`: no access may use
//! them, so they fit whichever space their neighbours have. A value changes state at most twice.

use super::derivation::{Derivation, mask_moves};
use crate::gpu::{Memory, Target};
use crate::ir::{Block, Call, Inst, Opcode, Space, Use, Value};
use crate::{Map, Set, reach};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum State {
    Any,
    In(Space),
    Generic,
}

impl State {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, state) | (state, Self::Any) => state,
            _ if self == other => self,
            _ => Self::Generic,
        }
    }
}

/// A pointer keeps this many `llvm.assume`s of its space; each costs a dominance query for every use.
const MAX_ASSUMPTIONS: usize = 8;

pub struct LocalSpaces {
    target: Target,
    flat: Space,
    launch_contract: bool,
    states: Map<Value, State>,
    assumptions: Map<Value, Vec<(Inst, Space)>>,
    /// The uses at which only an `llvm.assume` gives the space.
    assumed_uses: Map<Use, Space>,
}

impl LocalSpaces {
    /// Solves for `code`, which has the function's reachable generic pointers and assumptions, in reverse post-order.
    pub fn solve(target: &Target, code: &[Inst], reachable: &Set<Block>, launch_contract: bool) -> Self {
        let flat = target.flat.unwrap_or(Space::GENERIC);
        let (states, assumptions, assumed_uses) = Default::default();
        let mut spaces = Self { target: *target, flat, launch_contract, states, assumptions, assumed_uses };
        spaces.states.reserve(code.len());
        let is_assume = |inst: &&Inst| inst.as_call().and_then(Call::intrinsic) == Some("llvm.assume");
        code.iter().filter(is_assume).for_each(|&assume| spaces.note_assumption(assume));

        // Only a phi can use a pointer that comes later, so all others are settled in one sweep until a phi changes.
        let mut late_edges = Vec::new();
        for &inst in code.iter().filter(|inst| inst.space() == Some(flat)) {
            let derivation = Derivation::of(inst.value(), target);
            let mut state = match derivation {
                Derivation::Root => spaces.assumed(inst.value()),
                Derivation::Cast(source) => spaces.state(source),
                _ => State::Any,
            };
            let is_phi = inst.is(Opcode::Phi);
            for index in derivation.operands() {
                if is_phi && !reachable.contains(&inst.incoming_block(index)) {
                    continue;
                }
                let operand = inst.operand(index);
                if is_phi && operand.as_inst().is_some() && !spaces.states.contains_key(&operand) {
                    late_edges.push(inst.slot(index));
                } else {
                    state = state.join(spaces.state_at(inst.slot(index)));
                }
            }
            spaces.states.insert(inst.value(), spaces.masked(inst, &derivation, state));
        }
        spaces.settle(late_edges, reachable);
        spaces
    }

    /// Carries changed states along uses until none changes.
    fn settle(&mut self, mut edges: Vec<Use>, reachable: &Set<Block>) {
        while let Some(edge) = edges.pop() {
            let Some(user) = edge.inst() else { continue };
            if user.is(Opcode::PtrToInt) {
                edges.extend(user.uses().into_iter().filter(|at| at.user.is(Opcode::IntToPtr)));
                continue;
            }
            let Some(&old) = self.states.get(&edge.user).filter(|&&old| old != State::Generic) else { continue };
            // A phi with a state below `Generic` is a choice; asking again would walk all its operands.
            let derivation = match user.opcode() {
                Opcode::Phi if reachable.contains(&user.incoming_block(edge.index)) => {
                    Derivation::Choice(0..usize::MAX)
                }
                Opcode::Phi => continue,
                _ => Derivation::of(edge.user, &self.target),
            };
            let incoming = match derivation {
                Derivation::Cast(source) => self.state(source),
                _ if derivation.operands().contains(&edge.index) => self.state_at(edge),
                _ => continue,
            };
            let new = self.masked(user, &derivation, old.join(incoming));
            if new != old {
                self.states.insert(edge.user, new);
                edges.extend(user.uses());
            }
        }
    }

    fn masked(&self, inst: Inst, derivation: &Derivation, state: State) -> State {
        match (derivation, state) {
            (Derivation::Mask, State::In(space)) if !mask_moves(inst, space, &self.target) => State::Generic,
            _ => state,
        }
    }

    fn note_assumption(&mut self, inst: Inst) {
        if let Some((pointer, space)) = self.target.analyses.predicated_space(inst.operand(0)) {
            let known = self.assumptions.entry(pointer).or_default();
            if known.len() < MAX_ASSUMPTIONS {
                known.push((inst, space));
            }
        }
    }

    /// What the target assumes of a root. That a pointer from outside is global rests on the launch contract.
    fn assumed(&self, root: Value) -> State {
        let space = self.target.analyses.assumed_space(root).filter(|&space| space != self.flat);
        let holds = |space| {
            self.target.memory(space) != Some(Memory::Global) || (self.launch_contract && self.is_from_outside(root))
        };
        space.filter(|&space| holds(space)).map_or(State::Generic, State::In)
    }

    /// AMDGPU assumes that constant memory holds only global addresses, which a table in this module can belie.
    fn is_from_outside(&self, root: Value) -> bool {
        !root.is(Opcode::Load) || !reads_table_of_casts(root.operand(0), &self.target)
    }

    fn state(&self, pointer: Value) -> State {
        match pointer.space() {
            Some(space) if space != self.flat => State::In(space),
            _ if pointer.is_constant() => self.constant_state(pointer),
            _ if pointer.as_argument().is_some() => self.assumed(pointer),
            _ => self.states.get(&pointer).copied().unwrap_or(State::Generic),
        }
    }

    fn constant_state(&self, mut constant: Value) -> State {
        loop {
            match Derivation::of(constant, &self.target) {
                Derivation::Cast(source) if source.space() != Some(self.flat) => return self.state(source),
                Derivation::Cast(source) => constant = source,
                Derivation::Offset => constant = constant.operand(0),
                Derivation::Choice(_) => {
                    return constant.operands().map(|lane| self.state(lane)).fold(State::Any, State::join);
                }
                _ if constant.is_zero() || constant.is_undefined() => return State::Any,
                _ => return State::Generic,
            }
        }
    }

    fn state_at(&mut self, at: Use) -> State {
        let state = self.state(at.get());
        if state != State::Generic || self.assumptions.is_empty() {
            return state;
        }
        let (Some(user), Some(known)) = (at.inst(), self.assumptions.get(&at.get())) else { return state };
        let point = user.point_of_use(at.index);
        let Some(&(_, space)) = known.iter().find(|(assume, _)| self.target.analyses.assume_holds_at(*assume, point))
        else {
            return state;
        };
        self.assumed_uses.insert(at, space);
        State::In(space)
    }

    /// The one space that a generic pointer is in wherever it is used.
    pub fn space_of(&self, pointer: Value) -> Option<Space> {
        if let State::In(space) = self.state(pointer) { Some(space) } else { None }
    }

    /// The one space that a generic pointer is in at this use.
    pub fn space_at(&mut self, at: Use) -> Option<Space> {
        if let State::In(space) = self.state_at(at) { Some(space) } else { None }
    }

    /// The uses whose space holds only there.
    pub fn into_assumed_uses(self) -> Map<Use, Space> {
        self.assumed_uses
    }
}

/// Whether `address` may lead into a variable whose initialiser holds a shared or stack address. Past a few steps it
/// is taken not to: `spacefold-const-casts` has removed such tables, and the back end refuses any that are left.
fn reads_table_of_casts(address: Value, target: &Target) -> bool {
    const BUDGET: usize = 64;
    let sources = |value: Value| match value.operator() {
        _ if value.is_constant() && value.as_function().is_none() => value.operands().take(BUDGET),
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => value.operands().take(1),
        _ => value.operands().take(0),
    };
    let is_cast =
        |it: Value| it.is_constant() && matches!(target.gpu.memory_of(it), Some(Memory::Shared | Memory::Local));
    reach([address], sources).take(BUDGET).any(is_cast)
}
