//! Whether a function may be copied.

use crate::ir::{Block, Function, Inst, Opcode};
use crate::target::Gpu;
use crate::target::assembly::Assembly;

/// Whether a call of the function may go to a copy of it. This walks the body.
pub fn can_copy(function: Function) -> bool {
    let gpu = Gpu::of(function.module());
    let has_no_address = |block: Block| block.value().uses().iter().all(|at| at.inst().is_some());
    let can_be_doubled = |inst: Inst| match inst.as_call() {
        _ if matches!(inst.opcode(), Opcode::IndirectBr | Opcode::CallBr) => false,
        // Only a GPU's assembly is understood.
        Some(call) => match call.inline_asm() {
            _ if call.cannot_be_duplicated() => false,
            Some(asm) => {
                gpu.map(|gpu| Assembly::read(&asm, gpu)).is_some_and(|it| !it.defines_a_name && !it.names_a_parameter)
            }
            None => true,
        },
        None => true,
    };
    function.is_final() && function.blocks().all(has_no_address) && function.instructions().all(can_be_doubled)
}
