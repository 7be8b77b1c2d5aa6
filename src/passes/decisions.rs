//! `spacefold-decisions`: marks each kernel with what a decisions file says of it. A helper holds back what all the
//! kernels that reach it do.
//!
//! ```text
//! define ptx_kernel void @k()    =>    define ptx_kernel void @k() "spacefold-hold"="spaces"
//! ```
//!
//! # Why it is sound
//!
//! The marks only choose among rewrites that are each sound.

use std::hash::{Hash, Hasher};

use spacefold_decisions::{Decision, Decisions, lasting_name};
use xxhash_rust::xxh3::Xxh3;

use crate::analysis::CallGraph;
use crate::cost::{Rewrite, Stance};
use crate::host::{self, Context};
use crate::ir::{Function, Linkage, Slot};
use crate::{Map, OrderedMap, gpu};

/// Marks a kernel that has been looked up. A link sees it optimised, and so with another fingerprint.
const DECIDED: &str = "spacefold-decided";

pub fn run(context: &Context) {
    let Some(path) = host::decisions_file() else { return };
    let decisions = match Decisions::read(&path) {
        Ok(decisions) => decisions,
        Err(error) => return context.fail(&error),
    };
    let source = host::source_file(context.module);
    let mut entries: Map<(&str, &str), Vec<&Decision>> = Map::default();
    for unit in decisions.units.iter().filter(|unit| unit.is_of(&source)) {
        unit.kernels.iter().for_each(|entry| entries.entry((&unit.arch, &entry.symbol)).or_default().push(entry));
    }
    let (gpu, graph, mut hashes) = (gpu::of(context.module), CallGraph::of(context.module), Map::default());
    // A kernel in another file may call what this one exports.
    let is_entry = |function: Function| gpu.is_kernel(function) || function.linkage() == Linkage::External;
    let mut decided = Map::default();
    for function in context.editable().filter(|&it| is_entry(it) && !it.has(DECIDED)) {
        let (attributes, name) = (function.attributes(Slot::Function), function.name());
        let arch = attributes.text("target-cpu").unwrap_or_default();
        let named = entries.get(&(arch.as_str(), lasting_name(&name)));
        attributes.add(DECIDED);
        context.changed_module();
        if named.is_none() && !context.wants_remarks() {
            continue;
        }
        let reached = graph.reached_from([function], &|_| true).into_keys();
        let sum = reached.fold(0_u64, |sum, it| sum.wrapping_add(*hashes.entry(it).or_insert_with(|| hash(it))));
        let fingerprint = format!("{sum:016x}");
        // `spacefold tune` reads this.
        context.applied("Fingerprint", function, || format!("{fingerprint} for {arch} in {}", source.display()));

        // A file that is compiled twice may have two entries, and then the cautious one wins.
        let Some(named) = named else { continue };
        match named.iter().filter(|entry| entry.fingerprint == fingerprint).max_by_key(|entry| entry.stock) {
            Some(&entry) => {
                entry.stock.then(|| attributes.add(host::OPT_OUT));
                Stance::Hold.record(function, &entry.hold);
                Stance::Push.record(function, &entry.push);
                decided.insert(function, entry);
            }
            None => context.missed("StaleDecision", function, || {
                format!("the decision for {name} is ignored, as the code has changed since it was tuned")
            }),
        }
    }
    if !decided.is_empty() {
        mark_helpers(context, &graph, &decided);
    }
}

fn mark_helpers(context: &Context, graph: &CallGraph, decided: &Map<Function, &Decision>) {
    let gpu = gpu::of(context.module);
    let kernels = Vec::from_iter(context.module.definitions().filter(|&it| gpu.is_kernel(it)));
    let helpers_of_only = |says: &dyn Fn(&Decision) -> bool| {
        let [these, others] = [true, false].map(|wanted| {
            let seeds = kernels.iter().filter(|it| decided.get(it).is_some_and(|entry| says(entry)) == wanted);
            graph.reached_from(seeds.copied(), &|_| true)
        });
        these
            .into_keys()
            .filter(move |it| !others.contains_key(it) && !decided.contains_key(it) && !it.is_declaration())
    };
    helpers_of_only(&|entry| entry.stock).for_each(|helper| helper.attributes(Slot::Function).add(host::OPT_OUT));
    let mut held: OrderedMap<Function, Vec<Rewrite>> = OrderedMap::default();
    for rewrite in Rewrite::ALL {
        let helpers = helpers_of_only(&|entry| entry.stock || entry.hold.contains(&rewrite));
        helpers.filter(|it| !it.has(host::OPT_OUT)).for_each(|helper| held.entry(helper).or_default().push(rewrite));
    }
    held.into_iter().for_each(|(helper, rewrites)| Stance::Hold.record(helper, &rewrites));
}

/// A hash of the code that no name, path or debug information changes.
fn hash(function: Function) -> u64 {
    let (mut hasher, layout) = (Xxh3::new(), function.module().layout());
    for inst in function.instructions() {
        (format!("{:?}", inst.opcode()), layout.size_in_bits(inst.ty())).hash(&mut hasher);
        inst.as_call().and_then(|call| call.intrinsic()).hash(&mut hasher);
        inst.operands().for_each(|operand| operand.as_int().hash(&mut hasher));
    }
    hasher.finish()
}
