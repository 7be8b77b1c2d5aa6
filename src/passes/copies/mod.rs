//! `spacefold-copies`: replaces a stack copy of data that never changes by the memory it copies.
//!
//! ```text
//! %copy = alloca [64 x float], addrspace(5)
//! call void @llvm.memcpy(ptr addrspace(5) %copy, ptr addrspace(4) %given, i64 256)
//! %p = getelementptr float, ptr addrspace(5) %copy, i32 %i      =>    %p = getelementptr float, ptr addrspace(4) %given, i32 %i
//! %v = load float, ptr addrspace(5) %p                                %v = load float, ptr addrspace(4) %p
//! ```
//!
//! # Why it is sound
//!
//! The [access analysis](crate::analysis::accesses) lists every access to an object whose address does not escape.
//! Each write must put into byte `n` what byte `start + n` of one [unchanging source](source) holds, or a literal of
//! one [table]; a few [fields] may differ, and keep memory of their own. So every other byte is either the source's or
//! has not been written ([image]).
//!
//! An unwritten byte is `undef`, for which the source's byte may stand if it exists and is not poison. Where that is
//! not known, all writes must come before all reads, and cover them.
//!
//! The program must not be able to tell the two addresses apart ([readers], [callees]). It may compare the address
//! only with others into the same copy, or with null. An offset must mean the same in the source's space. No cast is
//! made that the target cannot lower, or that would put the address in a space that does not hold it. An access that
//! claims more alignment than the source has is made to claim less, or keeps the copy ([group]).

mod byval;
mod callees;
mod fields;
mod fill;
mod group;
mod image;
mod lent;
mod order;
mod parameters;
mod readers;
mod reason;
mod serialised;
mod source;
mod table;

use std::cell::OnceCell;

use crate::analysis::accesses::AccessAnalysis;
use crate::analysis::index::Effort;
use crate::analysis::scalar_risk::feeding_values;
use crate::host::{Change, Context};
use crate::ir::{Argument, Block, Function, Inst, Opcode, Value};
use crate::rewrite::implicit_inputs::recheck_apertures;
use crate::rewrite::seal;
use crate::target::Target;
use crate::{OrderedMap, OrderedSet, Set};
use byval::is_given_copies;
use callees::Callees;
use fill::Survey;
use group::{Aftermath, Group};
use image::{Copy, Image, Prover};
use lent::Lent;
use order::Order;
use parameters::ImplicitCopy;
use reason::{Kept, Reason};
use source::Sources;
use table::Tables;

pub fn run(context: &Context) {
    let candidates =
        || context.module.definitions().filter(|&function| has_objects(function) || is_given_copies(function));
    if candidates().next().is_none() {
        return;
    }
    let (tables, edited) = Default::default();
    let mut pass = Pass { context, callees: Callees::new(context), tables, edited };
    seal::lift(context);
    // Sealed calls would hinder the link's inliner, after which this pass runs again.
    if !context.options.before_link {
        byval::run(context, &mut pass.callees);
    }
    let mut functions: Vec<Function> = candidates().collect();
    while !functions.is_empty() {
        let known = pass.callees.copies().len();
        functions = pass.visit(&functions);
        // A specialised callee may itself copy what it is now known to get from constant memory.
        functions.extend(pass.callees.copies().skip(known));
    }
    let changed = pass.edited.into_iter().chain(pass.callees.copies());
    recheck_apertures(context, changed.filter(|function| !function.is_erased()));
    pass.callees.remove_unused();
    seal::calls(context);
}

fn has_objects(function: Function) -> bool {
    function.entry().instructions().any(|inst| inst.opcode() == Opcode::Alloca)
}

struct Pass<'a> {
    context: &'a Context<'a>,
    callees: Callees<'a>,
    tables: Tables,
    /// The functions that have lost a copy.
    edited: OrderedSet<Function>,
}

