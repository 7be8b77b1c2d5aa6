//! NVIDIA's GPUs.

mod assembly;
mod atomics;

use super::assembly::Assembly;
use super::builtins::{Intrinsic, Special};
use super::features::{Features, Memory, Subtarget};
use super::interface::Gpu;
use super::operations::{Operation, Unsupported};
use crate::ir::{Call, Function, InlineAsm, Inst, Module, Space, Value};
use Memory::*;

/// From `llvm/IR/CallingConv.h`.
const PTX_KERNEL: u32 = 71;

const FEATURES: Features = Features {
    // From `llvm/Support/NVPTXAddrSpace.h`.
    spaces: &[(1, Global), (3, Shared), (4, Constant), (5, Local), (7, Cluster), (101, Parameter)],
    // Constant memory serves one address at a time, and holds only 64 KB.
    table_memory: Global,
    parameter_in_place: Some("nvvm.grid_constant"),
    register_constraints: &[(32, "r"), (64, "l")],
    infers_spaces_late: true,
    serialises_constant_reads: true,
    drops_moves_between_spaces: true,
    links_machine_code: true,
    ..Features::NONE
};

pub struct Nvptx;

fn memory(space: Option<Space>) -> Option<Memory> {
    <dyn Gpu>::memory(&Nvptx, space?)
}

impl Gpu for Nvptx {
    fn features(&self) -> &'static Features {
        &FEATURES
    }

    fn parse_subtarget(&self, cpu: &str, features: &str) -> Subtarget {
        let number = |text: &str, prefix| text.strip_prefix(prefix)?.trim_end_matches(['a', 'f']).parse::<u32>().ok();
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
            _ if atomics::operation_and_scope(name).is_some() => Special::ScopedAtomic,
            "mapa" => Special::MapsToCluster,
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

    /// `ptxas` keeps to the limit by itself only in a kernel with a launch bound.
    fn registers_for_widest_launch(&self, function: Function) -> Option<u64> {
        let is_bounded = ["nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"].iter().any(|name| function.has(name));
        (self.is_kernel(function) && !is_bounded).then_some(64)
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
