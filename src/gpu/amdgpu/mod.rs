//! AMD's GPUs.

mod assembly;
pub mod hidden;
mod processors;

use super::assembly::Assembly;
use super::builtins::{Intrinsic, Special};
use super::features::{Features, Memory, Subtarget};
use super::interface::Gpu;
use super::occupancy::{Calibration, RegisterFile, numbers};
use super::operations::{Operation, Unsupported};
use crate::ir::{Builder, Call, Function, InlineAsm, Inst, Module, Opcode, Slot, Space, Value};
use Memory::*;

/// From `llvm/IR/CallingConv.h`: `spir_kernel` and `amdgpu_kernel`, and the seven kinds of graphics shader.
const KERNELS: [u32; 2] = [76, 91];
const SHADERS: [u32; 7] = [87, 88, 89, 90, 93, 95, 96];

const CONSTANT_32_BIT: Space = Space(6);
/// The number of `HW_REG_SH_MEM_BASES`.
const APERTURE_REGISTER: i64 = 15;

const FEATURES: Features = Features {
    // From `llvm/Support/AMDGPUAddrSpace.h`.
    spaces: &[
        (1, Global),
        (hidden::SHARED.0, Shared),
        (4, Constant),
        (hidden::PRIVATE.0, Local),
        (CONSTANT_32_BIT.0, Constant),
    ],
    // That is global memory which scalar loads may read too.
    table_memory: Constant,
    parameter_in_memory: ("byref", Some(Constant)),
    // Before gfx9 the apertures come from the queue, which code object 5 finds through the implicit arguments.
    promises_of_no_casts: &["amdgpu-no-queue-ptr", "amdgpu-no-implicitarg-ptr", "amdgpu-no-flat-scratch-init"],
    promises_of_no_shared_variables: &["amdgpu-no-lds-kernel-id"],
    constant_is_global: true,
    casts_keep_null: true,
    stack_starts_its_window: true,
    has_generic_allocas: false,
    has_unsigned_stack_offsets: true,
    has_hidden_volatile_forms: true,
    register_constraints: &[(32, "v"), (64, "v")],
    calibration: Calibration { base: 0, percent: 135, keeps_uniform_values_apart: true },
    has_scalar_loads: true,
    barriers_are_no_stores: true,
    tail_calls_cost_stack: true,
    has_hidden_arguments: true,
    ..Features::NONE
};

pub struct Amdgpu;

