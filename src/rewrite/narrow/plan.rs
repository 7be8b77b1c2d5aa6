//! Decides which users of generic pointers move, and to which space.

use crate::analysis::{Derivation, Linear, LocalSpaces, Unnamed, addresses, unnamed_addresses};
use crate::gpu::{Intrinsic, Memory, Operation, Target, Unsupported};
use crate::host::Context;
use crate::ir::{Block, Function, Inst, Opcode, Space, Use, Value};
use crate::{Map, Set};

/// What is known from outside the function: generic pointers that are in one space, or null, wherever they are used.
pub type Facts = Map<Value, Space>;

/// An address that stays generic.
pub struct Left {
    pub at: Use,
    /// The address as it was.
    pub pointer: Value,
    /// The space that it is in, if that is known and has no instruction for the access.
    pub unsupported: Option<(Space, Unsupported)>,
}

/// One rewrite.
pub(super) enum Move {
    Address(Use, Space),
    /// An address that assembly or a matrix or barrier intrinsic takes.
    Named(Unnamed, Space),
    /// An operand of an intrinsic that takes a pointer of any space and accesses nothing.
    Query(Use, Space),
    /// An operand of an intrinsic that the target rewrites.
    TargetIntrinsic(Use, Space),
    Comparison(Inst, Space),
    /// A cast from the generic space to the one that its operand is in.
    Cast(Inst, Space),
    /// A user that stays generic, whose cast moves past the address arithmetic, so that the narrow web serves all.
    Hoist(Use, Space),
}

/// Whether an instruction makes a generic pointer, or may be a user that we can move or learn from.
fn is_concerned(inst: Inst, flat: Space) -> bool {
    let is_generic = |pointer: Value| pointer.space() == Some(flat);
    match inst.opcode() {
        _ if is_generic(inst.value()) => true,
        Opcode::Store => is_generic(inst.operand(1)),
        Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg | Opcode::ICmp | Opcode::AddrSpaceCast => {
            is_generic(inst.operand(0))
        }
        Opcode::Return => inst.operands().any(is_generic),
        Opcode::Call => match Intrinsic::of(inst) {
            Some(Intrinsic::Query) => true,
            Some(kind) => !kind.is_lifetime() && inst.operands().rev().skip(1).any(is_generic),
            None => inst.operands().next_back().is_some_and(|callee| callee.as_function().is_none()),
        },
        _ => false,
    }
}

/// All that a function itself and some facts allow. Making one edits nothing.
pub struct Plan<'a> {
    pub(super) target: Target,
    pub(super) flat: Space,
    pub(super) blocks: Vec<Block>,
    pub(super) reachable: Set<Block>,
    pub(super) spaces: LocalSpaces,
    facts: &'a Facts,
    /// The option of that name.
    local: bool,
    pub(super) moves: Vec<Move>,
    pub(super) left: Vec<Left>,
    /// The operands whose space only `facts` show, and whose users would be wrong in that space.
    pub(super) exposed: Vec<Use>,
}

impl<'a> Plan<'a> {
    pub fn of(context: &Context, function: Function, facts: &'a Facts) -> Self {
        let (target, (blocks, reachable), options) =
            (Target::of(context, function), function.reachable(), context.options);
        let flat = target.flat.unwrap_or(Space::GENERIC);
        let code = blocks.iter().filter(|_| target.flat.is_some()).flat_map(|block| block.instructions());
        let code: Vec<Inst> = code.filter(|&inst| is_concerned(inst, flat)).collect();
        let spaces = LocalSpaces::solve(&target, &code, &reachable, options.launch_contract);
        let (moves, left, exposed) = (Vec::with_capacity(code.len()), Vec::new(), Vec::new());
        let mut plan =
            Self { target, flat, blocks, reachable, spaces, facts, local: options.local, moves, left, exposed };
        code.into_iter().for_each(|inst| plan.visit(inst));
        plan
    }

    /// A `swifterror` slot cannot be cast, so it is left out.
    fn is_generic(&self, at: Use) -> bool {
        at.get().space() == Some(self.flat) && !at.get().is_swift_error()
    }

    fn space_of(&self, pointer: Value) -> Option<Space> {
        self.with_facts(pointer, self.spaces.space_of(pointer))
    }

    /// An `llvm.assume` that never runs can belie the facts. Following it would leave casts that LLVM may later merge
    /// into one that no target has.
    pub(super) fn with_facts(&self, pointer: Value, local: Option<Space>) -> Option<Space> {
        let Some(&fact) = self.facts.get(&pointer) else { return local };
        local.filter(|&local| self.target.can_cast(fact, local)).or(Some(fact))
    }

    fn visit(&mut self, inst: Inst) {
        match inst.opcode() {
            Opcode::Load | Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => self.visit_access(inst),
            Opcode::Call => {
                self.visit_access(inst);
                self.visit_intrinsic(inst);
                self.visit_unnamed(inst);
            }
            Opcode::ICmp if self.is_generic(inst.slot(0)) => self.visit_comparison(inst),
            Opcode::AddrSpaceCast if self.is_generic(inst.slot(0)) => {
                let source = inst.operand(0);
                match self.space_of(source) {
                    Some(space) if inst.space() != Some(space) => self.hoist(inst.slot(0)),
                    Some(space) if Derivation::of(source, &self.target) != Derivation::Root => {
                        self.moves.push(Move::Cast(inst, space));
                    }
                    _ => {}
                }
            }
            Opcode::Return if inst.operand_count() == 1 && self.is_generic(inst.slot(0)) => {
                let value = inst.operand(0);
                if value.is_constant() && value.is(Opcode::IntToPtr) {
                    self.hoist(inst.slot(0));
                }
            }
            _ => {}
        }
    }

