//! `spacefold-hidden-args`: tells the AMDGPU runtime which hidden arguments a kernel never reads.
//!
//! ```text
//! define amdgpu_kernel void @k(i1 %c) {                      define amdgpu_kernel void @k(i1 %c)
//!   %h = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()    "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" ... {
//!   %at = select i1 %c, i64 12, i64 18                  =>     (the same body)
//!   %p = getelementptr i8, ptr addrspace(4) %h, i64 %at
//!   %v = load i16, ptr addrspace(4) %p
//! ```
//!
//! # Why it is sound
//!
//! Code finds a hidden argument through `llvm.amdgcn.implicitarg.ptr`, past the end of the explicit arguments, or by
//! their address in the dispatch packet. The [access analysis](crate::analysis::accesses) lists every access through
//! those pointers, or gives up, and then all arguments count as read. The back end and the sanitisers add reads of
//! their own, which [`target::hidden`](crate::target::hidden) names. A kernel needs what any function that it can reach
//! needs, and unknown code needs all that its declaration does not renounce.

use std::fmt;

use crate::analysis::accesses::AccessAnalysis;
use crate::analysis::index::Effort;
use crate::analysis::offsets::{FAR, Offsets};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Inst, Linkage, Slot};
use crate::target::Gpu;
use crate::target::assembly::Assembly;
use crate::target::hidden::{
    Hidden, QueueUses, SEGMENT_IN_PACKET, Version, explicit_size, is_sanitized, needs_aperture,
};
use crate::target::intrinsics::Intrinsic;
use crate::{OrderedMap, Set};

pub fn run(context: &Context) {
    if Gpu::of(context.module) != Some(Gpu::Amdgpu) {
        return;
    }
    let can_gain = |&function: &Function| {
        Gpu::Amdgpu.is_kernel(function) && kept_by(function).next().is_some() && context.may_change(function)
    };
    let kernels: Vec<_> = context.module.definitions().filter(can_gain).collect();
    let Some(&first) = kernels.first() else { return };
    match Version::of(context.module) {
        Ok(version) => {
            let needs = Survey::needs_of(context, version, &kernels);
            kernels.iter().zip(needs).for_each(|(&kernel, needs)| mark(context, kernel, needs));
        }
        Err(flag) => context.missed("UnknownVersion", first, || {
            format!("hidden arguments kept: their layout is not known for code object version flag {flag}")
        }),
    }
}

fn kept_by(function: Function) -> impl Iterator<Item = Hidden> {
    Hidden::ALL.into_iter().filter(move |hidden| !function.has(hidden.attribute()))
}

fn mark(context: &Context, kernel: Function, needs: Needs) {
    for hidden in kept_by(kernel) {
        match needs[hidden as usize] {
            Some(need) => context.missed("HiddenArgumentKept", kernel, || format!("{} kept: {need}", hidden.name())),
            None if context.permits(hidden.attribute(), kernel) => {
                kernel.attributes(Slot::Function).add(hidden.attribute());
                context.changed(kernel, Change::Instructions);
                context.applied("HiddenArgumentDropped", kernel, || format!("{} is never read", hidden.name()));
            }
            None => {}
        }
    }
}

/// Why a hidden argument stays.
#[derive(Clone, Copy)]
enum Need {
    Read(Inst),
    /// The block's address, taken here, could not be followed.
    Escape(Inst),
    UnknownCode(Inst),
    Implicit(Inst),
    Sanitizer(Function),
}

/// One reason for each argument that is needed, in the order of [`Hidden`].
type Needs = [Option<Need>; Hidden::ALL.len()];

#[derive(Default)]
struct Node {
    needs: Needs,
    callers: Vec<usize>,
}

/// The functions that the kernels reach, and what each needs.
struct Survey<'a> {
    context: &'a Context<'a>,
    accesses: AccessAnalysis<'a>,
    version: Version,
    nodes: OrderedMap<Function, Node>,
}

impl<'a> Survey<'a> {
    fn needs_of(context: &'a Context<'a>, version: Version, kernels: &[Function]) -> Vec<Needs> {
        let nodes = kernels.iter().map(|&kernel| (kernel, Node::default())).collect();
        let mut survey = Self { context, accesses: AccessAnalysis::new(context, Effort::Thorough), version, nodes };
        let mut next = 0;
        while next < survey.nodes.len() {
            survey.scan(next);
            next += 1;
        }
        Hidden::ALL.into_iter().for_each(|hidden| survey.pass_to_callers(hidden));
        survey.nodes.values().take(kernels.len()).map(|node| node.needs).collect()
    }

