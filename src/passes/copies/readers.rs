//! The users of a copy's address within one function, and how each gets the source's in its place.

use super::reason::{Kept, Reason, kept, require};
use crate::analysis::{AccessAnalysis, Accesses, Derivation, Effort, Linear, Offsets, gep_offsets, index_values};
use crate::gpu::{Intrinsic, MemIntrinsic, Memory, Target, can_claim};
use crate::host::Context;
use crate::ir::{Attributes, Block, Builder, Call, Inst, IntPredicate, Opcode, Slot, Space, Use, Value};
use crate::rewrite::{Purpose, Web, forget_the_object, hide_operand, set_address};
use crate::{OrderedMap, OrderedSet, Set, reach};

/// Attributes that let a callee write, or count on owning, the memory behind a parameter that it is not seen to write.
const MAY_BE_WRITTEN: &[&str] = &["writable", "sret", "dead_on_return", "dead_on_unwind", "inalloca", "preallocated"];

/// For each call, the arguments that point into unchanging memory.
pub type Calls = OrderedMap<Call, Vec<usize>>;

pub struct Readers {
    pub space: Space,
    /// The pointers that can be only in the copies, the roots first.
    pub own: OrderedSet<Value>,
    /// The addresses of loads and memory transfers, among those.
    pub reads: Vec<Use>,
    /// Reads through pointers that may also be in other objects. They keep their space.
    pub mixed_reads: Vec<Use>,
    /// Uses that keep their type, and get a cast of the source: unseen callees, tests for null, and merges with other
    /// pointers.
    pub casts: Vec<Use>,
    pub comparisons: Vec<Inst>,
    /// For each call of a function whose body is known, the arguments that point into the copies.
    pub calls: Calls,
}

impl Readers {
    /// Plans to read in `space` what is now read through the roots of `webs`, which are treated as one.
    pub fn plan(webs: &[&Accesses], space: Space, target: &Target, reachable: &Set<Block>) -> Result<Self, Kept> {
        let is_live = |value: Value| value.as_inst().is_none_or(|inst| reachable.contains(&inst.block()));
        let roots = webs.iter().map(|web| &web.pointers[0]);
        let derived = webs.iter().flat_map(|web| &web.pointers[1..]).filter(|(pointer, _)| is_live(*pointer));
        let mut all: OrderedSet<Value> = roots.map(|(root, _)| *root).collect();
        for (pointer, offsets) in derived {
            check_step(*pointer, offsets, space, target)?;
            all.insert(*pointer);
        }
        let own = own_pointers(&all, webs.len(), reachable);
        let (reads, mixed_reads, casts, comparisons, calls) = Default::default();
        let mut readers = Self { space, own, reads, mixed_reads, casts, comparisons, calls };
        let seen_callees: Set<Use> = webs.iter().flat_map(|web| web.calls.iter().copied()).collect();
        for &pointer in &all {
            let is_own = readers.own.contains(&pointer);
            require(is_own || !is_narrowing(pointer, target), pointer, Reason::NoCast)?;
            for at in pointer.uses() {
                let user = at.inst().expect("a local value has no constant users");
                if !reachable.contains(&user.point_of_use(at.index).block()) {
                    continue;
                } else if all.contains(&at.user) {
                    if is_own && !readers.own.contains(&at.user) {
                        readers.add_merge(at, &all, target)?;
                    }
                } else if is_own {
                    readers.add_use(at, user, seen_callees.contains(&at), target)?;
                } else {
                    let reason = if user.is(Opcode::ICmp) { Reason::Compared } else { Reason::UnknownUse };
                    require(is_read(user, at.index), user, reason)?;
                    readers.mixed_reads.push(at);
                }
            }
        }
        Ok(readers)
    }