    /// Where allocas are generic, the back end moves their accesses. If we did, we would have to
    /// [pin](crate::rewrite::pin) them, and it could no longer split them.
    fn is_left_to_the_back_end(&self, evident: Option<Space>) -> bool {
        !self.local
            && self.target.features.has_generic_allocas
            && evident.and_then(|space| self.target.memory(space)) == Some(Memory::Local)
    }

    fn hoist(&mut self, at: Use) {
        let is_hoisted = at.get().is(Opcode::AddrSpaceCast);
        self.moves.extend(self.spaces.space_of(at.get()).filter(|_| !is_hoisted).map(|space| Move::Hoist(at, space)));
    }

    fn visit_access(&mut self, inst: Inst) {
        for address in addresses(inst) {
            let at = inst.slot(address.index);
            let pointer = at.get();
            if pointer.space() != Some(self.flat) || pointer.is_swift_error() {
                continue;
            }
            let local = self.spaces.space_at(at);
            let view = self.facts.get(&pointer).and_then(|&fact| self.target.writable_view(address.operation, fact));
            let space = view.or(self.with_facts(pointer, local));
            match space.map(|space| (space, self.target.supports(inst, address.operation, space))) {
                Some((_, Ok(()))) if self.is_left_to_the_back_end(local) => {}
                Some((space, Ok(()))) => self.moves.push(Move::Address(at, space)),
                Some((space, Err(reason))) => {
                    self.hoist(at);
                    self.exposed.extend((local.is_none() && reason != Unsupported::Volatile).then_some(at));
                    self.left.push(Left { at, pointer, unsupported: Some((space, reason)) });
                }
                None => self.left.push(Left { at, pointer, unsupported: None }),
            }
        }
    }

    fn visit_unnamed(&mut self, inst: Inst) {
        let Target { gpu, layout, .. } = self.target;
        for unnamed in unnamed_addresses(inst, gpu) {
            let (at, space) = (unnamed.pointer, self.space_of(unnamed.pointer.get()));
            let can_name = |&space: &Space| {
                layout.pointer_bits(space) == layout.pointer_bits(self.flat)
                    && gpu.memory(space).is_some_and(|memory| gpu.can_name_space(unnamed.call, unnamed.index, memory))
            };
            match space.filter(can_name) {
                Some(space) => self.moves.push(Move::Named(unnamed, space)),
                None => {
                    let unsupported = space.map(|space| (space, Unsupported::Instruction));
                    self.left.push(Left { at: inst.slot(unnamed.index), pointer: at.get(), unsupported });
                }
            }
        }
    }

    fn visit_intrinsic(&mut self, inst: Inst) {
        let Some((call, name)) = inst.as_call().and_then(|call| Some((call, call.intrinsic()?))) else { return };
        if matches!(name, "llvm.objectsize" | "llvm.is.constant" | "llvm.prefetch" | "llvm.fake.use") {
            for at in (0..call.argument_count()).map(|index| inst.slot(index)) {
                let space = self.is_generic(at).then(|| self.spaces.space_of(at.get())).flatten();
                let space = space.filter(|&space| !self.is_left_to_the_back_end(Some(space)));
                self.moves.extend(space.map(|space| Move::Query(at, space)));
            }
            return;
        }
        for at in self.target.analyses.flat_operands(call).map(|index| inst.slot(index)) {
            // An assumption about a pointer must not be used to fold the test that states it.
            let is_test = Intrinsic::of(inst) == Some(Intrinsic::Query);
            let fact = self.facts.get(&at.get()).copied().filter(|_| is_test);
            let space = self.is_generic(at).then(|| self.spaces.space_of(at.get()).or(fact)).flatten();
            let operation = Operation { writes: inst.may_write_memory(), ..Operation::default() };
            let space = space.filter(|&space| self.target.supports(inst, operation, space).is_ok());
            self.moves.extend(space.map(|space| Move::TargetIntrinsic(at, space)));
        }
    }

    fn visit_comparison(&mut self, inst: Inst) {
        let (left, right) = (inst.operand(0), inst.operand(1));
        let fits_any = |pointer: Value| pointer.is_zero() || pointer.is_undefined();
        let space = match (self.space_of(left), self.space_of(right)) {
            (Some(space), other) if other == Some(space) || fits_any(right) => space,
            (None, Some(space)) if fits_any(left) => space,
            _ => return,
        };
        // One side is enough, and the one that does not walk leaves a loop countable.
        if inst.is_ordered_comparison()
            && [left, right].iter().any(|side| self.facts.contains_key(side) && self.spaces.space_of(*side).is_none())
        {
            let walks = Linear::indexed(right, self.target.layout).base.is(Opcode::Phi);
            self.exposed.push(inst.slot(usize::from(!walks)));
        }
        if ![left, right].into_iter().any(|side| self.is_left_to_the_back_end(self.spaces.space_of(side))) {
            self.moves.push(Move::Comparison(inst, space));
        }
    }
}
