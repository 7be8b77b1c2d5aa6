//! `spacefold-decisions`: marks each kernel with what a decisions file says of it.
//!
//! ```text
//! define ptx_kernel void @k()    =>    define ptx_kernel void @k() "spacefold-hold"="spaces"
//! ```
//!
//! # Why it is sound
//!
//! The marks only choose among rewrites that are each sound.

use std::hash::{Hash, Hasher};

use spacefold_decisions::{Decision, Decisions};
use xxhash_rust::xxh3::Xxh3;

use crate::analysis::CallGraph;
use crate::cost::Stance;
use crate::host::{self, Context};
use crate::ir::{Function, Slot};
use crate::{Map, gpu};

/// Marks a kernel that has been looked up. A link sees it optimised, and so with another fingerprint.
const DECIDED: &str = "spacefold-decided";

pub fn run(context: &Context) {
    let Some(path) = host::decisions_file() else { return };
    let decisions = match Decisions::read(&path) {
        Ok(decisions) => decisions,
        Err(error) => return context.fail(&error),
    };
    let mut entries: Map<&str, Vec<&Decision>> = Map::default();
    decisions.kernels.iter().for_each(|entry| entries.entry(&entry.symbol).or_default().push(entry));
    let (gpu, graph, mut hashes) = (gpu::of(context.module), CallGraph::of(context.module), Map::default());
    for kernel in context.editable().filter(|&it| gpu.is_kernel(it) && !it.has(DECIDED)) {
        let reached = graph.reached_from([kernel], &|_| true).into_keys();
        let sum = reached.fold(0_u64, |sum, it| sum.wrapping_add(*hashes.entry(it).or_insert_with(|| hash(it))));
        let (attributes, fingerprint) = (kernel.attributes(Slot::Function), format!("{sum:016x}"));
        context.applied("Fingerprint", kernel, || fingerprint.clone());
        attributes.add(DECIDED);
        context.changed_module();

        let arch = attributes.text("target-cpu").unwrap_or_default();
        let named = entries.get(kernel.name().as_str()).into_iter().flatten().filter(|entry| entry.arch == arch);
        match named.clone().find(|entry| entry.fingerprint == fingerprint) {
            Some(entry) if entry.stock => attributes.add(host::OPT_OUT),
            Some(entry) => {
                Stance::Hold.record(kernel, &entry.hold);
                Stance::Push.record(kernel, &entry.push);
            }
            None if named.count() == 0 => {}
            None => context.missed("StaleDecision", kernel, || "the kernel has changed since it was tuned".into()),
        }
    }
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
