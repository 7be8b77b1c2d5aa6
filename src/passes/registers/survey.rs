//! Finds the stack objects that could go to registers, and what each needs next.

use std::cell::OnceCell;

use super::indices::{Index, loops_that_settle};
use super::reason::Reason;
use super::slices::Slicing;
use crate::analysis::{
    Access, AccessAnalysis, Accesses, Effort, Exposure, Linear, Size, addresses, can_copy, feeding_values, roots,
};
use crate::cost::{Rewrite, Stance};
use crate::gpu::{Memory, Target};
use crate::host::{Context, Loop};
use crate::ir::{Call, Function, Inst, Opcode, Slot, Use, Value};
use crate::rewrite::seal;
use crate::rewrite::transfer::Transfer;
use crate::{Map, Set};

/// The most bytes of an object that goes to registers, and of one that is tried again alone.
const MOST_BYTES: u64 = 256;
const MOST_CHEAP_BYTES: u64 = 32;
/// The most values of an index that becomes a choice. In a short loop, the stack's one access is soon the cheaper.
const MOST_CHOICES: usize = 16;
const MOST_CHOICES_IN_A_SHORT_LOOP: usize = 4;
const LOOP_INSTRUCTIONS_FOR_A_CHOICE: usize = 32;
/// Choices among more values than so many must be rare: the object may then have only so many values in all its choices.
const FEW_CHOICES: usize = 8;
const MOST_CHOICES_IN_ALL: usize = 48;
/// The most accesses that one copy or fill becomes.
const MOST_WORDS: u64 = 64;
/// The attributes that give a function's instructions their meaning. A forced inlining does not compare them.
const MODES: [&str; 6] =
    ["denormal-fp-math", "denormal-fp-math-f32", "strictfp", "null_pointer_is_valid", "target-cpu", "target-features"];
/// What a decision to push multiplies those limits by.
const PUSHED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Means {
    All,
    /// Only small objects, with no inlining or unrolling.
    Cheap,
}

/// In the order in which they are taken, one kind in each round.
pub enum Step {
    Inline(Call),
    Unroll(Loop),
    /// An access whose address is chosen among the object and something else.
    Branch(Use),
    Expand(Transfer),
    Select(Index),
    Slice(Slicing),
    /// The object is made outside the entry block, where SROA does not look.
    Hoist(Inst),
}

pub struct Object {
    /// An access, which has a place in the source.
    pub at: Inst,
    /// The bytes that leave the stack.
    pub saved: u64,
    pub is_cheap: bool,
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Survey {
    pub objects: Vec<Object>,
    pub kept: Vec<(Inst, u64, Reason)>,
}

pub fn survey(context: &Context, function: Function, means: Means) -> Survey {
    let (target, mut found) = (Target::of(context, function), Survey::default());
    let scale = if Stance::of(function, Rewrite::Stack) == Stance::Push { PUSHED } else { 1 };
    let (feeding, inlinable) = Default::default();
    let mut surveyor = Surveyor { context, target, exposure: Exposure::of(target), feeding, inlinable, scale };
    let (mut analysis, blocks) = (AccessAnalysis::new(context, Effort::Thorough), function.reachable().0);
    for object in blocks.into_iter().flat_map(|block| block.instructions()).filter(|it| it.is(Opcode::Alloca)) {
        let (Some(size), accesses) = (target.layout.alloca_size(object), analysis.of(object.value())) else { continue };
        let Some(at) = accesses.list.first().map(|access| access.site) else { continue };
        match surveyor.plan(object, size, &accesses) {
            Ok((saved, steps)) => {
                let is_cheap = saved <= MOST_CHEAP_BYTES && !steps.iter().any(Step::adds_code);
                let is_wanted = !steps.is_empty() && (is_cheap || means == Means::All);
                found.objects.extend(is_wanted.then_some(Object { at, saved, is_cheap, steps }));
            }
            Err(reason) => found.kept.push((at, size, reason)),
        }
    }
    // Unrolling for one object could split another, which must stay.
    if found.kept.iter().any(|it| matches!(it.2, Reason::Exposes)) {
        found.objects.retain(|object| !object.steps.iter().any(Step::adds_code));
    }
    found
}

struct Surveyor<'a> {
    context: &'a Context<'a>,
    target: Target,
    exposure: Exposure,
    feeding: OnceCell<Set<Value>>,
    inlinable: Map<Function, bool>,
    scale: usize,
}

/// The operand through which a direct access reaches the object.
pub fn address_of(access: &Access) -> Option<Use> {
    let address =
        addresses(access.inst).into_iter().find(|it| it.operation == access.operation && access.is_direct())?;
    Some(access.inst.slot(address.index))
}

