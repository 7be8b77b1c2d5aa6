//! `spacefold-copies-parameters`: spares a kernel the copy that the back end makes of a parameter which is written.
//!
//! ```text
//! store i32 %x, ptr (%given + 8)        =>    store i32 %x, ptr %given.field
//! %v = load i32, ptr (%given + %i)            %v = %i == 8 ? load %given.field : load (%given + %i)
//! ```
//!
//! # Why it is sound
//!
//! All accesses are listed, and each written [field](super::fields) moves to a slot with all that may read it. The
//! parameter is then never written. Its other [readers](super::readers) must not count on a stack address.

use super::byval::copied_parameters;
use super::callees::Callees;
use super::fields::Fields;
use super::in_place::InPlace;
use super::readers::Readers;
use super::reason::{Kept, Reason, require};
use super::serialised;
use crate::analysis::{Access, AccessAnalysis, Accesses, Effort};
use crate::gpu::{self, Target};
use crate::host::{Change, Context};
use crate::ir::{Argument, Opcode, Space, Use};

struct Plan {
    fields: Fields,
    /// Whether the parameter's address is used for more than reads.
    needs_address: bool,
    /// The arguments in which it is handed to a callee.
    passed: Vec<Use>,
}

pub fn run(context: &Context, callees: &mut Callees) {
    let gpu = gpu::of(context.module);
    let Some(in_place) = gpu.features().parameter_in_place else { return };
    let may_be_written =
        |it: &Argument| gpu.is_in_parameter_memory(*it) && !it.attributes().has_any(&["readonly", in_place]);
    let (mut analysis, mut marks) = (AccessAnalysis::new(context, Effort::Quick), InPlace::default());
    callees.forget();
    for parameter in
        context.editable().filter(|&it| gpu.is_kernel(it)).flat_map(copied_parameters).filter(may_be_written)
    {
        let (accesses, attributes) = (analysis.of(parameter.value()), parameter.attributes());
        let size = attributes.ty("byval").and_then(|ty| context.module.layout().alloc_size(ty));
        let is_field = |write: &Access| write.is_direct() && write.inst.is(Opcode::Store) && write.covers().is_some();
        let suits = accesses.escape.is_none()
            && accesses.writes().all(is_field)
            && accesses.reads().any(|it| it.offsets.single().is_none());
        let (Some(size), Some(alignment), Some(write)) =
            (size, attributes.number("align"), accesses.writes().find(|_| suits))
        else {
            continue;
        };
        let mut check = |&at: &Use| callees.check(at, Space::GENERIC, &mut analysis).map(drop);
        match plan(context, &accesses, (size, alignment))
            .and_then(|it| it.passed.iter().try_for_each(&mut check).map(|()| it))
        {
            Err(kept) => kept.report(context, write.inst, size),
            Ok(Plan { fields, needs_address, .. }) if context.permits("RemovedCopy", write.inst) => {
                context.applied("RemovedCopy", write.inst, || fields.describe(size, "reads of the parameter"));
                let start =
                    parameter.function().entry().first_insertion_point().expect("an entry block has no exception pad");
                fields.apply(parameter.value(), start, &[(start, 0..size)], (parameter.value(), alignment));
                context.changed(parameter.function(), Change::Instructions);
                needs_address.then(|| marks.add(parameter, accesses.observed || fields.compares_addresses()));
            }
            Ok(_) => {}
        }
    }
    marks.mark(context);
}

fn plan(context: &Context, accesses: &Accesses, (size, alignment): (u64, u64)) -> Result<Plan, Kept> {
    let (first, reads) = (accesses.list[0].site, Vec::from_iter(accesses.reads()));
    let (kernel, target) = (first.function(), Target::of(context, first.function()));
    accesses.list.iter().try_for_each(|access| require(access.is_plain(), access.inst, Reason::Volatile))?;
    let bytes =
        |(start, length): (i64, u64)| u64::try_from(start).ok().map(|at| at..at + length).filter(|it| it.end <= size);
    let changes = Vec::from_iter(accesses.writes().map(|write| (write.inst, write.covers().and_then(bytes))));
    let fields = Fields::plan(context, (size, alignment), &changes, &reads)?;
    serialised::check(size, kernel.entry(), &reads)?;
    let readers = Readers::plan(&[accesses], Space::GENERIC, &target, &kernel.reachable().1)?;
    readers.mixed_reads.iter().try_for_each(|read| require(false, read.user, Reason::Written))?;
    readers.comparisons.iter().try_for_each(|&comparison| require(false, comparison, Reason::Compared))?;
    readers.own.iter().try_for_each(|&pointer| require(!pointer.is(Opcode::AddrSpaceCast), pointer, Reason::NoCast))?;
    let needs_address = readers.needs_address() || fields.compares_addresses();
    require(!needs_address || target.subtarget.can_take_parameter_address, kernel, Reason::NoParameterAddress)?;
    Ok(Plan { fields, needs_address, passed: readers.call_operands().collect() })
}
