//! Functions that only read a copy, specialised to the space of its source.

use std::rc::Rc;

use super::readers::{Calls, Readers, claimed_alignment, is_narrowing, may_be_written};
use super::reason::{Kept, Reason, kept, require};
use crate::analysis::{AccessAnalysis, Accesses, EscapeReason, can_copy, is_private};
use crate::cost::growth::Growth;
use crate::gpu::{Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Argument, Builder, Call, Function, Slot, Space, Use, Value};
use crate::rewrite::{
    can_be_made_plain, can_change_signature, fit_attributes, forget_the_object, make_plain, private_copy,
    retype_parameters,
};
use crate::{Map, OrderedMap, OrderedSet, Set};

/// A plan with more variants is given up where it meets a refused one, so that no call tree is listed for each caller.
const SMALL_PLAN: usize = 32;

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
    /// The arguments in which it passes the pointer on.
    passed_on: Vec<Use>,
}

type Summarised = Result<Rc<Summary>, Kept>;

/// A function, the parameters that change, and their new space.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    function: Function,
    indices: Vec<usize>,
    space: Space,
}

impl Variant {
    /// The one that a call needs when these arguments are in `space`, unless its callee will do.
    fn of(call: Call, indices: &[usize], space: Space) -> Option<Self> {
        let function = call.callee().expect("a seen callee");
        let mut indices: Vec<_> = indices.iter().copied().filter(|&at| changes(function.argument(at), space)).collect();
        indices.sort_unstable();
        (!indices.is_empty()).then_some(Self { function, indices, space })
    }
}

pub struct Callees<'a> {
    context: &'a Context<'a>,
    summaries: Map<(Argument, Space), Summarised>,
    verdicts: Map<(Argument, Space), Result<Needs, Kept>>,
    made: Map<Variant, Function>,
    /// The variants of plans that the budgets had no room for.
    refused: Set<Variant>,
    /// Each copy, with the function that it was made from.
    copies: OrderedMap<Function, Function>,
    /// The copies whose readers have yet to move, with their retyped parameters.
    unfinished: Vec<Variant>,
    growth: Growth,
}