impl Surveyor<'_> {
    fn plan(&mut self, object: Inst, size: u64, accesses: &Accesses) -> Result<(u64, Vec<Step>), Reason> {
        let is_known = |it: &Access| it.is_plain() && (it.merged || matches!(it.size, Size::Exactly(1..)));
        let is_open =
            accesses.escape.is_some() || accesses.observed || accesses.kept_in_memory || object.is_swift_error();
        if is_open || !accesses.list.iter().all(is_known) {
            return Err(Reason::NeedsAnAddress);
        }
        let most = MOST_BYTES * self.scale as u64;
        let whole = if size <= most { self.steps(object, size, accesses) } else { Err(Reason::TooLarge) };
        let plan = whole.map(|steps| (size, steps)).or_else(|reason| {
            let slicing = Slicing::of(object, size, accesses, self.target.layout).filter(|it| it.in_registers <= most);
            slicing.map(|slicing| (slicing.saved, vec![Step::Slice(slicing)])).ok_or(reason)
        })?;
        let feeds = |it: &Access| self.feeding.get_or_init(|| feeding_values(&self.target)).contains(&it.site.value());
        let is_filled_at_risk = |it: &Access| {
            let is_own = |source: Value| Linear::indexed(source, self.target.layout).base.is(Opcode::Alloca);
            let mut sources = addresses(it.inst).into_iter().filter(|address| !address.operation.writes);
            it.operation.writes
                && sources.any(|from| {
                    !is_own(it.inst.operand(from.index)) && self.exposure.may_be_scalar(it.inst.slot(from.index))
                })
        };
        let is_exposed = || accesses.reads().any(feeds) || accesses.list.iter().any(is_filled_at_risk);
        if !plan.1.is_empty() && is_exposed() { Err(Reason::Exposes) } else { Ok(plan) }
    }

    fn steps(&mut self, object: Inst, size: u64, accesses: &Accesses) -> Result<Vec<Step>, Reason> {
        let mut steps = Vec::new();
        for call in accesses.calls.iter().filter_map(|at| at.user.as_call()) {
            steps.push(self.may_inline(call).then_some(Step::Inline(call)).ok_or(Reason::Passed)?);
        }
        for access in accesses.list.iter().filter(|access| access.inst.function() != object.function()) {
            let is_settled = |at: Use| {
                loops_that_settle(at.get(), self.context.analyses(access.inst.function()), self.scale).is_some()
            };
            let is_few = self.choices(access, size).is_some();
            let addresses = addresses(access.inst).into_iter().map(|it| access.inst.slot(it.index));
            (access.merged || is_few || addresses.into_iter().any(is_settled)).then_some(()).ok_or(Reason::Indexed)?;
        }
        let mut transfers = Vec::new();
        for access in accesses.list.iter().filter(|access| access.inst.function() == object.function()) {
            // A `byval` argument is copied by its call.
            let at = address_of(access).ok_or(Reason::Passed)?;
            let place = Linear::indexed(at.get(), self.target.layout);
            let is_own = place.base == object.value();
            if is_own && place.terms.is_empty() {
                transfers.extend(access.inst.as_call().map(|_| at));
            } else if let Some(loops) =
                loops_that_settle(at.get(), self.target.analyses, self.scale).filter(|it| !it.is_empty())
            {
                // LLVM has been asked to unroll such a loop, or not to.
                let is_left_alone = loops.iter().all(|it| !it.has_unroll_hint());
                if is_left_alone {
                    steps.extend(loops.into_iter().map(Step::Unroll));
                } else if loops
                    .iter()
                    .any(|it| it.has_mark("llvm.loop.unroll.enable") || it.has_mark("llvm.loop.unroll.full"))
                {
                    return Ok(Vec::new());
                } else {
                    steps.push(self.choose(object, size, access, at)?);
                }
            } else if place.base.as_call().is_none_or(|call| call.intrinsic().is_some()) {
                steps.push(self.choose(object, size, access, at)?);
            }
        }
        let sizes = steps.iter().map(|step| if let Step::Select(index) = step { index.offsets.len() } else { 0 });
        if sizes.clone().max() > Some(self.scale * FEW_CHOICES)
            && sizes.sum::<usize>() > self.scale * MOST_CHOICES_IN_ALL
        {
            return Err(Reason::Indexed);
        }
        if object.block() != object.function().entry() {
            // In a loop, a phi can hold the object of an earlier round.
            let is_merged = accesses.pointers.iter().any(|(pointer, _)| pointer.is(Opcode::Phi));
            steps.push((!is_merged).then_some(Step::Hoist(object)).ok_or(Reason::NeedsAnAddress)?);
        }
        if steps.is_empty() {
            // SROA splits an integer at the ends of other accesses, but not a vector.
            let widest = if transfers.len() == accesses.list.len() { u64::MAX } else { 8 };
            return transfers.into_iter().map(|at| self.expand(at, widest)).collect();
        }
        Ok(steps)
    }

    /// The offsets that an access may have, if they are few.
    fn choices(&self, access: &Access, size: u64) -> Option<Vec<i64>> {
        let around = self.context.analyses(access.inst.function()).loop_around(access.inst.block());
        let room = around.map_or(MOST_CHOICES, |it| it.instruction_count() as usize / LOOP_INSTRUCTIONS_FOR_A_CHOICE);
        let most = self.scale * room.clamp(MOST_CHOICES_IN_A_SHORT_LOOP, MOST_CHOICES);
        let offsets = access.offsets.within(0, size.checked_sub(access.size.most())? as i64).values(most)?;
        (!offsets.is_empty()).then(|| offsets.into_vec())
    }

    /// The step for an access whose address is known only at run time.
    fn choose(&self, object: Inst, size: u64, access: &Access, at: Use) -> Result<Step, Reason> {
        let (offsets, place) =
            (self.choices(access, size).ok_or(Reason::Indexed)?, Linear::indexed(at.get(), self.target.layout));
        if place.base != object.value() {
            self.may_branch(place.base, access, at).map(|()| Step::Branch(at))
        } else if access.inst.as_call().is_some() {
            self.expand(at, 8)
        } else {
            Ok(Step::Select(Index { object, at, offsets }))
        }
    }

    fn may_branch(&self, choice: Value, access: &Access, at: Use) -> Result<(), Reason> {
        const MOST_ARMS: usize = 4;
        let is_cursor =
            |phi: Inst| self.target.analyses.loop_around(phi.block()).is_some_and(|it| it.header == phi.block());
        let is_choice = match choice.as_inst() {
            Some(phi) if phi.is(Opcode::Phi) => phi.operand_count() <= MOST_ARMS && !is_cursor(phi),
            _ => choice.is(Opcode::Select) && choice.as_inst().is_some(),
        };
        let arms =
            roots(choice, &self.target).filter(|_| is_choice && !at.get().ty().is_vector()).ok_or(Reason::Indexed)?;
        // The arm that writes a constant never runs, but would not compile.
        let is_exposed = match access.operation.writes {
            true => arms.iter().any(|&arm| self.is_read_only(arm)),
            false => self.exposure.may_be_stale(at) || self.exposure.may_be_scalar(at),
        };
        if is_exposed { Err(Reason::Exposes) } else { Ok(()) }
    }

    fn is_read_only(&self, root: Value) -> bool {
        matches!(self.target.gpu.memory_of(root), Some(Memory::Constant | Memory::Parameter))
            || root.as_argument().is_some_and(|it| self.target.gpu.is_in_parameter_memory(it))
    }

    fn expand(&self, at: Use, widest: u64) -> Result<Step, Reason> {
        let is_free = |address: Value| {
            address == at.get() && Linear::constant(address, self.target.layout).base.is(Opcode::Alloca)
        };
        let transfer = at.inst().and_then(|call| Transfer::of(call, &self.target, is_free));
        transfer
            .map(|it| it.at_most(widest))
            .filter(|it| it.fits_in(MOST_WORDS))
            .map(Step::Expand)
            .ok_or(Reason::TooLarge)
    }

    fn may_inline(&mut self, call: Call) -> bool {
        let (context, target) = (self.context, self.target);
        // A store to the kernel's parameters would not compile, and a hidden address of them would need a copy.
        let writes_a_parameter = |index: usize| {
            let base = Linear::indexed(seal::unsealed(call.operand(index)), target.layout).base;
            base.as_argument().is_some_and(|it| target.gpu.is_in_parameter_memory(it)) && !call.only_reads(index)
        };
        let mode = |it: Function| MODES.map(|name| (it.has(name), it.attributes(Slot::Function).text(name)));
        let is_simple = |callee: Function| {
            let recurses = |inner: Call| inner.callee() == Some(callee);
            mode(callee) == mode(call.function())
                && *self
                    .inlinable
                    .entry(callee)
                    .or_insert_with(|| context.may_change(callee) && can_copy(callee) && !callee.calls().any(recurses))
        };
        target.features.inlines_without_regard_to_stack
            && call.is_plain()
            && !seal::is_noinline_by_request(call)
            && !["alwaysinline", "cold", "minsize"].iter().any(|name| call.has(Slot::Function, name))
            && !call.function().has("optsize")
            && !(0..call.argument_count()).any(writes_a_parameter)
            && call.callee().filter(|it| !it.value_type().is_variadic()).is_some_and(is_simple)
    }
}
