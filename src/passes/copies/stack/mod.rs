//! `spacefold-copies-stack`: replaces a stack copy of data that never changes by the memory it copies.
//!
//! ```text
//! %copy = alloca [64 x float], addrspace(5)
//! call void @llvm.memcpy(ptr addrspace(5) %copy, ptr addrspace(4) %given, i64 256)
//! %v = load float, ptr addrspace(5) (%copy + %i)      =>      %v = load float, ptr addrspace(4) (%given + %i)
//! ```
//!
//! # Why it is sound
//!
//! The [access analysis](crate::analysis::AccessAnalysis) lists every access to an object whose address does not
//! escape. Each write must put into byte `n` what byte `start + n` of one [unchanging source](super::source) holds, or
//! a literal of one [table]; a few [fields](super::fields) may differ, and keep memory of their own. So every other
//! byte is either the source's or has not been written ([image]).
//!
//! An unwritten byte is `undef`, for which the source's byte may stand if it exists and is not poison. Where that is
//! not known, all writes must come before all reads, and cover them.
//!
//! The program must not be able to tell the two addresses apart ([readers](super::readers), [callees](super::callees)).
//! It may compare the address only with others into the same copy, or with null. An offset must mean the same in the
//! source's space. No cast is made that the target cannot lower, or that would put the address in a space that does not
//! hold it. An access that claims more alignment than the source has is made to claim less, or keeps the copy
//! ([group]).

mod aggregates;
mod fill;
mod group;
mod image;
mod restrict;
mod table;

use std::cell::OnceCell;

use super::callees::Callees;
use super::reason::{Kept, Reason};
use super::source::{Poison, Sources};
use crate::analysis::{AccessAnalysis, Effort, feeding_values};
use crate::cost::{Rewrite, Stance};
use crate::gpu::Target;
use crate::host::{Change, Context};
use crate::ir::{Argument, Block, Function, Inst, Opcode, Value, erase_dead};
use crate::rewrite::recheck_apertures;
use crate::{OrderedMap, OrderedSet, Set};
use fill::Survey;
use group::{CleanUp, Group};
use image::{Copy, Image, Prover};
use restrict::RestrictCheck;
use table::Tables;

/// The longest chain of copies of copies that goes. Each link costs a new look at the callees.
const MOST_ROUNDS: usize = 32;

pub fn run(context: &Context, callees: &mut Callees) {
    let (tables, poison, edited) = Default::default();
    let mut pass = Pass { context, callees, tables, poison, edited };
    let mut functions: Vec<Function> = context.module.definitions().collect();
    while !functions.is_empty() {
        let known = pass.callees.copies().len();
        functions = pass.visit(&functions);
        // A specialised callee may itself copy what it is now known to get from constant memory.
        functions.extend(pass.callees.copies().skip(known));
    }
    recheck_apertures(context, pass.edited);
}

pub fn has_objects(function: Function) -> bool {
    function.entry().instructions().any(|inst| inst.is(Opcode::Alloca))
}

struct Pass<'a, 'b> {
    context: &'a Context<'a>,
    callees: &'a mut Callees<'b>,
    tables: Tables,
    poison: Poison,
    /// The functions that have lost a copy.
    edited: OrderedSet<Function>,
}

impl Pass<'_, '_> {
    /// Removes what it can from these functions, and returns the kernels whose parameters it has given an address.
    ///
    /// It works in rounds, as a copy of a copy waits for the first to go. All functions share each round, so that a
    /// callee is analysed once and not once for each caller.
    fn visit(&mut self, functions: &[Function]) -> Vec<Function> {
        let context = self.context;
        let mut analysis = AccessAnalysis::new(context, Effort::Quick);
        let mut all: Vec<Candidates> =
            functions.iter().filter_map(|&function| Candidates::of(context, function, &mut analysis)).collect();
        let mut active: Vec<&mut Candidates> = all.iter_mut().collect();
        for _ in 0..MOST_ROUNDS {
            self.round(&mut active, &mut analysis);
            active.retain_mut(|found| found.has_more());
            if active.is_empty() {
                break;
            }
            analysis = AccessAnalysis::new(context, Effort::Quick);
        }
        all.iter().filter(|found| found.left.aggregates.is_empty()).for_each(|found| found.report_failures(context));

        let mut kernels = Vec::new();
        for found in all.into_iter().filter(|found| !found.left.aggregates.is_empty()) {
            let kernel = aggregates::give_address(
                context,
                found.target.analyses.function(),
                &Vec::from_iter(found.left.aggregates),
            );
            self.edited.insert(kernel);
            kernels.push(kernel);
        }
        kernels
    }