    fn add_merge(&mut self, at: Use, all: &OrderedSet<Value>, target: &Target) -> Result<(), Kept> {
        // Accesses that now name the stack would become generic.
        let is_other_stack = |other: Value| {
            let base = Linear::indexed(other, target.layout).base;
            base.is(Opcode::Alloca) && !all.contains(&base)
        };
        let is_first = self.casts.last().is_none_or(|last| last.user != at.user);
        if target.gpu.exists() && is_first && at.user.operands().any(is_other_stack) {
            return kept(at.user, Reason::MixedWithStack);
        }
        self.add_cast(at, target)
    }

    fn add_cast(&mut self, at: Use, target: &Target) -> Result<(), Kept> {
        require(at.get().space().is_some_and(|to| can_view(self.space, to, target)), at.user, Reason::NoCast)?;
        self.casts.push(at);
        Ok(())
    }

    fn add_use(&mut self, at: Use, user: Inst, callee_is_seen: bool, target: &Target) -> Result<(), Kept> {
        if is_read(user, at.index) {
            self.reads.push(at);
            return Ok(());
        }
        let Some(call) = user.as_call() else {
            return match user.opcode() {
                Opcode::Store if at.index == 1 => Ok(()),
                Opcode::ICmp => self.add_comparison(at, user, target),
                _ => kept(user, Reason::UnknownUse),
            };
        };
        match Intrinsic::of(call) {
            // Writes were judged with the object's contents.
            Some(kind) if kind.is_lifetime() || kind.has_length() => Ok(()),
            Some(_) => kept(user, Reason::UnknownUse),
            None => {
                let slot = Slot::Parameter(at.index);
                let mut attributes = call.callee().map(|callee| callee.attributes(slot)).into_iter();
                require(
                    !may_be_written(call.attributes(slot)) && !attributes.any(may_be_written),
                    user,
                    Reason::Written,
                )?;
                require(call.is_plain(), user, Reason::UnknownUse)?;
                if !callee_is_seen {
                    return self.add_cast(at, target);
                }
                self.calls.entry(call).or_default().push(at.index);
                Ok(())
            }
        }
    }

    fn add_comparison(&mut self, at: Use, comparison: Inst, target: &Target) -> Result<(), Kept> {
        use IntPredicate::*;
        let other = comparison.operand(1 - at.index);
        // No object is at zero in space 0. In others one may be.
        if other.is_zero() && other.space() == Some(Space(0)) && matches!(comparison.predicate(), EQ | NE) {
            return self.add_cast(at, target);
        }
        let is_signed = matches!(comparison.predicate(), SGT | SGE | SLT | SLE);
        let bits = |space| target.layout.index_bits(space);
        let loses_bits = other.space().is_some_and(|old| bits(self.space) < bits(old));
        require(self.own.contains(&other) && !is_signed && !loses_bits, comparison, Reason::Compared)?;
        if at.index == 0 {
            self.comparisons.push(comparison);
        }
        Ok(())
    }

    /// Whether the address is used in more ways than by offsets and reads.
    pub fn needs_address(&self) -> bool {
        self.own.iter().any(|pointer| pointer.is(Opcode::Select) || pointer.is(Opcode::Phi))
            || !(self.casts.is_empty() && self.comparisons.is_empty() && self.calls.is_empty())
    }

    /// The uses that look at the address, or hand it to a callee.
    pub fn address_uses(&self) -> impl Iterator<Item = Use> {
        let is_merge = |at: &Use| at.user.is(Opcode::Select) || at.user.is(Opcode::Phi);
        let casts = self.casts.iter().copied().filter(move |at| !is_merge(at));
        self.comparisons.iter().map(|comparison| comparison.slot(0)).chain(casts).chain(self.call_operands())
    }

    pub fn call_operands(&self) -> impl Iterator<Item = Use> {
        self.calls.iter().flat_map(|(call, indices)| indices.iter().map(|&index| call.slot(index)))
    }

    /// The spaces that the source's address is needed in.
    pub fn spaces(&self) -> OrderedSet<Space> {
        std::iter::once(self.space).chain(self.casts.iter().filter_map(|at| at.get().space())).collect()
    }

