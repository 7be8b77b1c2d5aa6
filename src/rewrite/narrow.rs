//! Moves the users of generic pointers to the spaces that those are known to be in.

use super::access::set_address;
use super::memmove;
use super::opaque::{Purpose, hidden_by, hide_operand_at_its_source};
use super::web::Web;
use crate::Map;
use crate::analysis::address::addresses;
use crate::analysis::derivation::Derivation;
use crate::analysis::exactness::{Exactness, may_be_null};
use crate::analysis::linear::Linear;
use crate::analysis::local_spaces::LocalSpaces;
use crate::cost::widest_launch::{self, Estimate, Placed};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Function, Inst, IntPredicate, Opcode, Space, TypeKind, Use, Value};
use crate::target::{Gpu, Memory, Operation, Target, Unsupported};

/// What is known from outside the function: generic pointers that are in one space, or null, wherever they are used.
pub type Facts = Map<Value, Space>;

/// What the users that stay generic get.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rest {
    /// A cast of the narrow pointer where that is exact, as from LLVM's own inference.
    CastBack,
    /// The pointers that they have. LLVM then learns nothing new of those, so it cannot move an access that must stay,
    /// nor make a `memmove` between two spaces.
    Untouched,
    /// The same, in code that other modules may call.
    Exported,
}

/// An address that stays generic.
pub struct Left {
    pub at: Use,
    /// The address as it was.
    pub pointer: Value,
    /// The space that it is in, if that is known and has no instruction for the access.
    pub unsupported: Option<(Space, Unsupported)>,
}

/// One rewrite, decided before any is made.
enum Move {
    Address(Use, Space),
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

/// Narrows all that the function itself and `facts` allow, and returns the addresses that stay generic.
pub fn narrow_function(context: &Context, function: Function, facts: &Facts, rest: Rest) -> Vec<Left> {
    let target = Target::of(context, function);
    let Some(flat) = target.flat else { return Vec::new() };
    let (blocks, reachable) = function.reachable();
    let (mut code, mut intrinsics) = (Vec::new(), Vec::new());
    for inst in blocks.iter().flat_map(|block| block.instructions()).filter(|&inst| is_concerned(inst, flat)) {
        code.push(inst);
        intrinsics.extend(inst.as_call().and_then(|call| Some((call, call.intrinsic()?))));
    }
    let calls_of = |name: &'static str| intrinsics.iter().filter(move |it| it.1 == name).map(|it| it.0);
    if code.is_empty() {
        return Vec::new();
    }

    let assumes = calls_of("llvm.assume");
    let spaces = LocalSpaces::solve(&target, flat, &code, assumes, &reachable, context.options.launch_contract);
    let (moves, left, local) = (Vec::with_capacity(code.len()), Vec::new(), context.options.local);
    let mut planner = Planner { target: &target, flat, spaces, facts, local, moves, left, exposed: Vec::new() };
    code.iter().for_each(|&inst| planner.visit(inst));
    planner.keep_widest_launch(context, &blocks, rest == Rest::Exported);
    let Planner { spaces, mut moves, left, exposed, .. } = planner;

    if moves.is_empty() {
        shield(context, function, exposed, flat);
        return left;
    }

    let mut web = Web::new(&target, &reachable);
    web.reserve(moves.len());
    spaces.into_assumed_uses().into_keys().for_each(|at| web.cut(at));
    if rest != Rest::CastBack {
        web.keep_generic_pointers();
        moves.retain(|planned| !shows_a_space(planned, &target));
    }
    moves.retain(|planned| is_exact_enough(planned, &mut web, &target));
    let mut changed = false;
    for planned in moves {
        changed |= apply(context, planned, &mut web, &target);
    }
    if web.finish() || changed {
        calls_of("llvm.memmove")
            .filter(|&call| memmove::is_at_risk(call, &target))
            .for_each(|call| memmove::legalise(call, &target));
        context.changed(function, Change::Instructions);
    }
    shield(context, function, exposed, flat);
    left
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
        Opcode::Call => inst.as_call().and_then(|call| Some((call, call.intrinsic()?))).is_some_and(|(call, name)| {
            name == "llvm.assume" || (!name.starts_with("llvm.lifetime.") && call.arguments().any(is_generic))
        }),
        _ => false,
    }
}

