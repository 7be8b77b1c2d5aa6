//! Functions that only read a copy, specialised to the space of its source.

use std::rc::Rc;

use super::readers::{Readers, claimed_alignment, forget_the_object};
use super::reason::{Kept, Reason, kept, require};
use crate::analysis::accesses::{AccessAnalysis, Accesses};
use crate::analysis::index::Effort;
use crate::host::{Change, Context};
use crate::ir::{Argument, Block, Builder, Call, Function, Opcode, Slot, Space, Use, Value};
use crate::rewrite::specialise::{
    can_change_signature, can_copy, fit_attributes, growth_allowance, private_copy, retype_parameters,
};
use crate::target::Target;
use crate::{Map, OrderedMap, OrderedSet, Set};

/// What a callee, and all that it passes the pointer to, expects of it.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// The largest alignment that a seen access claims.
    pub alignment: u64,
    /// Whether it reaches unseen code, which may count on all the alignment that the object had.
    pub reaches_unseen_code: bool,
}

/// One function's own part in that.
struct Summary {
    needs: Needs,
    /// The parameters that it passes the pointer on to.
    passes_to: Vec<(Call, Argument)>,
}

/// A function, the parameters that change, and their new space.
type Variant = (Function, Vec<usize>, Space);

pub struct Callees<'a> {
    context: &'a Context<'a>,
    summaries: Map<(Argument, Space), Result<Rc<Summary>, Kept>>,
    /// The variants that the budgets have been charged for, by their first parameter.
    paid: Set<(Argument, Space)>,
    made: Map<Variant, Function>,
    /// Each copy, with the function that it was made from.
    copies: OrderedMap<Function, Function>,
    /// For each function that was in the module at the start, the copies that it has been allowed.
    counts: Map<Function, usize>,
    /// The instructions that copies may still add.
    room: Option<usize>,
}