    /// Checks that a source in `home` can be cast to all of [`Self::spaces`] in this module.
    pub fn check_widening(&self, context: &Context, home: Space, blamed: Value, target: &Target) -> Result<(), Kept> {
        let widens_constant =
            target.memory(home) == Some(Memory::Constant) && self.spaces().iter().any(|&it| it != home);
        require(!widens_constant || can_claim(context, Memory::Constant), blamed, Reason::NoCast)
    }

    /// Moves every use. Each of `stand_ins` is an own pointer and its new value, for each of [`Self::spaces`]. The
    /// callees of [`Self::calls`] must be made to fit, and then the own pointers erased.
    pub fn redirect(
        &self,
        context: &Context,
        stand_ins: &[(Value, Value)],
        alignment: u64,
        target: &Target,
        reachable: &Set<Block>,
    ) {
        let has_an_object_at_zero = target.gpu.exists() && !target.gpu.is_global(self.space);
        let shown = Vec::from_iter(
            self.casts.iter().copied().filter(|&at| has_an_object_at_zero && may_show_the_source(context, at)),
        );
        let mut web = Web::new(target, reachable);
        let mut own = self.own.iter().copied();
        stand_ins.iter().for_each(|&(old, new)| web.substitute(old, new, own.by_ref()));

        for &at in self.reads.iter().chain(&self.mixed_reads) {
            let read = at.inst().expect("an instruction");
            forget_the_object(read);
            limit_alignment(read, alignment);
        }
        for &at in &self.reads {
            // NVPTX drops a `memmove` between two spaces that it has to make a loop of.
            let moves = at.user.as_call().filter(|call| MemIntrinsic::of(*call) == Some(MemIntrinsic::Move));
            moves.into_iter().for_each(Call::rule_out_overlap);
            let moved = set_address(at.inst().expect("an instruction"), at.index, web.in_space(at, self.space), target);
            assert!(moved.is_some(), "a memory transfer reads any space");
        }
        let compared = self.comparisons.iter().flat_map(|comparison| [comparison.slot(0), comparison.slot(1)]);
        let moved = compared.chain(self.call_operands()).map(|at| (at, self.space));
        for (at, space) in moved.chain(self.casts.iter().map(|&at| (at, at.get().space().expect("a pointer")))) {
            at.inst().expect("an instruction").set_operand(at.index, web.in_space(at, space));
        }
        // `samesign` speaks of the old addresses.
        self.comparisons.iter().for_each(|comparison| comparison.drop_poison_flags());
        web.finish(true);
        shown.into_iter().for_each(|at| hide_operand(at, Purpose::Pin));
        // A generic address does not help: LLVM narrows its comparisons.
        if has_an_object_at_zero {
            self.comparisons.iter().copied().for_each(order_by_distance);
        }
    }
}

/// Whether it is a `byval` argument whose address the callee may look at. If that callee writes no memory, IPSCCP and the
/// inliner give it the source in the place of a copy.
fn may_show_the_source(context: &Context, at: Use) -> bool {
    let Some(call) = at.user.as_call().filter(|call| call.byval_type(at.index).is_some()) else { return false };
    call.callee().filter(|it| !it.is_declaration() && at.index < it.argument_count()).is_none_or(|callee| {
        let accesses = AccessAnalysis::new(context, Effort::Thorough).of(callee.argument(at.index).value());
        accesses.escape.is_some() || accesses.observed
    })
}

/// Makes the place before the source compare below it, as that before the copy did, even if the source lies at zero.
fn order_by_distance(comparison: Inst) {
    use IntPredicate::*;
    let signed = [(ULT, SLT), (ULE, SLE), (UGT, SGT), (UGE, SGE)].into_iter().find(|it| it.0 == comparison.predicate());
    if let Some((_, predicate)) = signed {
        let new = Builder::before(comparison).compare_distance(predicate, comparison.operand(0), comparison.operand(1));
        new.take_name(comparison.value());
        comparison.replace_with(new);
    }
}