    fn round(&mut self, all: &mut [&mut Candidates], analysis: &mut AccessAnalysis) {
        self.callees.forget();
        let mut groups = Vec::new();
        for (index, found) in all.iter_mut().enumerate() {
            groups.extend(found.plan(self, analysis).into_iter().map(|group| (index, group)));
        }
        // Callees are copied as they were checked. Only a group without calls can give a checked parameter new readers.
        groups.sort_by_key(|(_, group)| group.readers.calls.is_empty());
        let mut clean_up = CleanUp { tables: std::mem::take(&mut self.tables), ..CleanUp::default() };
        for (index, group) in groups {
            self.remove(group, all[index], analysis, &mut clean_up);
        }
        self.tables = clean_up.tables;
        erase_dead(clean_up.unneeded);
        clean_up.in_place.mark(self.context);
    }

    fn remove(&mut self, group: Group, found: &mut Candidates, analysis: &mut AccessAnalysis, clean_up: &mut CleanUp) {
        let context = self.context;
        let objects: Vec<Inst> = group.copies.iter().map(|copy| copy.object).collect();
        if group.is_stale() {
            found.round.extend(objects);
        } else if group.aggregates().next().is_some() {
            found
                .left
                .aggregates
                .extend(group.aggregates().filter(|_| context.permits("AddressedParameter", objects[0])));
        } else if let Err(kept) = self.callees.pay_for(&group.readers.calls, group.readers.space, analysis) {
            found.left.failures.extend(objects.into_iter().map(|object| (object, kept)));
        } else if context.permits("RemovedCopy", objects[0]) {
            group.copies.iter().for_each(|copy| report_removal(context, copy, &found.target));
            let variants = self.callees.specialise(&group.readers.calls, group.readers.space, analysis);
            let feeding = found.feeding.get_or_init(|| feeding_values(&found.target));
            group.remove(variants, context, &found.target, &found.reachable, feeding, clean_up);

            context.changed(found.target.analyses.function(), Change::Instructions);
            self.edited.insert(found.target.analyses.function());
            found.round.extend(objects.iter().filter_map(|object| found.survey.copies_of.get(object)).flatten());
        }
    }
}

/// A function with stack objects that look like copies.
struct Candidates {
    target: Target,
    reachable: Set<Block>,
    restrict: RestrictCheck,
    /// The values that must not become uniform.
    feeding: OnceCell<Set<Value>>,
    sources: Sources,
    survey: Survey,
    /// The objects to try next.
    round: OrderedSet<Inst>,
    left: Left,
}

/// What the rounds have not removed.
#[derive(Default)]
struct Left {
    /// The copies that stay, and why.
    failures: OrderedMap<Inst, Kept>,
    has_retried: bool,
    /// The aggregate parameters that must be given an address for more to go.
    aggregates: OrderedSet<Argument>,
}

impl Candidates {
    fn of(context: &Context, function: Function, analysis: &mut AccessAnalysis) -> Option<Self> {
        (has_objects(function) && context.may_change(function)).then_some(())?;
        (Stance::of(function, Rewrite::Stack) != Stance::Hold).then_some(())?;
        let target = Target::of(context, function);
        let mut sources = Sources::new(target);
        let survey = Survey::of(function, &target, &mut sources, analysis);
        let round: OrderedSet<Inst> = survey.suspects.iter().map(|suspect| suspect.object).collect();
        let (_, reachable) = (!round.is_empty()).then(|| function.reachable())?;
        let (restrict, feeding, left) = Default::default();
        Some(Self { target, reachable, restrict, feeding, sources, survey, round, left })
    }

    fn plan(&mut self, pass: &mut Pass, analysis: &mut AccessAnalysis) -> Vec<Group> {
        let Pass { context, callees, poison, .. } = pass;
        let Self { target, reachable, restrict, sources, left: Left { failures, .. }, .. } = self;
        let mut prover = Prover { context, target, reachable, restrict, sources, poison, analysis };
        let prove = |object: Inst| prover.prove(object).map_err(|kept| failures.insert(object, kept)).ok();
        let copies = std::mem::take(&mut self.round).into_iter().filter_map(prove).collect();
        let mut groups = Vec::new();
        for copies in group::connected(copies) {
            let objects: Vec<Inst> = copies.iter().map(|copy| copy.object).collect();
            match Group::plan(copies, &mut prover, callees) {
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
        if self.round.is_empty() && !std::mem::replace(&mut self.left.has_retried, true) {
            let merged = self.left.failures.iter().filter(|(_, kept)| kept.reason == Reason::MixedWithStack);
            self.round = merged.map(|(&object, _)| object).filter(|object| !object.is_erased()).collect();
        }
        !self.round.is_empty()
    }

    fn report_failures(&self, context: &Context) {
        let others = self.survey.suspects.iter().filter(|suspect| !suspect.is_meant_as_copy);
        let others: Set<Inst> = others.map(|suspect| suspect.object).collect();
        let failures = self.left.failures.iter().filter(|(object, _)| !object.is_erased() && !others.contains(object));
        let sized =
            failures.filter_map(|(&object, kept)| Some((object, kept, self.target.layout.alloca_size(object)?)));
        sized.for_each(|(object, kept, size)| kept.report(context, object, size));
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
        copy.fields.describe(copy.size, &place)
    });
}
