//! NVIDIA's GPUs.

mod assembly;
mod atomics;
mod naming;

use super::assembly::Assembly;
use super::builtins::{Intrinsic, Special};
use super::features::{Features, Memory, Subtarget};
use super::interface::Gpu;
use super::occupancy::{Calibration, RegisterFile, numbers};
use super::operations::{Operation, Unsupported};
use crate::ir::{Builder, Call, Function, InlineAsm, Inst, Module, Slot, Space, Value};
use Memory::*;

/// From `llvm/IR/CallingConv.h`.
const PTX_KERNEL: u32 = 71;
const BLOCK_COORDINATES: [&str; 3] = ["read.ptx.sreg.ctaid.", "read.ptx.sreg.ntid.", "read.ptx.sreg.nctaid."];

const FEATURES: Features = Features {
    // From `llvm/Support/NVPTXAddrSpace.h`.
    spaces: &[(1, Global), (3, Shared), (4, Constant), (5, Local), (7, Cluster), (101, Parameter)],
    // Constant memory serves one address at a time, and holds only 64 KB.
    table_memory: Global,
    parameter_in_place: Some("nvvm.grid_constant"),
    register_constraints: &[(32, "r"), (64, "l")],
    calibration: Calibration { base: 9, percent: 95, keeps_uniform_values_apart: false },
    infers_spaces_late: true,
    predicates_loads: true,
    serialises_constant_reads: true,
    drops_moves_between_spaces: true,
    copies_bytewise: true,
    has_read_only_loads: true,
    inlines_without_regard_to_stack: true,
    links_machine_code: true,
    ..Features::NONE
};

pub struct Nvptx;

fn memory(space: Option<Space>) -> Option<Memory> {
    <dyn Gpu>::memory(&Nvptx, space?)
}

/// The number in a name such as `sm_90a`.
fn number(text: &str, prefix: &str) -> Option<u32> {
    text.strip_prefix(prefix)?.trim_end_matches(['a', 'f']).parse().ok()
}