impl Gpu for Amdgpu {
    fn features(&self) -> &'static Features {
        &FEATURES
    }

    fn parse_subtarget(&self, cpu: &str, features: &str) -> Subtarget {
        processors::parse(cpu, features).unwrap_or_default()
    }

    fn is_kernel(&self, function: Function) -> bool {
        KERNELS.contains(&function.calling_convention())
    }

    fn is_entry_point(&self, function: Function) -> bool {
        self.is_kernel(function) || SHADERS.contains(&function.calling_convention())
    }

    fn classify(&self, name: &str) -> Option<Intrinsic> {
        Some(Intrinsic::Instruction(match name.strip_prefix("amdgcn.")? {
            "is.private" | "is.shared" => return Some(Intrinsic::Query),
            "readfirstlane" | "readlane" => return Some(Intrinsic::FromAnotherLane),
            name if name.starts_with("call.") || name.starts_with("cs.chain") => return Some(Intrinsic::UnknownCode),
            name if name.starts_with("workitem.id.") => Special::ThreadIndex,
            "s.getreg" => Special::ReadsRegister(APERTURE_REGISTER),
            "groupstaticsize" => Special::DynamicSharedStart,
            "implicitarg.ptr" => Special::HiddenArguments,
            "kernarg.segment.ptr" => Special::KernelArguments,
            "dispatch.ptr" => Special::DispatchPacket,
            "queue.ptr" => Special::Queue,
            _ => Special::Nothing,
        }))
    }

    fn read_assembly(&self, asm: &InlineAsm) -> Assembly {
        assembly::read(asm)
    }

    fn lacks(&self, access: Inst, operation: Operation, space: Space, on: Subtarget) -> Option<Unsupported> {
        use Unsupported::{Atomic, Instruction};
        let callee = access.as_call().and_then(Call::intrinsic).unwrap_or_default();
        let is_exchange = || access.is_atomic_update("xchg") || access.is(Opcode::AtomicCmpXchg);
        let is_word =
            || matches!(access.function().module().layout().size_in_bits(access.operand(1).ty()), Some(32 | 64));
        let is_odd_arithmetic =
            || access.is(Opcode::AtomicRMW) && !is_exchange() && access.ty().int_bits().is_some() && !is_word();
        let is_usub_sat = || access.is_atomic_update("usub_sat") && access.ty().int_bits() == Some(32);
        Some(match <dyn Gpu>::memory(self, space)? {
            // That space has only scalar loads. They take the first lane's address, and a short one crashes.
            Constant if space == CONSTANT_32_BIT => Instruction,
            // Its loop needs a cast to global memory, which the back end says that it lacks.
            Constant if !cfg!(moves_from_constant_memory) && callee == "llvm.memmove" => Instruction,
            // LLVM would give these an address in any space, though they make a global one of it.
            Shared | Local if matches!(callee, "llvm.amdgcn.load.to.lds" | "llvm.amdgcn.make.buffer.rsrc") => {
                Instruction
            }
            // Where lanes share their stacks, the back end makes the atomic flat again, too late to expand it.
            Local if operation.atomic && !on.stack_is_per_lane && !(is_exchange() && is_word()) => Atomic,
            Shared if !on.has_shared_saturating_subtraction && is_usub_sat() => Atomic,
            // The atomic optimiser takes these spaces only, and crashes on a uniform address.
            Global | Shared if !cfg!(optimises_odd_atomics) && is_odd_arithmetic() => Atomic,
            _ => return None,
        })
    }

    /// The back end moves shared variables to the heap for a sanitiser.
    fn refuses_casts(&self, module: Module, of: Memory) -> bool {
        of == Shared && module.definitions().any(hidden::is_sanitized)
    }

    fn has_laid_out_shared_memory(&self, module: Module) -> bool {
        module.variables().any(|it| it.has_metadata("absolute_symbol") && it.name().starts_with("llvm.amdgcn."))
    }

    fn register_file(&self, function: Function) -> Option<RegisterFile> {
        let text = |name| function.attributes(Slot::Function).text(name);
        let [cpu, features] = ["target-cpu", "target-features"].map(|name| text(name).unwrap_or_default());
        let (file, lanes) = processors::register_file(&cpu, &features);
        let threads = numbers(text("amdgpu-flat-work-group-size")).pop().unwrap_or(1024);
        let waves = numbers(text("amdgpu-waves-per-eu")).first().copied().unwrap_or(1);
        Some(file.holding(waves.max(threads.div_ceil(4 * lanes))))
    }

    fn is_in(&self, builder: &Builder, address: Value, memory: Memory) -> Option<Value> {
        match memory {
            Local => builder.intrinsic("llvm.amdgcn.is.private", &[], &[address]),
            Shared => builder.intrinsic("llvm.amdgcn.is.shared", &[], &[address]),
            _ => None,
        }
    }

    fn ask_for_warps(&self, helper: Function, warps: u64) -> bool {
        let attributes = helper.attributes(Slot::Function);
        // Half of the limit would go to the registers of matrix instructions, where those share one file.
        let needs_one_kind = attributes.has("amdgpu-no-agpr")
            || attributes.text("amdgpu-agpr-alloc").as_deref() == Some("0")
            || !processors::has_one_register_file(&attributes.text("target-cpu").unwrap_or_default());
        let most = numbers(attributes.text("amdgpu-waves-per-eu")).get(1).copied();
        let can_ask = needs_one_kind && most.is_none_or(|most| most >= warps);
        let text = most.map_or(warps.to_string(), |most| format!("{warps},{most}"));
        can_ask.then(|| attributes.set_text("amdgpu-waves-per-eu", &text)).is_some()
    }

    /// The zero is in a vector register, which a vector load from a uniform address needs anyway.
    fn divergent_zero(&self, builder: &Builder, module: Module) -> Option<Value> {
        let asm = InlineAsm { text: String::new(), constraints: "=v,0".into(), has_side_effects: false };
        let zero = builder.inline_asm(Some(module.int_type(32)), asm, &[module.int_type(32).zero()]);
        zero.attributes(Slot::Function).set_number("memory", 0);
        ["nounwind", "willreturn"].into_iter().for_each(|name| zero.attributes(Slot::Function).add(name));
        Some(zero.value())
    }
}