impl<'a> Callees<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let (summaries, paid, made, copies, counts) = Default::default();
        Self { context, summaries, paid, made, copies, counts, room: None }
    }

    /// The copy that was made as number `index`.
    pub fn copy(&self, index: usize) -> Option<Function> {
        self.copies.get_index(index).map(|(&copy, _)| copy)
    }

    /// Forgets what was found of function bodies, which edits may have changed.
    pub fn forget(&mut self) {
        self.summaries.clear();
    }

    /// Checks that argument `index` of `call` can be a pointer into unchanging memory in `space`.
    pub fn check(
        &mut self,
        call: Call,
        index: usize,
        space: Space,
        analysis: &mut AccessAnalysis,
    ) -> Result<Needs, Kept> {
        let mut needs = Needs::default();
        let mut reached: OrderedMap<Argument, Call> = OrderedMap::default();
        reached.insert(call.callee().expect("a seen callee").argument(index), call);
        let mut next = 0;
        while let Some((&parameter, &call)) = reached.get_index(next) {
            next += 1;
            let context = self.context;
            let summarised = || summarise(context, parameter, call, space, analysis).map(Rc::new);
            let summary = self.summaries.entry((parameter, space)).or_insert_with(summarised).clone()?;
            needs.alignment = needs.alignment.max(summary.needs.alignment);
            needs.reaches_unseen_code |= summary.needs.reaches_unseen_code;
            summary.passes_to.iter().for_each(|&(call, parameter)| _ = reached.entry(parameter).or_insert(call));
        }
        for (parameter, call) in reached {
            if changes(parameter, space) && !self.paid.contains(&(parameter, space)) {
                require(self.allow_copy(parameter.function()), call, Reason::Budget)?;
                self.paid.insert((parameter, space));
            }
        }
        Ok(needs)
    }

    /// Charges the budgets for one copy of a function, if they have room for it.
    pub fn allow_copy(&mut self, function: Function) -> bool {
        let context = self.context;
        let size = |function: Function| function.instructions().count();
        let original =
            *std::iter::successors(Some(&function), |copy| self.copies.get(*copy)).last().unwrap_or(&function);
        // The copy of a private function with one call takes its place.
        let added = if function.is_local() && function.first_uses(2).len() < 2 { 0 } else { size(function) };
        let allowance = || growth_allowance(context, context.module.definitions().map(size).sum());
        let room = self.room.get_or_insert_with(allowance);
        let count = self.counts.entry(original).or_default();
        let fits = *count < context.options.max_clones && added <= *room;
        if fits {
            (*count, *room) = (*count + 1, *room - added);
        }
        fits
    }

    /// The function to call when these [checked](Self::check) arguments are in `space`, if it is not the present one.
    ///
    /// The callee may lead back to the caller, which must therefore be valid IR now.
    pub fn specialise(&mut self, call: Call, indices: &[usize], space: Space) -> Option<Function> {
        let mut unfinished = Vec::new();
        let callee = self.variant(call, indices, space, &mut unfinished);
        while let Some((function, indices)) = unfinished.pop() {
            self.finish(function, &indices, space, &mut unfinished);
        }
        callee
    }

    fn variant(
        &mut self,
        call: Call,
        indices: &[usize],
        space: Space,
        unfinished: &mut Vec<(Function, Vec<usize>)>,
    ) -> Option<Function> {
        let callee = call.callee().expect("a seen callee");
        let mut indices: Vec<_> = indices.iter().copied().filter(|&at| changes(callee.argument(at), space)).collect();
        indices.sort_unstable();
        indices.first()?;
        let key = (callee, indices.clone(), space);
        if let Some(&made) = self.made.get(&key) {
            return Some(made);
        }
        let copy = private_copy(self.context, callee);
        for attributes in indices.iter().map(|&index| copy.attributes(Slot::Parameter(index))) {
            attributes.remove("byval");
            attributes.remove("byref");
        }
        let keeps_space = |index: &usize| copy.argument(*index).space() == Some(space);
        let (same, retyped): (Vec<usize>, Vec<usize>) = indices.iter().partition(|index| keeps_space(index));
        let mut analysis = AccessAnalysis::new(self.context, Effort::Quick);
        for index in same {
            let accesses = analysis.of(copy.argument(index).value());
            accesses.reads().filter(|read| read.is_direct()).for_each(|read| forget_the_object(read.inst));
        }
        let copy = retype_parameters(self.context, copy, &retyped.iter().map(|&at| (at, space)).collect::<Vec<_>>());
        self.made.insert(key, copy);
        self.copies.insert(copy, callee);
        unfinished.push((copy, retyped));
        Some(copy)
    }

    /// Moves the readers in a new copy from the casts at its entry to the parameters themselves.
    fn finish(
        &mut self,
        function: Function,
        indices: &[usize],
        space: Space,
        unfinished: &mut Vec<(Function, Vec<usize>)>,
    ) {
        let target = Target::of(self.context, function);
        let reachable: Set<Block> = function.reachable_blocks().into_iter().collect();
        let mut analysis = AccessAnalysis::new(self.context, Effort::Quick);
        let parameters = indices.iter().map(|&index| function.argument(index).value());
        let casts: Vec<(Value, Value)> = parameters.map(|parameter| (parameter.uses()[0].user, parameter)).collect();
        let webs: Vec<Rc<Accesses>> = casts.iter().map(|&(cast, _)| analysis.of(cast)).collect();
        let webs: Vec<&Accesses> = webs.iter().map(Rc::as_ref).collect();
        let readers = Readers::plan(&webs, space, &target, &reachable).expect("each parameter was checked");

        let callees: Vec<_> =
            readers.calls.iter().map(|(&call, at)| self.variant(call, at, space, unfinished)).collect();
        let mut stand_ins = Vec::new();
        for (cast, parameter) in casts {
            let builder = Builder::after(parameter).expect("a function has an entry");
            stand_ins.extend(readers.spaces().into_iter().map(|space| (cast, builder.cast_to_space(parameter, space))));
        }
        readers.redirect(&stand_ins, u64::MAX, &target, &reachable);
        retarget(&readers, callees, &target);
        readers.own.iter().rev().filter_map(|pointer| pointer.as_inst()).for_each(|pointer| pointer.erase());
        self.context.changed(function, Change::Instructions);
    }

    /// Erases the private functions that their copies have replaced, and hands on their names.
    pub fn remove_unused(self) {
        let all: OrderedSet<Function> = self.copies.iter().flat_map(|(&copy, &from)| [from, copy]).collect();
        let mut work: Vec<Function> = all.iter().rev().copied().collect();
        let mut heirs: Map<Function, Function> = self.copies.iter().rev().map(|(&copy, &from)| (from, copy)).collect();
        while let Some(function) = work.pop() {
            if function.is_erased() || !function.is_local() || function.is_used() || function.shares_comdat() {
                continue;
            }
            work.extend(function.calls().filter_map(Call::callee).filter(|callee| all.contains(callee)));
            if let Some(heir) = heirs.remove(&function).filter(|heir| !heir.is_erased()) {
                heir.take_name(function.value());
            }
            self.context.erase_function(function);
        }
    }
}

