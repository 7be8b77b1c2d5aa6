//! `spacefold-hidden-args`: tells the AMDGPU runtime which hidden arguments a kernel never reads.
//!
//! ```text
//! define amdgpu_kernel void @k(i1 %c) {                      define amdgpu_kernel void @k(i1 %c)
//!   %h = call ptr addrspace(4) @implicitarg.ptr()                "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" ... {
//!   %at = select i1 %c, i64 12, i64 18                  =>     (the same body)
//!   %p = getelementptr i8, ptr addrspace(4) %h, i64 %at
//!   %v = load i16, ptr addrspace(4) %p
//! ```
//!
//! # Why it is sound
//!
//! Code finds a hidden argument through the address of their block, past the end of the explicit arguments, or by
//! their address in the dispatch packet. The [access analysis](crate::analysis::AccessAnalysis) lists every access
//! through those pointers, or gives up, and then all arguments count as read. The back end and the sanitisers add reads
//! of their own, which [`gpu::hidden`] names. A kernel needs what any function that it can reach needs, and unknown
//! code needs all that its declaration does not renounce.

use std::fmt;

use crate::analysis::{AccessAnalysis, CallGraph, Effort, FAR, Offsets};
use crate::gpu::hidden::{Hidden, SEGMENT_IN_PACKET, Version, explicit_size, is_sanitized, needs_aperture};
use crate::gpu::{self, GpuRef, Intrinsic, Special};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Inst, Slot};
use crate::{OrderedMap, Set};

pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    if !gpu.features().has_hidden_arguments {
        return;
    }
    let can_gain = |&function: &Function| {
        gpu.is_kernel(function) && kept_by(function).next().is_some() && context.may_change(function)
    };
    let kernels: Vec<_> = context.module.definitions().filter(can_gain).collect();
    let Some(&first) = kernels.first() else { return };
    match Version::of(context.module) {
        Ok(version) => {
            let needs = plan(context, gpu, version, &kernels);
            kernels.iter().zip(needs).for_each(|(&kernel, needs)| mark(context, kernel, needs));
        }
        Err(flag) => context.missed("UnknownVersion", first, || {
            format!("hidden arguments kept: their layout is not known for code object version flag {flag}")
        }),
    }
}

fn kept_by(function: Function) -> impl Iterator<Item = Hidden> {
    Hidden::ALL.into_iter().filter(move |hidden| !function.has(hidden.facts().0))
}

