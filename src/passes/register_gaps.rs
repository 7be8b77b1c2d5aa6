//! `spacefold-register-gaps`: lets an AMDGPU helper use the registers that the back end would leave unused below its last.
//!
//! ```text
//! define internal void @helper()    =>    define internal void @helper() "amdgpu-waves-per-eu"="7"
//! ```
//!
//! From the 40th on, every second group of eight registers is one that a callee must save, and the back end takes those
//! last. So a helper that needs 60 reaches the 84th, and its kernels are given so many. It does that even if the helper
//! [need save none](super::kernel_calls). A limit that lies well above what the helper needs closes the gaps.
//!
//! # Why it is sound
//!
//! The limit is on no kernel, so every launch stays possible. A helper that needed more would spill.

use crate::Set;
use crate::cost::{Model, Rewrite, Stance};
use crate::gpu::{self, GpuRef};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, TypeKind, Value};

/// A shorter helper does not reach the gaps.
const FEWEST_INSTRUCTIONS: usize = 128;
/// The scheduler takes up to 64 registers whatever is live, and the allocator a few more.
const LOWEST_LIMIT: u64 = 72;

pub fn run(context: &Context) {
    let (gpu, mut model) = (gpu::of(context.module), Model::new(context));
    for helper in context.editable().filter(|_| gpu.features().tail_calls_cost_stack) {
        let (Some(calls), Some(file)) = (calls_that_save_nothing(gpu, helper), gpu.register_file(helper)) else {
            continue;
        };
        // No helper of the benchmark needs more.
        let most = (model.live(helper) + constant_words(context, helper)) * 3 / 2 + 8;
        let warps = file.warps(most.max(LOWEST_LIMIT));
        let limit = file.most_for(warps);
        if limit < file.limit
            && calls.iter().any(|call| model.registers(call.function()) <= limit)
            && context.permits("ClosedGaps", helper)
            && gpu.ask_for_warps(helper, warps)
        {
            context.changed(helper, Change::Instructions);
            context.applied("ClosedGaps", helper, || format!("this helper keeps to the first {limit} registers"));
        }
    }
}

/// The calls of a helper that saves no register, and that needs none for a callee or for assembly.
fn calls_that_save_nothing(gpu: GpuRef, helper: Function) -> Option<Vec<Call>> {
    (helper.is_local() && helper.has("norecurse") && !gpu.is_entry_point(helper)).then_some(())?;
    let calls = helper.direct_calls()?;
    let is_instruction =
        |call: Call| call.intrinsic().is_some() || call.inline_asm().is_some_and(|it| it.text.is_empty());
    let suits = calls.iter().all(|call| gpu.is_kernel(call.function()) && !call.is_tail())
        && helper.instructions().nth(FEWEST_INSTRUCTIONS).is_some()
        && Stance::of(helper, Rewrite::Arithmetic) != Stance::Hold
        && helper.calls().all(is_instruction);
    suits.then_some(calls)
}

/// No instruction holds a constant of 64 bits, so the back end keeps those in registers, and out of loops.
fn constant_words(context: &Context, helper: Function) -> u64 {
    let is_double = |it: &Value| {
        it.is_constant() && it.ty().kind() == TypeKind::Float && context.module.layout().store_size(it.ty()) == Some(8)
    };
    2 * helper.instructions().flat_map(|inst| inst.operands()).filter(is_double).collect::<Set<Value>>().len() as u64
}
