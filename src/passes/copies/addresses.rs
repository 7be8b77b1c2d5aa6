//! `spacefold-copies-addresses`: passes the address of a `byval` argument that the callee only reads.
//!
//! ```text
//! call @f(ptr byval(%T) @weights)        =>        call @f.private(ptr addrspace(4) @weights)
//! ```
//!
//! # Why it is sound
//!
//! Nothing can change the argument during the call: it is [unchanging memory](super::source), or a stack object whose
//! writes are all elsewhere. The [callee](super::callees) cannot tell its address from that of a copy.

use super::byval::{calls_of, copied_parameters, is_helper, plain_callee};
use super::callees::{Callees, retarget};
use super::in_place::InPlace;
use super::readers::{Calls, may_be_written};
use super::source::{SourceKind, Sources};
use crate::analysis::{AccessAnalysis, Effort, Linear};
use crate::gpu::{self, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Argument, Builder, Call, Function, Inst, Opcode, Slot, Space, Value};
use crate::{Map, OrderedMap, Set};

pub fn run(context: &Context, callees: &mut Callees) {
    let gpu = gpu::of(context.module);
    let is_helper = |function: Function| is_helper(context, gpu, function) && function.is_final();
    let mut work: OrderedMap<Function, Vec<Call>> = OrderedMap::default();
    for call in context.editable().filter(|&it| is_helper(it)).flat_map(|it| calls_of(context, it)) {
        work.entry(call.function()).or_default().push(call);
    }
    // Only allocas, kernel parameters and constant memory get new readers, so what is found of callees stays true.
    let mut analysis = AccessAnalysis::new(context, Effort::Quick);
    while !work.is_empty() {
        let known = callees.copies().len();
        work.values().for_each(|calls| pass_addresses(context, calls, callees, &mut analysis));
        // A specialised helper may hand on what it now gets from constant memory.
        let is_open = |call: &Call| plain_callee(*call).is_some_and(is_helper);
        work = callees.copies().skip(known).map(|copy| (copy, copy.calls().filter(is_open).collect())).collect();
    }
}

/// Passes the addresses of those `byval` arguments of one function's calls that cannot change while the callee reads
/// them.
fn pass_addresses(context: &Context, calls: &[Call], callees: &mut Callees, analysis: &mut AccessAnalysis) {
    let (Some(caller), mut in_place) = (calls.first().map(|call| call.function()), InPlace::default()) else { return };
    let target = Target::of(context, caller);
    let mut places = Places { target, sources: Sources::new(target), writers: Map::default() };
    for &call in calls.iter().filter(|call| call.effects().reads_arguments) {
        for index in call.callee().into_iter().flat_map(copied_parameters).map(Argument::index) {
            let Some((space, kernel_parameters)) = places.of(call, index, analysis) else { continue };
            let parameter = call.callee().expect("a seen callee").argument(index);
            let (attributes, accesses) = (call.attributes(Slot::Parameter(index)), analysis.of(parameter.value()));
            // A callee that keeps its space keeps its metadata, which is only removed from its own loads.
            let is_shallow =
                parameter.space() != Some(space) || !kernel_parameters.is_empty() || accesses.calls.is_empty();
            let needs = is_shallow.then(|| callees.check(call.slot(index), space, analysis).ok()).flatten();
            let is_aligned =
                |needed| needed <= attributes.number("align").unwrap_or(1) && parameter.attributes().has("align");
            let calls: Calls = [(call, vec![index])].into_iter().collect();
            let can = needs.is_some_and(|needs| is_aligned(needs.alignment)) && !may_be_written(attributes);
            if !can || callees.pay_for(&calls, space, analysis).is_err() || !context.permits("PassedAddress", call) {
                continue;
            }
            let variants = callees.specialise(&calls, space, analysis);
            call.set_operand(index, Builder::before(call.inst()).cast_to_space(call.operand(index), space));
            retarget(&calls, variants, &target);
            call.clear_tail();
            kernel_parameters.into_iter().for_each(|parameter| in_place.add(parameter, accesses.observed));
            context.changed(caller, Change::Instructions);
            context.applied("PassedAddress", call, || format!("byval argument {index} is read where it lies"));
        }
    }
    in_place.mark(context);
}

/// Where the `byval` arguments of one function's calls lie.
struct Places {
    target: Target,
    sources: Sources,
    /// For each stack object whose accesses are all known, the instructions that write it.
    writers: Map<Value, Option<Set<Inst>>>,
}

impl Places {
    /// The space of an argument that cannot change during the call, and the kernel parameters that it may be in.
    fn of(&mut self, call: Call, index: usize, analysis: &mut AccessAnalysis) -> Option<(Space, Vec<Argument>)> {
        let (target, argument) = (&self.target, call.operand(index));
        let own_space = argument.space()?;
        let reach = |space: Space| (Some(own_space) == target.flat || space == own_space).then_some(space);
        let object = Linear::indexed(argument, target.layout).base;
        if object.is(Opcode::Alloca) {
            let writers = self.writers.entry(object).or_insert_with(|| {
                let accesses = analysis.of(object);
                let is_followed = accesses.escape.is_none() && !accesses.kept_in_memory;
                is_followed.then(|| accesses.writes().map(|write| write.site).collect())
            });
            let stack = target.gpu.space(Memory::Local).or(object.space())?;
            return (!writers.as_ref()?.contains(&call.inst())).then_some((reach(stack)?, Vec::new()));
        }
        let source = self.sources.at(argument, analysis)?;
        match source.kind {
            SourceKind::Constant => Some((reach(source.space)?, Vec::new())),
            SourceKind::Parameter => {
                target.subtarget.can_take_parameter_address.then_some((own_space, source.parameters))
            }
            SourceKind::CallerOwned | SourceKind::Aggregate => None,
        }
    }
}