    fn pass_to_callers(&mut self, hidden: Hidden) {
        let slot = hidden as usize;
        let mut pending: Vec<_> =
            (0..self.nodes.len()).filter(|&node| self.nodes[node].needs[slot].is_some()).collect();
        while let Some(node) = pending.pop() {
            for caller in self.nodes[node].callers.clone() {
                if self.nodes[caller].needs[slot].is_none() {
                    self.nodes[caller].needs[slot] = self.nodes[node].needs[slot];
                    pending.push(caller);
                }
            }
        }
    }

    fn need(&mut self, node: usize, arguments: impl IntoIterator<Item = Hidden>, why: Need) {
        for hidden in arguments {
            self.nodes[node].needs[hidden as usize].get_or_insert(why);
        }
    }

    fn scan(&mut self, node: usize) {
        let (&function, _) = self.nodes.get_index(node).expect("a function that was reached");
        if is_sanitized(function) {
            self.need(node, [Hidden::Hostcall], Need::Sanitizer(function));
        }
        let queue_uses = QueueUses::of(function, self.version);
        let mut constants_seen = Set::default();
        for inst in function.instructions() {
            if let Some(call) = inst.as_call() {
                self.scan_call(node, call, queue_uses);
            }
            if queue_uses.apertures && needs_aperture(inst, &mut constants_seen) {
                self.need(node, [Hidden::Queue], Need::Implicit(inst));
            }
        }
    }

    fn scan_call(&mut self, node: usize, call: Call, queue_uses: QueueUses) {
        let inst = call.inst();
        match (call.intrinsic(), call.callee()) {
            (Some("llvm.amdgcn.implicitarg.ptr"), _) => self.scan_block(node, inst),
            (Some("llvm.amdgcn.kernarg.segment.ptr"), _) => {
                self.scan_detour(node, inst, explicit_size(inst.function()), FAR.unsigned_abs());
            }
            (Some("llvm.amdgcn.dispatch.ptr"), _) => self.scan_detour(node, inst, SEGMENT_IN_PACKET, Hidden::SIZE),
            (Some("llvm.amdgcn.queue.ptr"), _) => self.need(node, [Hidden::Queue], Need::Implicit(inst)),
            (Some("llvm.trap" | "llvm.debugtrap" | "llvm.ubsantrap"), _) => {
                self.need(node, queue_uses.traps.then_some(Hidden::Queue), Need::Implicit(inst));
            }
            (Some(_), _) if Intrinsic::of(call) != Some(Intrinsic::UnknownCode) => {}
            (None, Some(callee)) if callee.is_final() && self.context.may_change(callee) => {
                self.nodes.entry(callee).or_default().callers.push(node);
                // The linker may pick an equivalent body that still has the casts which this one has lost.
                if queue_uses.apertures && matches!(callee.linkage(), Linkage::LinkOnceODR | Linkage::WeakODR) {
                    self.need(node, [Hidden::Queue], Need::UnknownCode(inst));
                }
            }
            (None, Some(callee)) if callee.is_declaration() || callee.is_final() => {
                self.need(node, kept_by(callee), Need::UnknownCode(inst));
                self.need(node, is_sanitized(callee).then_some(Hidden::Hostcall), Need::Sanitizer(callee));
            }
            // Assembly that calls nothing has no way to the block but its operands, and those are escapes.
            _ if call.inline_asm().is_some_and(|asm| !Assembly::read(&asm, Gpu::Amdgpu).calls) => {}
            _ => self.need(node, Hidden::ALL, Need::UnknownCode(inst)),
        }
    }

    fn scan_block(&mut self, node: usize, block: Inst) {
        let accesses = self.accesses.of(block.value());
        if let Some(escape) = accesses.escape {
            return self.need(node, Hidden::ALL, Need::Escape(escape.user.as_inst().unwrap_or(block)));
        }
        for hidden in Hidden::ALL {
            let starts = Offsets::from_values(hidden.offsets(self.version), usize::MAX);
            if let Some(access) = accesses.list.iter().find(|access| access.overlaps(&starts, Hidden::SIZE)) {
                self.need(node, [hidden], Need::Read(access.inst));
            }
        }
    }

    /// All are needed if these bytes may be read through `pointer`, which is another way to the block.
    fn scan_detour(&mut self, node: usize, pointer: Inst, start: i64, size: u64) {
        if self.accesses.of(pointer.value()).may_touch(&Offsets::exactly(start), size) {
            self.need(node, Hidden::ALL, Need::Escape(pointer));
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(inst) => write!(out, "it may be read {}", inst.whereabouts()),
            Self::Escape(inst) => write!(out, "the arguments' address cannot be followed {}", inst.whereabouts()),
            Self::UnknownCode(inst) => write!(out, "unknown code is called {}", inst.whereabouts()),
            Self::Implicit(inst) => write!(out, "the back end needs it {}", inst.whereabouts()),
            Self::Sanitizer(function) => write!(out, "{} is sanitised", function.name()),
        }
    }
}
