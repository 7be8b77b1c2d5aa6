//! Whether a function may be copied.

use crate::gpu;
use crate::ir::{Block, Function, Inst, Opcode, Slot};

/// Whether a call of the function may go to a copy of it. This walks the body.
pub fn can_copy(function: Function) -> bool {
    let gpu = gpu::of(function.module());
    let has_no_address = |block: Block| block.value().uses().iter().all(|at| at.inst().is_some());
    let can_be_doubled = |inst: Inst| match inst.as_call() {
        _ if matches!(inst.opcode(), Opcode::IndirectBr | Opcode::CallBr) => false,
        Some(call) if call.has(Slot::Function, "noduplicate") => false,
        Some(call) => call
            .inline_asm()
            .map(|asm| gpu.read_assembly(&asm))
            .is_none_or(|it| !it.defines_a_name && !it.names_a_parameter),
        None => true,
    };
    function.is_final() && function.blocks().all(has_no_address) && function.instructions().all(can_be_doubled)
}