impl<'a> Callees<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let (summaries, verdicts, made, refused, copies, unfinished, growth) = Default::default();
        Self { context, summaries, verdicts, made, refused, copies, unfinished, growth }
    }

    /// The copies, in the order in which they were made.
    pub fn copies(&self) -> impl ExactSizeIterator<Item = Function> {
        self.copies.keys().copied()
    }

    /// Forgets what was found of function bodies. That must follow any edit which gives a parameter new readers.
    pub fn forget(&mut self) {
        (self.summaries, self.verdicts) = Default::default();
    }

    fn summary(&mut self, parameter: Argument, space: Space, analysis: &mut AccessAnalysis) -> Summarised {
        let summarised = || summarise(self.context, parameter, space, analysis);
        self.summaries.entry((parameter, space)).or_insert_with(summarised).clone()
    }

    /// Checks that an argument of a call can be a pointer into unchanging memory in `space`.
    pub fn check(&mut self, argument: Use, space: Space, analysis: &mut AccessAnalysis) -> Result<Needs, Kept> {
        // A parameter is met twice: first to list those that it is passed to, and then to add up their needs.
        let mut work = vec![(argument, false)];
        while let Some((at, is_ready)) = work.pop() {
            let key = (receiver(at), space);
            if !is_ready && self.verdicts.contains_key(&key) {
                continue;
            }
            let verdict = self.summary(key.0, space, analysis).and_then(|summary| {
                if !is_ready {
                    work.push((at, true));
                    work.extend(summary.passed_on.iter().map(|&next| (next, false)));
                    return kept(at.user, Reason::Escapes(EscapeReason::Recursion));
                }
                summary.passed_on.iter().try_fold(summary.needs, |needs, &next| {
                    let more = self.verdicts[&(receiver(next), space)].map_err(|kept| kept.or_at(next.user))?;
                    Ok(Needs {
                        alignment: needs.alignment.max(more.alignment),
                        reaches_unseen_code: needs.reaches_unseen_code || more.reaches_unseen_code,
                    })
                })
            });
            self.verdicts.insert(key, verdict);
        }
        self.verdicts[&(receiver(argument), space)].map_err(|kept| kept.or_at(argument.user))
    }

    /// Charges the budgets for all the copies that these [checked](Self::check) calls need, or for none.
    pub fn pay_for(&mut self, calls: &Calls, space: Space, analysis: &mut AccessAnalysis) -> Result<(), Kept> {
        let mut needed = OrderedMap::default();
        self.list_new(calls, space, true, &mut needed);
        let Some((_, &(blamed, _))) = needed.first() else { return Ok(()) };
        let mut next = 0;
        while let Some((variant, &(call, takes_over))) = needed.get_index(next) {
            if next > SMALL_PLAN && self.refused.contains(variant) {
                break;
            }
            next += 1;
            let mut inner = Calls::default();
            for &index in &variant.indices {
                let parameter = variant.function.argument(index);
                let summary = self.summary(parameter, space, analysis).map_err(|kept| kept.or_at(call.value()))?;
                for at in summary.passed_on.iter().filter(|_| parameter.space() != Some(space)) {
                    inner.entry(at.user.as_call().expect("an argument")).or_default().push(at.index);
                }
            }
            self.list_new(&inner, space, takes_over, &mut needed);
        }
        let copies = needed.iter().map(|(variant, &(_, takes_over))| (variant.function, takes_over));
        let fits = next == needed.len() && self.charge(copies);
        self.refused.extend(needed.into_keys().filter(|_| !fits));
        require(fits, blamed, Reason::Budget)
    }

    /// Lists the variants that have yet to be made for the calls. Each comes with a call, and with whether it takes the
    /// place of its function: that is private, and has no call but this one, which will be gone if `calls_go`.
    fn list_new(&self, calls: &Calls, space: Space, calls_go: bool, needed: &mut OrderedMap<Variant, (Call, bool)>) {
        for (&call, indices) in calls {
            if let Some(variant) = Variant::of(call, indices, space).filter(|new| !self.made.contains_key(new)) {
                let takes_over = calls_go && variant.function.is_local() && variant.function.first_uses(2).len() < 2;
                needed.entry(variant).or_insert((call, takes_over));
            }
        }
    }

    /// Charges the budgets for a copy of each function, if they have room for all. One that takes the place of its
    /// function adds no instructions.
    pub fn charge(&mut self, copies: impl IntoIterator<Item = (Function, bool)>) -> bool {
        let original = |function| std::iter::successors(Some(function), |copy| self.copies.get(copy).copied()).last();
        let priced = |(function, takes_over): (Function, bool)| {
            (original(function).unwrap_or(function), (!takes_over).then_some(function))
        };
        self.growth.charge(self.context, &Vec::from_iter(copies.into_iter().map(priced)))
    }

    /// For each of these calls, which have been [paid for](Self::pay_for), the function to call if that is another.
    ///
    /// A callee may lead back to the caller, which must therefore be valid IR now.
    pub fn specialise(&mut self, calls: &Calls, space: Space, analysis: &mut AccessAnalysis) -> Vec<Option<Function>> {
        let callees = self.variants(calls, space, analysis);
        while let Some(copy) = self.unfinished.pop() {
            self.finish(&copy, analysis);
        }
        callees
    }

    fn variants(&mut self, calls: &Calls, space: Space, analysis: &mut AccessAnalysis) -> Vec<Option<Function>> {
        let variants = calls.iter().map(|(&call, indices)| Variant::of(call, indices, space));
        variants.map(|variant| Some(self.start(variant?, analysis))).collect()
    }

    /// The variant's function. A new one has its type, and is unfinished.
    fn start(&mut self, variant: Variant, analysis: &mut AccessAnalysis) -> Function {
        if let Some(&made) = self.made.get(&variant) {
            return made;
        }
        let (copy, space) = (private_copy(self.context, variant.function), variant.space);
        variant.indices.iter().for_each(|&index| make_plain(copy.attributes(Slot::Parameter(index))));
        let keeps_space = |index: &&usize| copy.argument(**index).space() == Some(space);
        let (same, indices): (Vec<usize>, Vec<usize>) = variant.indices.iter().partition(keeps_space);
        let spaces: Vec<_> = indices.iter().map(|&index| (index, space)).collect();
        let function = retype_parameters(self.context, copy, &spaces);
        for index in same {
            let accesses = analysis.of(function.argument(index).value());
            accesses.reads().filter(|read| read.is_direct()).for_each(|read| forget_the_object(read.inst));
        }
        self.copies.insert(function, variant.function);
        self.made.insert(variant, function);
        self.unfinished.push(Variant { function, indices, space });
        function
    }

    /// Moves the readers in a new copy from the casts at its entry to the parameters themselves.
    fn finish(&mut self, copy: &Variant, analysis: &mut AccessAnalysis) {
        let &Variant { function, ref indices, space } = copy;
        let (target, (_, reachable)) = (Target::of(self.context, function), function.reachable());
        let parameters = indices.iter().map(|&index| function.argument(index).value());
        let casts: Vec<(Value, Value)> = parameters.map(|parameter| (parameter.uses()[0].user, parameter)).collect();
        let webs: Vec<Rc<Accesses>> = casts.iter().map(|&(cast, _)| analysis.of(cast)).collect();
        let webs: Vec<&Accesses> = webs.iter().map(Rc::as_ref).collect();
        let readers = Readers::plan(&webs, space, &target, &reachable).expect("each parameter was checked");

        let callees = self.variants(&readers.calls, space, analysis);
        let mut stand_ins = Vec::new();
        for (cast, parameter) in casts {
            let builder = Builder::after(parameter).expect("a function has an entry");
            stand_ins.extend(readers.spaces().into_iter().map(|space| (cast, builder.cast_to_space(parameter, space))));
        }
        readers.redirect(self.context, &stand_ins, u64::MAX, &target, &reachable);
        retarget(&readers.calls, callees, &target);
        readers.own.iter().rev().filter_map(|pointer| pointer.as_inst()).for_each(|pointer| pointer.erase());
        self.context.changed(function, Change::Instructions);
    }

    /// Erases the private functions that their copies have replaced, and hands on their names.
    pub fn remove_unused(self) {
        let all: OrderedSet<Function> = self.copies.iter().flat_map(|(&copy, &from)| [from, copy]).collect();
        let mut work: Vec<Function> = all.iter().rev().copied().collect();
        let mut heirs: Map<Function, Function> = self.copies.iter().rev().map(|(&copy, &from)| (from, copy)).collect();
        while let Some(function) = work.pop() {
            if function.is_erased()
                || !is_private(self.context, function.global())
                || function.is_used()
                || function.shares_comdat()
            {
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

/// The parameter that gets an argument.
fn receiver(argument: Use) -> Argument {
    argument.user.as_call().and_then(Call::callee).expect("a seen callee").argument(argument.index)
}

/// Makes calls, whose arguments have their new type, go to the functions that [`Callees::specialise`] gave for them.
pub fn retarget(calls: &Calls, callees: Vec<Option<Function>>, target: &Target) {
    for ((&call, indices), variant) in calls.iter().zip(callees) {
        let Some(variant) = variant else { continue };
        for &index in indices {
            let attributes = call.attributes(Slot::Parameter(index));
            make_plain(attributes);
            let spaces = receiver(call.slot(index)).space().zip(variant.argument(index).space());
            fit_attributes(attributes, spaces.is_some_and(|(from, to)| target.keeps_bits(from, to)));
        }
        call.set_callee(variant);
    }
}

fn summarise(context: &Context, parameter: Argument, space: Space, analysis: &mut AccessAnalysis) -> Summarised {
    let function = parameter.function();
    let accesses = analysis.of(parameter.value());
    if let Some(escape) = accesses.escape {
        return kept(escape.user, Reason::Escapes(escape.reason));
    }
    for access in &accesses.list {
        require(!access.operation.writes, access.inst, Reason::Written)?;
        require(access.is_plain(), access.inst, Reason::Volatile)?;
    }
    require(accesses.markers.is_empty() && !may_be_written(parameter.attributes()), function, Reason::Written)?;
    let (target, (_, reachable)) = (Target::of(context, function), function.reachable());
    // No stack address is valid there, and a copy made through such a pointer could give the parameter new readers.
    if let Some((cast, _)) =
        accesses.pointers.iter().find(|(pointer, _)| target.gpu.memory_of(*pointer) == Some(Memory::Constant))
    {
        return kept(*cast, Reason::NoCast);
    }
    let readers = Readers::plan(&[&accesses], space, &target, &reachable)?;
    readers.check_widening(context, space, function.value(), &target)?;
    let all_reads = || readers.reads.iter().chain(&readers.mixed_reads).copied();
    let can_change = || can_be_made_plain(parameter) && can_change_signature(function) && can_copy(function);
    require(
        context.may_change(function) && (!changes(parameter, space) || can_change()),
        function,
        Reason::FixedCallee,
    )?;
    if parameter.space() == Some(space) {
        // The body stays as it is, so it must not count on a stack address.
        let narrows = readers.own.iter().copied().find(|&pointer| is_narrowing(pointer, &target));
        let tells_space = all_reads().map(|at| at.user).find(|read| read.has_metadata("noalias.addrspace"));
        if let Some(user) = narrows.or(tells_space) {
            return kept(user, Reason::NoCast);
        }
    }

    let claims = all_reads().chain(readers.call_operands()).chain(readers.casts.iter().copied());
    let alignment = claims.filter_map(claimed_alignment).max().max(parameter.attributes().number("align")).unwrap_or(1);
    let reaches_unseen_code = readers.casts.iter().any(|&at| is_unseen_reader(at));
    let needs = Needs { alignment, reaches_unseen_code };
    Ok(Rc::new(Summary { needs, passed_on: readers.call_operands().collect() }))
}

/// Whether the use hands the address itself to a function whose body is not known.
pub fn is_unseen_reader(at: Use) -> bool {
    at.user.as_call().is_some_and(|call| call.byval_type(at.index).is_none())
}