struct Planner<'a> {
    target: &'a Target,
    flat: Space,
    spaces: LocalSpaces<'a>,
    facts: &'a Facts,
    /// The option of that name.
    local: bool,
    moves: Vec<Move>,
    left: Vec<Left>,
    /// The operands whose space only `facts` show, and whose users would be wrong in that space.
    exposed: Vec<Use>,
}

impl Planner<'_> {
    /// A `swifterror` slot cannot be cast, so it is left out.
    fn is_generic(&self, at: Use) -> bool {
        at.get().space() == Some(self.flat) && !at.get().is_swift_error()
    }

    fn space_of(&self, pointer: Value) -> Option<Space> {
        self.with_facts(pointer, self.spaces.space_of(pointer))
    }

    /// An `llvm.assume` that never runs can belie the facts. Following it would leave casts that LLVM may later merge
    /// into one that no target has.
    fn with_facts(&self, pointer: Value, local: Option<Space>) -> Option<Space> {
        let Some(&fact) = self.facts.get(&pointer) else { return local };
        local.filter(|&local| self.target.can_cast(fact, local)).or(Some(fact))
    }

    fn visit(&mut self, inst: Inst) {
        match inst.opcode() {
            Opcode::Load | Opcode::Store | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => self.visit_access(inst),
            Opcode::Call => {
                self.visit_access(inst);
                self.visit_intrinsic(inst);
            }
            Opcode::ICmp if self.is_generic(inst.slot(0)) => self.visit_comparison(inst),
            Opcode::AddrSpaceCast if self.is_generic(inst.slot(0)) => {
                let source = inst.operand(0);
                match self.space_of(source) {
                    Some(space) if inst.space() != Some(space) => self.hoist(inst.slot(0)),
                    Some(space) if Derivation::of(source, self.target) != Derivation::Root => {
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

    /// Drops the moves that would cost the kernel [its widest launch](widest_launch).
    fn keep_widest_launch(&mut self, context: &Context, blocks: &[Block], is_exported: bool) {
        let placed = |access: Inst| {
            let pointer = access.operand(addresses(access).first()?.index);
            let evident = self.spaces.space_of(pointer);
            Some(Placed { space: self.with_facts(pointer, evident)?, is_new: evident.is_none() })
        };
        let held = if self.facts.is_empty() {
            Map::default()
        } else {
            widest_launch::held_back(blocks, placed, is_exported, self.target)
        };
        self.moves.retain(|planned| {
            let Move::Address(at, _) = planned else { return true };
            let Some((access, estimate)) = at.inst().and_then(|access| held.get_key_value(&access)) else { return true };
            context.missed("Registers", *access, || {
                let Estimate { now, narrowed } = estimate;
                format!("access stays generic: with its space known, loads could move up and take the code from about {now} registers to {narrowed}, too many for a launch")
            });
            false
        });
    }

    /// Where allocas are generic, the back end moves their accesses. If we did, we would have to [pin](super::pin) them,
    /// and it could no longer split them.
    fn is_left_to_the_back_end(&self, evident: Option<Space>) -> bool {
        !self.local
            && self.target.gpu.is_some_and(Gpu::has_generic_allocas)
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
            let space = self.is_generic(at).then(|| self.spaces.space_of(at.get())).flatten();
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
        let is_ordered = !matches!(inst.predicate(), IntPredicate::EQ | IntPredicate::NE);
        if is_ordered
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

/// Whether the move would show a space to the users of a generic pointer, or to a copy that MemCpyOpt may make of a load
/// and a store.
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
                EQ | NE => Exactness::Exact,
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
        Move::Query(at, space) | Move::TargetIntrinsic(at, space) => ("NarrowedIntrinsic", at.inst(), space),
        Move::Comparison(inst, space) => ("NarrowedComparison", Some(inst), space),
        Move::Cast(inst, space) => ("FoldedCast", Some(inst), space),
        Move::Hoist(at, space) => ("HoistedCast", at.inst(), space),
    };
    let Some(inst) = inst.filter(|&inst| context.permits(name, inst)) else { return false };
    let done = match planned {
        Move::Address(at, _) | Move::Query(at, _) => set_address(inst, at.index, web.in_space(at, space), target),
        Move::TargetIntrinsic(at, _) => {
            let pointer = web.in_space(at, space);
            let new = inst.as_call().and_then(|call| target.analyses.rewrite_intrinsic(call, at.get(), pointer));
            // Null is in no space, so a test of a pointer that may be null cannot become true.
            let new = new.filter(|new| {
                !new.is_constant() || new.is_zero() || new.space().is_some() || !may_be_null(at.get(), target)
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