fn mark(context: &Context, kernel: Function, needs: Needs) {
    for hidden in kept_by(kernel) {
        let (attribute, name, ..) = hidden.facts();
        match needs[hidden as usize] {
            Some(need) => context.missed("HiddenArgumentKept", kernel, || format!("{name} kept: {need}")),
            None if context.permits(attribute, kernel) => {
                kernel.attributes(Slot::Function).add(attribute);
                context.changed(kernel, Change::Instructions);
                context.applied("HiddenArgumentDropped", kernel, || format!("{name} is never read"));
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

/// What each kernel needs, by itself or through any function that it reaches.
fn plan(context: &Context, gpu: GpuRef, version: Version, kernels: &[Function]) -> Vec<Needs> {
    let (graph, follows) = (CallGraph::of(context.module), |call| is_followed(context, call));
    let (accesses, needs) = (AccessAnalysis::new(context, Effort::Thorough), Needs::default());
    let mut survey = Survey { context, gpu, version, accesses, needs };
    let reached = graph.reached_from(kernels.iter().copied(), &follows).into_keys();
    let own: OrderedMap<Function, Needs> = reached.map(|function| (function, survey.scan(function))).collect();
    let needing = |slot: usize| own.iter().filter(move |entry| entry.1[slot].is_some()).map(|entry| *entry.0);
    let reaching = Hidden::ALL.map(|hidden| graph.reaching(needing(hidden as usize), &follows));
    kernels.iter().map(|kernel| std::array::from_fn(|slot| own[reaching[slot].get(kernel)?][slot])).collect()
}

fn is_followed(context: &Context, call: Call) -> bool {
    call.callee().is_some_and(|callee| callee.is_final() && context.may_change(callee))
}

/// Finds what one function needs by itself.
struct Survey<'a> {
    context: &'a Context<'a>,
    gpu: GpuRef,
    version: Version,
    accesses: AccessAnalysis<'a>,
    needs: Needs,
}

impl Survey<'_> {
    fn need(&mut self, arguments: impl IntoIterator<Item = Hidden>, why: Need) {
        arguments.into_iter().for_each(|hidden| _ = self.needs[hidden as usize].get_or_insert(why));
    }

    fn scan(&mut self, function: Function) -> Needs {
        self.need(is_sanitized(function).then_some(Hidden::Hostcall), Need::Sanitizer(function));
        let (subtarget, mut constants_seen) = (self.gpu.subtarget(function), Set::default());
        let for_traps = (!subtarget.trap_finds_its_queue).then_some(Hidden::Queue);
        let for_apertures =
            (!subtarget.has_aperture_registers && self.version != Version::FiveOrSix).then_some(Hidden::Queue);
        for inst in function.instructions() {
            inst.as_call().into_iter().for_each(|call| self.scan_call(call, for_traps, for_apertures));
            self.need(for_apertures.filter(|_| needs_aperture(inst, &mut constants_seen)), Need::Implicit(inst));
        }
        std::mem::take(&mut self.needs)
    }

    fn scan_call(&mut self, call: Call, for_traps: Option<Hidden>, for_apertures: Option<Hidden>) {
        let inst = call.inst();
        match (Intrinsic::of(call), call.callee()) {
            (Some(Intrinsic::Instruction(Special::HiddenArguments)), _) => self.scan_block(inst),
            (Some(Intrinsic::Instruction(Special::KernelArguments)), _) => {
                let explicit = if self.gpu.is_kernel(inst.function()) { explicit_size(inst.function()) } else { 0 };
                self.scan_detour(inst, explicit, FAR.unsigned_abs());
            }
            (Some(Intrinsic::Instruction(Special::DispatchPacket)), _) => {
                self.scan_detour(inst, SEGMENT_IN_PACKET, Hidden::SIZE)
            }
            (Some(Intrinsic::Instruction(Special::Queue)), _) => self.need([Hidden::Queue], Need::Implicit(inst)),
            (Some(Intrinsic::Trap), _) => self.need(for_traps, Need::Implicit(inst)),
            (Some(kind), _) if kind != Intrinsic::UnknownCode => {}
            // The linker may pick an equivalent body that still has the casts which this one has lost.
            (None, Some(callee)) if is_followed(self.context, call) => {
                self.need(for_apertures.filter(|_| callee.is_inline()), Need::UnknownCode(inst))
            }
            (None, Some(callee)) if callee.is_declaration() || callee.is_final() => {
                self.need(kept_by(callee), Need::UnknownCode(inst));
                self.need(is_sanitized(callee).then_some(Hidden::Hostcall), Need::Sanitizer(callee));
            }
            // Assembly that calls nothing has no way to the block but its operands, and those are escapes.
            _ if call.inline_asm().is_some_and(|asm| !self.gpu.read_assembly(&asm).calls) => {}
            _ => self.need(Hidden::ALL, Need::UnknownCode(inst)),
        }
    }

    fn scan_block(&mut self, block: Inst) {
        let accesses = self.accesses.of(block.value());
        if let Some(escape) = accesses.escape {
            return self.need(Hidden::ALL, Need::Escape(escape.user.as_inst().unwrap_or(block)));
        }
        for hidden in Hidden::ALL {
            let starts = Offsets::from_values(hidden.offsets(self.version), usize::MAX);
            if let Some(access) = accesses.list.iter().find(|access| access.overlaps(&starts, Hidden::SIZE)) {
                self.need([hidden], Need::Read(access.inst));
            }
        }
    }

    /// All are needed if these bytes may be read through `pointer`, which is another way to the block.
    fn scan_detour(&mut self, pointer: Inst, start: i64, size: u64) {
        if self.accesses.of(pointer.value()).may_touch(&Offsets::exactly(start), size) {
            self.need(Hidden::ALL, Need::Escape(pointer));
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
