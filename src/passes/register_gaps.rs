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

use crate::cost::{Model, Rewrite, Stance};
use crate::gpu::{self, GpuRef};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, InlineAsm, Inst, Opcode, Slot, TypeKind, Value};
use crate::{Map, Set};

/// A shorter helper does not reach the gaps.
const FEWEST_INSTRUCTIONS: usize = 128;
/// A longer helper or kernel seldom fits under a limit, and is not worth an estimate.
const MOST_INSTRUCTIONS: usize = 3000;
const MOST_KERNELS: usize = 16;
/// The scheduler takes up to 64 registers whatever is live, and the allocator a few more.
const LOWEST_LIMIT: u64 = 72;

pub fn run(context: &Context) {
    let (gpu, mut model, mut short) = (gpu::of(context.module), Model::new(context), Map::default());
    for helper in context.editable().filter(|_| gpu.features().tail_calls_cost_stack) {
        let Some(file) = may_gain(gpu, helper, &mut short).then(|| gpu.register_file(helper)).flatten() else {
            continue;
        };
        // No helper of the benchmark needs more.
        let most = (model.live(helper) + constant_words(context, helper)) * 3 / 2 + 8;
        let warps = file.warps(most.max(LOWEST_LIMIT));
        let limit = file.most_for(warps);
        if limit < file.limit && context.permits("ClosedGaps", helper) && gpu.ask_for_warps(helper, warps) {
            context.changed(helper, Change::Instructions);
            context.applied("ClosedGaps", helper, || format!("this helper keeps to the first {limit} registers"));
        }
    }
}

fn is_short(function: Function) -> bool {
    !function.is_longer_than(MOST_INSTRUCTIONS)
}

/// Whether the helper saves no register, and may be what sets the count of some kernel.
fn may_gain(gpu: GpuRef, helper: Function, short: &mut Map<Function, bool>) -> bool {
    let mut is_short_with_callees = |kernel: Function| {
        let callees = || Set::from_iter(kernel.calls().filter_map(Call::callee)).into_iter();
        *short.entry(kernel).or_insert_with(|| is_short(kernel) && callees().all(is_short))
    };
    let suits = |calls: Vec<Call>| {
        calls.iter().all(|call| gpu.is_kernel(call.function()) && !call.is_tail())
            && calls.iter().take(MOST_KERNELS).any(|call| is_short_with_callees(call.function()))
    };
    helper.is_local()
        && helper.has("norecurse")
        && !gpu.is_entry_point(helper)
        && helper.is_longer_than(FEWEST_INSTRUCTIONS)
        && Stance::of(helper, Rewrite::Arithmetic) != Stance::Hold
        && helper.direct_calls().is_some_and(suits)
        && !helper.instructions().any(needs_unknown_registers)
}

/// A call, assembly, a long division, a matrix operation, or a vector of bytes, each of which gets a register.
fn needs_unknown_registers(inst: Inst) -> bool {
    use Opcode::{SDiv, SRem, UDiv, URem};
    let (call, bits) = (inst.as_call(), inst.ty().scalar().int_bits());
    let is_free = |asm: InlineAsm| asm.text.is_empty() && !["{v", "{a"].iter().any(|it| asm.constraints.contains(it));
    call.is_some_and(|it| it.intrinsic().is_none() && !it.inline_asm().is_some_and(is_free))
        || (matches!(inst.opcode(), SDiv | SRem | UDiv | URem) && bits > Some(32))
        || (inst.ty().is_vector() && (bits == Some(8) || call.is_some_and(|it| it.has(Slot::Function, "convergent"))))
}

/// No instruction holds a constant of 64 bits, so the back end keeps those in registers, and out of loops.
fn constant_words(context: &Context, helper: Function) -> u64 {
    let is_double = |it: &Value| {
        it.is_constant() && it.ty().kind() == TypeKind::Float && context.module.layout().store_size(it.ty()) == Some(8)
    };
    2 * helper.instructions().flat_map(|inst| inst.operands()).filter(is_double).collect::<Set<Value>>().len() as u64
}