impl Gpu for Nvptx {
    fn features(&self) -> &'static Features {
        &FEATURES
    }

    fn parse_subtarget(&self, cpu: &str, features: &str) -> Subtarget {
        let (sm, ptx) = (number(cpu, "sm_"), features.split(',').filter_map(|feature| number(feature, "+ptx")).max());
        // `cvta.param` needs sm_70 and PTX 7.7. No PTX before 7.8 knows sm_89.
        let has_parameter_casts = sm >= Some(89) || (sm >= Some(70) && ptx >= Some(77));
        let can_take_parameter_address = has_parameter_casts && cfg!(leaves_parameters_in_place);
        Subtarget { stack_is_per_lane: true, can_take_parameter_address, ..Subtarget::default() }
    }

    fn is_kernel(&self, function: Function) -> bool {
        function.calling_convention() == PTX_KERNEL
            || (!cfg!(upgrades_kernel_annotations) && function.is_listed_as("nvvm.annotations", "kernel"))
    }

    fn classify(&self, name: &str) -> Option<Intrinsic> {
        let name = name.strip_prefix("nvvm.")?;
        Some(Intrinsic::Instruction(match name {
            _ if name.starts_with("prefetch") => return Some(Intrinsic::Inert),
            _ if name.starts_with("isspacep.") => return Some(Intrinsic::Query),
            _ if name.starts_with("read.ptx.sreg.tid.") || name == "read.ptx.sreg.laneid" => Special::ThreadIndex,
            _ if BLOCK_COORDINATES.iter().any(|start| name.starts_with(start)) => Special::BlockCoordinate,
            _ if atomics::operation_and_scope(name).is_some() => Special::ScopedAtomic,
            _ if !naming::memories_of_intrinsic(name).is_empty() => Special::TakesAnySpace,
            "mapa" | "mapa.shared.cluster" => Special::MapsToCluster,
            _ => Special::Nothing,
        }))
    }

    fn inert_functions(&self) -> &'static [&'static str] {
        &["vprintf", "__assertfail", "__nvvm_reflect"]
    }

    fn read_assembly(&self, asm: &InlineAsm) -> Assembly {
        assembly::read(asm)
    }

    fn lacks(&self, _: Inst, operation: Operation, space: Space, _: Subtarget) -> Option<Unsupported> {
        (memory(Some(space)) == Some(Local) && operation.atomic).then_some(Unsupported::Atomic)
    }

    /// `ptxas` refuses all constant casts in a module where a kernel takes a constant pointer, as OpenCL's do.
    fn refuses_casts(&self, module: Module, of: Memory) -> bool {
        let takes_one = |kernel: Function| kernel.arguments().any(|it| memory(it.space()) == Some(Constant));
        (of == Cluster && !cfg!(has_cluster_space))
            || (of == Constant && module.definitions().filter(|&it| self.is_kernel(it)).any(takes_one))
    }

    fn register_file(&self, function: Function) -> Option<RegisterFile> {
        let text = |name| function.attributes(Slot::Function).text(name);
        let most_warps = match number(&text("target-cpu").unwrap_or_default(), "sm_") {
            Some(75) => 8,
            Some(86..=89 | 110..) => 12,
            _ => 16,
        };
        let threads = ["nvvm.reqntid", "nvvm.maxntid"].into_iter().find_map(text);
        let threads = numbers(threads).into_iter().reduce(u64::saturating_mul);
        let [blocks, most] = ["nvvm.minctasm", "nvvm.maxnreg"].map(|name| numbers(text(name)).pop());
        // `ptxas` keeps to the widest launch by itself only in a kernel with a bound.
        let widest_launch = (self.is_kernel(function) && threads.or(most).is_none()).then_some(64);
        let limit = most.unwrap_or(255).clamp(16, 255);
        let warps = threads.unwrap_or(1).div_ceil(32).saturating_mul(blocks.unwrap_or(1));
        Some(RegisterFile { total: 512, granule: 8, most_warps, limit, widest_launch }.holding(warps.div_ceil(4)))
    }

    fn opaque_copy(&self, builder: &Builder, value: Value) -> Option<Value> {
        let &(bits, class) =
            FEATURES.register_constraints.iter().find(|row| value.ty().int_bits() == Some(row.0 as u32))?;
        Some(builder.fixed_asm(
            Some(value.ty()),
            &format!("mov.b{bits} $0, $1;"),
            &format!("={class},{class}"),
            &[value],
        ))
    }

    fn can_name_space(&self, call: Call, index: usize, memory: Memory) -> bool {
        naming::can_name(call, index, memory)
    }

    fn name_space(&self, call: Call, index: usize, pointer: Value) -> Option<Inst> {
        naming::name(call, index, pointer, memory(pointer.space())?)
    }

    /// They are `static` functions such as `__iAtomicCAS`. Those with a scope call an intrinsic, which is relaxed.
    fn wraps_a_relaxed_atomic(&self, symbol: &str) -> bool {
        let name = symbol.strip_prefix("_ZL").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let kind = name.and_then(|name| name.strip_prefix("__")?.split_once("Atomic")).map(|parts| parts.0);
        matches!(kind, Some("d" | "f" | "i" | "ill" | "ll" | "u" | "ull" | "us"))
    }

    fn rebuild_atomic(&self, atomic: Call, pointer: Value) -> Option<Inst> {
        atomics::rebuild(atomic, pointer, memory(pointer.space()).filter(|it| matches!(it, Global | Shared))?)
    }
}

#[test]
fn a_parameter_has_an_address_from_sm_70_and_ptx_77_on() {
    let cases = [("sm_61", "+ptx80"), ("sm_70", "+ptx76"), ("", "+ptx80"), ("sm_70", "+sm_70,+ptx77"), ("sm_90a", "")];
    let found = cases.map(|(cpu, features)| Nvptx.parse_subtarget(cpu, features).can_take_parameter_address);
    assert_eq!(found, [false, false, false, true, true].map(|can| can && cfg!(leaves_parameters_in_place)));
}
