//! `spacefold-forward`: replaces a load by the value that must be there, and removes what that leaves dead.
//!
//! ```text
//! %s = alloca [3 x i32]
//! call void @llvm.memset(ptr %s, i8 0, i64 12)    =>
//! %v = call i32 @get(ptr %s, i32 %i)                    %v = call i32 @get(ptr poison, i32 %i)
//! ; @get returns the load of %s[%i]                     ; @get returns 0
//! ```
//!
//! # Why it is sound
//!
//! There are two arguments, and a load needs one of them.
//!
//! * [All writes agree](uniform). The [access analysis](crate::analysis::AccessAnalysis) lists every write to an object that
//!   is confined and does not escape. If each that can overlap the load leaves the same constant, and the object
//!   starts with that or with nothing, then order does not matter: not of calls, nor of recursion, nor of threads.
//! * [The last write is known](flow). A write dominates the load, and nothing on a path between them can change those
//!   bytes. Only the listed accesses can change an object that is private to the thread. Any other memory is
//!   forgotten at each call that may write or synchronise, and at each fence, atomic and volatile access. An object
//!   that is allocated in a loop is known only through pointers that are surely to its latest instance.
//!
//! A load that several objects or calls can reach is replaced only if all give one answer, and its address
//! [can come from nowhere else](origins). A write is dead under the same condition, if no read of those objects can
//! overlap it. Volatile and atomic accesses are never replaced or removed, and what they write is unknown.
//!
//! A load stays if [a read that must not become scalar](crate::analysis::scalar_risk) depends on it.
//!
//! `spacefold-forward-constants` is the part that joins the default pipelines. It forwards constants only, which
//! lengthens no value's life and so needs no register, and it skips what stock passes have done by then.

mod bytes;
mod cells;
mod edit;
mod events;
mod flow;
mod joins;
mod known;
mod origins;
mod overlaps;
mod uniform;

use crate::analysis::{Access, feeding_values};
use crate::gpu::Target;
use crate::host::Context;
use crate::ir::{Inst, Value};
use crate::{Map, OrderedMap, OrderedSet};
use bytes::Answer;
use edit::Editor;
use flow::Findings;
use known::{Known, Scope, address, is_plain_load, known_objects, label};
use overlaps::Overlaps;
use uniform::Uniform;

pub fn run(context: &Context) {
    forward(context, Scope::Everything);
}

pub fn run_for_constants(context: &Context) {
    forward(context, Scope::Constants);
}

fn forward(context: &Context, scope: Scope) {
    // A forwarded pointer or index can make more accesses known, and each level of that takes a round. After the
    // stock passes a second round finds too little to be worth its time.
    let most_rounds = if scope == Scope::Everything { 4 } else { 1 };
    let functions: OrderedSet<_> = context.editable().collect();
    for round in 0..most_rounds {
        let objects = known_objects(context, scope, &functions, round == 0);
        let loads = plan_loads(context, flow::follow(context, scope, &functions, &objects), &objects);
        let mut editor = Editor::new(context, &functions);
        loads.into_iter().for_each(|(load, value)| editor.replace_load(load, value));
        plan_dead_writes(context, &objects).into_iter().for_each(|write| editor.remove_write(write));
        if !editor.finish(objects) {
            break;
        }
    }
}

fn plan_loads(
    context: &Context,
    Findings { mut loads, reads }: Findings,
    objects: &[Known],
) -> OrderedMap<Inst, Value> {
    let mut answers: OrderedMap<Inst, Claim<Answer>> = OrderedMap::default();
    for (number, known) in objects.iter().enumerate() {
        let mut uniform = Uniform::of(context.module, known);
        for (index, read) in known.accesses.list.iter().enumerate() {
            if is_plain_load(read) && !loads.contains_key(&read.inst) {
                let claim = answers.entry(read.inst).or_insert(Claim::new(Answer::Undefined, read));
                if claim.holds != Answer::Varies {
                    claim.holds.meet(reads.get(&(number, index)).copied().unwrap_or_else(|| uniform.answer(read)));
                }
            }
        }
        report_budget(context, known, uniform.ran_out());
    }
    answers.retain(|_, claim| claim.holds != Answer::Varies);
    retain_complete(context, &mut answers, objects);
    loads.extend(answers.into_iter().filter_map(|(load, claim)| Some((load, claim.holds.value(load.ty())?))));
    let mut feeding = Map::default();
    loads.retain(|load, _| {
        let function = load.function();
        !feeding
            .entry(function)
            .or_insert_with(|| feeding_values(&Target::of(context, function)))
            .contains(&load.value())
    });
    loads
}

fn plan_dead_writes(context: &Context, objects: &[Known]) -> Vec<Inst> {
    let mut dead: OrderedMap<Inst, Claim<bool>> = OrderedMap::default();
    for known in objects {
        let is_left = |access: &&Access| access.merged || !access.inst.is_erased();
        let reads = Overlaps::of(known.accesses.reads().filter(is_left), known.accesses.list.len());
        let is_removable = |write: &&Access| !write.merged && write.is_plain() && !write.operation.reads;
        for write in known.accesses.writes().filter(is_removable) {
            let claim = dead.entry(write.inst).or_insert(Claim::new(true, write));
            claim.holds = claim.holds && reads.all(&write.offsets, write.size.most(), |_| false);
        }
        report_budget(context, known, reads.ran_out());
    }
    dead.retain(|_, claim| claim.holds);
    retain_complete(context, &mut dead, objects);
    dead.into_keys().collect()
}

/// What holds of an instruction in all the known objects that it can access.
struct Claim<T> {
    holds: T,
    /// Whether its address is plainly in one object.
    is_complete: bool,
}

impl<T> Claim<T> {
    fn new(holds: T, first: &Access) -> Self {
        Self { holds, is_complete: first.is_direct() && first.sure }
    }
}

/// Drops the claims about instructions that may also access something else.
fn retain_complete<T>(context: &Context, claims: &mut OrderedMap<Inst, Claim<T>>, objects: &[Known]) {
    let doubtful = claims.iter().filter(|(_, claim)| !claim.is_complete).map(|(&inst, _)| address(inst));
    let foreign = origins::maybe_foreign(context, doubtful, objects);
    claims.retain(|&inst, claim| claim.is_complete || !foreign.contains(&address(inst)));
}

fn report_budget(context: &Context, known: &Known, ran_out: bool) {
    if ran_out && let Some(access) = known.accesses.list.iter().find(|access| !access.site.is_erased()) {
        context.missed("TooManyOverlaps", access.site, || {
            format!("{} has too many overlapping accesses to compare them all", label(&known.object))
        });
    }
}