impl Pass<'_> {
    /// Removes what it can from these functions, and returns the kernels whose parameters it has given an address.
    ///
    /// It works in rounds, as a copy of a copy waits for the first to go. All functions share each round, so that a
    /// callee is analysed once and not once for each caller.
    fn visit(&mut self, functions: &[Function]) -> Vec<Function> {
        let context = self.context;
        let mut analysis = AccessAnalysis::new(context, Effort::Quick);
        let mut implicit = Vec::new();
        for &function in functions {
            implicit.extend(parameters::expose_copies(context, function, &mut analysis));
        }
        analysis = AccessAnalysis::new(context, Effort::Quick);
        let mut bodies: Vec<Body> =
            functions.iter().filter_map(|&function| Body::of(context, function, &mut analysis)).collect();
        let mut active: Vec<&mut Body> = bodies.iter_mut().collect();
        while !active.is_empty() {
            self.round(&mut active, &mut analysis);
            active.retain_mut(|body| body.has_more());
            analysis = AccessAnalysis::new(context, Effort::Quick);
        }
        bodies.iter().filter(|body| body.aggregates.is_empty()).for_each(|body| body.report_failures(context));
        implicit.into_iter().for_each(|copy: ImplicitCopy| copy.hide(context));

        let mut kernels = Vec::new();
        for body in bodies.into_iter().filter(|body| !body.aggregates.is_empty()) {
            let kernel = parameters::give_address(context, body.function, &Vec::from_iter(body.aggregates));
            self.edited.insert(kernel);
            kernels.push(kernel);
        }
        kernels
    }

    fn round(&mut self, bodies: &mut [&mut Body], analysis: &mut AccessAnalysis) {
        self.callees.forget();
        let mut groups = Vec::new();
        for (index, body) in bodies.iter_mut().enumerate() {
            groups.extend(body.plan(self.context, &mut self.callees, analysis).into_iter().map(|group| (index, group)));
        }
        // Callees are copied as they were checked. Only a group without calls can give a checked parameter new readers.
        groups.sort_by_key(|(_, group)| !group.has_calls());
        let mut aftermath = Aftermath { tables: std::mem::take(&mut self.tables), ..Aftermath::default() };
        for (index, group) in groups {
            self.remove(group, bodies[index], analysis, &mut aftermath);
        }
        self.tables = aftermath.tables;
        erase_dead(aftermath.unneeded);
        aftermath.in_place.mark(self.context);
    }

    fn remove(&mut self, group: Group, body: &mut Body, analysis: &mut AccessAnalysis, aftermath: &mut Aftermath) {
        let context = self.context;
        let objects: Vec<Inst> = group.copies.iter().map(|copy| copy.object).collect();
        if group.is_stale() {
            body.round.extend(objects);
        } else if group.aggregates().next().is_some() {
            body.aggregates.extend(group.aggregates().filter(|_| context.permits("AddressedParameter", objects[0])));
        } else if let Err(kept) = group.pay(&mut self.callees, analysis) {
            body.failures.extend(objects.into_iter().map(|object| (object, kept)));
        } else if context.permits("RemovedCopy", objects[0]) {
            group.copies.iter().for_each(|copy| report_removal(context, copy, &body.target));
            let variants = group.specialise(&mut self.callees, analysis);
            let feeding = body.feeding.get_or_init(|| feeding_values(&body.target));
            group.remove(variants, context, &body.target, &body.reachable, feeding, aftermath);

            context.changed(body.function, Change::Instructions);
            self.edited.insert(body.function);
            body.round.extend(objects.iter().filter_map(|object| body.survey.copies_of.get(object)).flatten());
        }
    }
}

/// A function with stack objects that look like copies.
struct Body {
    function: Function,
    target: Target,
    reachable: Set<Block>,
    order: Order,
    lent: Lent,
    /// The values that must not become uniform.
    feeding: OnceCell<Set<Value>>,
    sources: Sources,
    survey: Survey,
    /// The objects to try next.
    round: OrderedSet<Inst>,
    /// The copies that stay, and why.
    failures: OrderedMap<Inst, Kept>,
    has_retried: bool,
    /// The aggregate parameters that must be given an address for more to go.
    aggregates: OrderedSet<Argument>,
}