/// Whether a pointer in `space` needs another function than this parameter's.
fn changes(parameter: Argument, space: Space) -> bool {
    parameter.space() != Some(space) || parameter.attributes().has("byval")
}

/// Makes the calls of redirected readers go to the functions that [`Callees::specialise`] gave for them.
pub fn retarget(readers: &Readers, callees: Vec<Option<Function>>, target: &Target) {
    for ((&call, indices), callee) in readers.calls.iter().zip(callees) {
        callee.into_iter().for_each(|callee| call_variant(call, indices, callee, target));
    }
}

/// Makes a call, whose arguments at `indices` have their new type, go to the variant of its callee.
pub fn call_variant(call: Call, indices: &[usize], variant: Function, target: &Target) {
    let old = call.callee().expect("a seen callee");
    for &index in indices {
        let attributes = call.attributes(Slot::Parameter(index));
        attributes.remove("byval");
        attributes.remove("byref");
        let spaces = old.argument(index).space().zip(variant.argument(index).space());
        fit_attributes(attributes, spaces.is_some_and(|(from, to)| target.keeps_bits(from, to)));
    }
    call.set_callee(variant);
}

fn summarise(
    context: &Context,
    parameter: Argument,
    call: Call,
    space: Space,
    analysis: &mut AccessAnalysis,
) -> Result<Summary, Kept> {
    let function = parameter.function();
    let accesses = analysis.of(parameter.value());
    if let Some(escape) = accesses.escape {
        return kept(escape.user, Reason::Escapes(escape.reason));
    }
    for access in &accesses.list {
        require(!access.operation.writes, access.inst, Reason::Written)?;
        require(access.is_plain(), access.inst, Reason::Volatile)?;
    }
    let target = Target::of(context, function);
    let reachable: Set<Block> = function.reachable_blocks().into_iter().collect();
    let readers = Readers::plan(&[&accesses], space, &target, &reachable)?;
    let all_reads = || readers.reads.iter().chain(&readers.mixed_reads).copied();
    if changes(parameter, space) {
        let is_plain =
            !["swifterror", "swiftself", "swiftasync", "nest"].iter().any(|name| parameter.attributes().has(name));
        let can = is_plain && context.may_change(function) && can_copy(function) && can_change_signature(function);
        require(can, call, Reason::FixedCallee)?;
    }
    if parameter.space() == Some(space) {
        // The body stays as it is, so it must not count on a stack address.
        let narrows = |pointer: &&Value| pointer.is(Opcode::AddrSpaceCast) && pointer.space() != target.flat;
        let tells_space = all_reads().map(|at| at.user).find(|read| read.has_metadata("noalias.addrspace"));
        if let Some(user) = readers.own.iter().find(narrows).copied().or(tells_space) {
            return kept(user, Reason::NoCast);
        }
    }

    let claims = all_reads().chain(readers.call_operands()).chain(readers.casts.iter().copied());
    let alignment = claims.filter_map(claimed_alignment).max().max(parameter.attributes().number("align")).unwrap_or(1);
    let reaches_unseen_code = readers.casts.iter().any(|&at| is_unseen_reader(at));
    let receiver = |at: Use| {
        let call = at.user.as_call()?;
        Some((call, call.callee()?.argument(at.index)))
    };
    Ok(Summary {
        needs: Needs { alignment, reaches_unseen_code },
        passes_to: readers.call_operands().filter_map(receiver).collect(),
    })
}

/// Whether the use hands the address itself to a function whose body is not known.
pub fn is_unseen_reader(at: Use) -> bool {
    at.user.as_call().is_some_and(|call| call.byval_type(at.index).is_none())
}