pub fn may_be_written(parameter: Attributes) -> bool {
    parameter.has_any(MAY_BE_WRITTEN)
}

/// Whether this is a cast to a specific space, which is right for a stack address and for no other.
pub fn is_narrowing(pointer: Value, target: &Target) -> bool {
    pointer.is(Opcode::AddrSpaceCast) && pointer.space() != target.flat
}

fn is_read(user: Inst, index: usize) -> bool {
    user.is(Opcode::Load) || (index == 1 && Intrinsic::of(user).is_some_and(Intrinsic::is_transfer))
}

/// The alignment that a use claims for its pointer, if it claims one.
pub fn claimed_alignment(at: Use) -> Option<u64> {
    let Some(call) = at.user.as_call() else {
        return at.inst().filter(|user| user.is(Opcode::Load)).map(Inst::alignment);
    };
    let slot = Slot::Parameter(at.index);
    call.attributes(slot).number("align").max(call.callee().and_then(|callee| callee.attributes(slot).number("align")))
}

fn limit_alignment(read: Inst, most: u64) {
    match read.as_call().map(|call| call.attributes(Slot::Parameter(1))) {
        None => _ = read.set_alignment(read.alignment().min(most)),
        Some(source) if source.number("align") > Some(most) => source.set_number("align", most),
        Some(_) => {}
    }
}

/// Whether a pointer into `from` can be cast to `to`, and read there.
pub fn can_view(from: Space, to: Space, target: &Target) -> bool {
    let is_global = |space| matches!(target.memory(space), Some(Memory::Global | Memory::Constant));
    let holds_it = !target.gpu.exists() || Some(to) == target.flat || (is_global(from) && target.keeps_bits(from, to));
    from == to || (holds_it && target.can_cast(from, to))
}

/// Checks that the pointer can be computed in `space`, and has the same offset there.
fn check_step(pointer: Value, offsets: &Offsets, space: Space, target: &Target) -> Result<(), Kept> {
    let is_step = matches!(pointer.operator(), Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast))
        || pointer.is(Opcode::Select)
        || pointer.is(Opcode::Phi);
    require(is_step && !pointer.ty().is_vector(), pointer, Reason::UnknownUse)?;
    require(Derivation::of(pointer, target) != Derivation::Root, pointer, Reason::UnknownUse)?;
    let bits = target.layout.index_bits(pointer.space().expect("a pointer"));
    if !pointer.is(Opcode::GetElementPtr) || pointer.is_inbounds() || bits >= target.layout.index_bits(space) {
        return Ok(());
    }
    // A step that fits the narrow index, from inside the object, cannot come round to the object again.
    let is_one_step = || {
        let base = pointer.operand(0);
        let step = gep_offsets(pointer, target.layout, 1, |index| index_values(index, target.analyses));
        (base.is_inbounds() || base.is(Opcode::Alloca)) && step.hull().is_some()
    };
    require(offsets.hull().is_some() || is_one_step(), pointer, Reason::MayWrap)
}

/// Those of `all` that no other pointer flows into. The first `roots` of them are the roots.
fn own_pointers(all: &OrderedSet<Value>, roots: usize, reachable: &Set<Block>) -> OrderedSet<Value> {
    let merges_another = |merge: &Inst| {
        let is_other = |index: usize| {
            let operand = merge.operand(index);
            operand.space().is_some()
                && !(all.contains(&operand) || operand.is_undefined())
                && reachable.contains(&merge.point_of_use(index).block())
        };
        (0..merge.operand_count()).any(is_other)
    };
    let derived = all.iter().skip(roots).filter_map(|pointer| pointer.as_inst());
    let users = |pointer: Value| pointer.users().filter(|user| all.contains(user));
    let mixed: Set<Value> = reach(derived.filter(merges_another).map(Value::from), users).collect();
    all.iter().copied().filter(|pointer| !mixed.contains(pointer)).collect()
}