impl Body {
    fn of(context: &Context, function: Function, analysis: &mut AccessAnalysis) -> Option<Self> {
        (has_objects(function) && context.may_change(function)).then_some(())?;
        let target = Target::of(context, function);
        let mut sources = Sources::new(target);
        let survey = Survey::of(function, &target, &mut sources, analysis);
        let round: OrderedSet<Inst> = survey.suspects.iter().map(|suspect| suspect.object).collect();
        let (_, reachable) = (!round.is_empty()).then(|| function.reachable())?;
        let (lent, feeding, failures, has_retried, aggregates) = Default::default();
        let order = Order::new(target.analyses);
        Some(Self {
            function,
            target,
            reachable,
            order,
            lent,
            feeding,
            sources,
            survey,
            round,
            failures,
            has_retried,
            aggregates,
        })
    }

    fn plan(&mut self, context: &Context, callees: &mut Callees, analysis: &mut AccessAnalysis) -> Vec<Group> {
        let Self { target, reachable, order, lent, sources, failures, .. } = self;
        let mut prover = Prover { context, target, reachable, order, lent, sources, analysis };
        let prove = |object: Inst| prover.prove(object).map_err(|kept| failures.insert(object, kept)).ok();
        let copies = std::mem::take(&mut self.round).into_iter().filter_map(prove).collect();
        let mut groups = Vec::new();
        for copies in group::connected(copies) {
            let objects: Vec<Inst> = copies.iter().map(|copy| copy.object).collect();
            match Group::plan(context, copies, target, reachable, order, callees, analysis) {
                Ok(group) => groups.push(group),
                Err(kept) => failures.extend(objects.into_iter().map(|object| (object, kept))),
            }
        }
        groups
    }

    /// Whether another round is needed. The last one is for copies that share a pointer but were proved in different
    /// rounds.
    fn has_more(&mut self) -> bool {
        self.round.retain(|object| !object.is_erased());
        if self.round.is_empty() && !std::mem::replace(&mut self.has_retried, true) {
            let merged = self.failures.iter().filter(|(_, kept)| kept.reason == Reason::MixedWithStack);
            self.round = merged.map(|(&object, _)| object).filter(|object| !object.is_erased()).collect();
        }
        if !self.round.is_empty() {
            self.order.remember(self.reachable.iter().copied());
        }
        !self.round.is_empty()
    }

    fn report_failures(&self, context: &Context) {
        let others = self.survey.suspects.iter().filter(|suspect| !suspect.is_meant_as_copy);
        let others: Set<Inst> = others.map(|suspect| suspect.object).collect();
        let failures = self.failures.iter().filter(|(object, _)| !object.is_erased() && !others.contains(object));
        failures.for_each(|(&object, &kept)| report_kept(context, object, kept));
    }
}

/// Erases those of the values that are dead, and what only they used.
fn erase_dead(mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        if let Some(inst) = value.as_inst().filter(|inst| inst.is_dead()) {
            values.extend(inst.operands());
            inst.erase();
        }
    }
}

fn report_removal(context: &Context, copy: &Copy, target: &Target) {
    let name = if matches!(copy.image, Image::Table(_)) { "MadeTable" } else { "RemovedCopy" };
    context.applied(name, copy.writes[0].fill.inst, || {
        let place = match (&copy.image, target.memory(copy.space)) {
            (Image::Table(_), _) => "a constant table".to_owned(),
            (Image::Of { source, .. }, _) if source.is_parameter() => "reads of the parameter".to_owned(),
            (_, Some(memory)) => format!("reads of {memory} memory"),
            (_, None) => "reads of its source".to_owned(),
        };
        let fields = match copy.fields.len() {
            0 => String::new(),
            1 => " and 1 changed field".to_owned(),
            count => format!(" and {count} changed fields"),
        };
        format!("stack copy of {} bytes is replaced by {place}{fields}", copy.size)
    });
}

fn report_kept(context: &Context, object: Inst, kept: Kept) {
    let Some(size) = context.module.layout().alloca_size(object) else { return };
    let at = kept.by.as_inst().filter(|inst| !inst.is_erased() && inst.function() == object.function());
    context.missed("KeptCopy", at.unwrap_or(object), || format!("stack copy of {size} bytes stays: {kept}"));
}
