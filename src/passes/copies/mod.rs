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
mod parameters;
mod readers;
mod reason;
mod source;
mod table;

use crate::analysis::accesses::AccessAnalysis;
use crate::analysis::index::Effort;
use crate::host::{Change, Context};
use crate::ir::{Argument, Block, Function, Inst, Opcode, Value};
use crate::target::{Gpu, Target};
use crate::{OrderedMap, OrderedSet, Set};
use callees::Callees;
use fill::Survey;
use group::Group;
use image::{Copy, Image, Prover};
use parameters::ImplicitCopy;
use reason::Kept;
use source::Sources;
use table::Tables;

pub fn run(context: &Context) {
    let mut pass = Pass { context, callees: Callees::new(context), tables: Tables::default() };
    byval::run(context, &mut pass.callees);
    let functions: Vec<Function> = context.module.definitions().collect();
    let mut next_copy = (0..).take_while(|&index| pass.callees.copy(index).is_some()).count();
    functions.into_iter().for_each(|function| pass.visit(function));
    // A specialised callee may itself copy what it is now known to get from constant memory.
    while let Some(copy) = pass.callees.copy(next_copy) {
        next_copy += 1;
        pass.visit(copy);
    }
    pass.callees.remove_unused();
}

struct Pass<'a> {
    context: &'a Context<'a>,
    callees: Callees<'a>,
    tables: Tables,
}

/// The copies that stay, and why.
type Failures = OrderedMap<Inst, Kept>;

impl Pass<'_> {
    fn visit(&mut self, mut function: Function) {
        let context = self.context;
        let is_nvptx_kernel = Gpu::of(context.module) == Some(Gpu::Nvptx) && Gpu::Nvptx.is_kernel(function);
        let may_be_copied =
            |parameter: &Argument| parameter.attributes().has("byval") && !parameter.attributes().has("readonly");
        let written: Vec<Argument> = function.arguments().filter(|_| is_nvptx_kernel).filter(may_be_copied).collect();
        let has_objects = function.entry().instructions().any(|inst| inst.opcode() == Opcode::Alloca);
        if (!has_objects && written.is_empty()) || !context.may_change(function) {
            return;
        }
        let target = Target::of(context, function);
        let expose = |parameter| {
            ImplicitCopy::expose(context, parameter, &target, &mut AccessAnalysis::new(context, Effort::Quick))
        };
        let mut implicit: Vec<ImplicitCopy> = written.into_iter().filter_map(expose).collect();
        loop {
            let aggregates = self.remove_copies(function);
            if !implicit.is_empty() {
                implicit.drain(..).for_each(ImplicitCopy::hide);
                context.changed(function, Change::Instructions);
            }
            if aggregates.is_empty() {
                return;
            }
            function = parameters::give_address(context, function, &aggregates);
        }
    }

    /// Removes what it can, in rounds, as a copy of a copy waits for the first to go. Returns the aggregate parameters
    /// that must be given an address for more.
    fn remove_copies(&mut self, function: Function) -> Vec<Argument> {
        let context = self.context;
        let target = Target::of(context, function);
        let mut analysis = AccessAnalysis::new(context, Effort::Quick);
        let survey = Survey::of(function, &target, &mut analysis);
        let mut round: OrderedSet<Inst> = survey.suspects.iter().map(|suspect| suspect.object).collect();
        if round.is_empty() {
            return Vec::new();
        }
        let reachable: Set<Block> = function.reachable_blocks().into_iter().collect();
        let (mut failures, mut aggregates) = (Failures::default(), OrderedSet::default());
        while !round.is_empty() {
            let groups = self.plan(&round, &target, &reachable, &mut analysis, &mut failures);
            round.clear();
            let mut unneeded = Vec::new();
            for group in groups {
                let objects: Vec<Inst> = group.copies.iter().map(|copy| copy.object).collect();
                if group.is_stale() {
                    round.extend(objects);
                } else if group.aggregates().next().is_some() {
                    aggregates.extend(group.aggregates().filter(|_| context.permits("AddressedParameter", objects[0])));
                } else if context.permits("RemovedCopy", objects[0]) {
                    group.copies.iter().for_each(|copy| report_removal(context, copy, &target));
                    unneeded.extend(group.remove(context, &target, &reachable, &mut self.callees, &mut self.tables));
                    context.changed(function, Change::Instructions);
                    round.extend(objects.iter().filter_map(|object| survey.copies_of.get(object)).flatten());
                }
            }
            erase_dead(unneeded);
            round.retain(|object| !object.is_erased());
            analysis = AccessAnalysis::new(context, Effort::Quick);
        }
        if aggregates.is_empty() && context.wants_remarks() {
            let cleared = survey.suspects.iter().filter(|suspect| suspect.is_only_cleared);
            let cleared: Set<Inst> = cleared.map(|suspect| suspect.object).collect();
            failures.retain(|object, _| !object.is_erased() && !cleared.contains(object));
            failures.into_iter().for_each(|(object, kept)| report_kept(context, object, kept));
        }
        aggregates.into_iter().collect()
    }

    fn plan(
        &mut self,
        objects: &OrderedSet<Inst>,
        target: &Target,
        reachable: &Set<Block>,
        analysis: &mut AccessAnalysis,
        failures: &mut Failures,
    ) -> Vec<Group> {
        let mut prover = Prover { context: self.context, target, reachable, sources: Sources::new(target), analysis };
        let prove = |&object: &Inst| prover.prove(object).map_err(|kept| failures.insert(object, kept)).ok();
        let copies = objects.iter().filter_map(prove).collect();
        self.callees.forget();
        let mut groups = Vec::new();
        for copies in group::connected(copies) {
            let objects: Vec<Inst> = copies.iter().map(|copy| copy.object).collect();
            match Group::plan(copies, target, reachable, &mut self.callees, analysis) {
                Ok(group) => groups.push(group),
                Err(kept) => failures.extend(objects.into_iter().map(|object| (object, kept))),
            }
        }
        groups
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
            (Image::Of { source, .. }, _) if source.parameter.is_some() => "reads of the parameter".to_owned(),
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
