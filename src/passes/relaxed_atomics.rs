//! `spacefold-relaxed-atomics`: under the option of that name, gives CUDA's atomic functions the meaning that NVIDIA
//! documents.
//!
//! ```text
//! cmpxchg ptr %at, i32 %old, i32 %new seq_cst seq_cst    =>    cmpxchg ... syncscope("device") monotonic monotonic
//! ```
//!
//! # Why it is sound
//!
//! The user has said that the program needs no more than that. Only the bodies of clang's own wrappers change, before
//! they are inlined, so an atomic that asks for an order by any other means keeps it.

use crate::gpu;
use crate::host::{Change, Context};
use crate::ir::Opcode;

pub fn run(context: &Context) {
    if !context.options.relaxed_atomics {
        return;
    }
    let gpu = gpu::of(context.module);
    for wrapper in context.editable().filter(|&it| it.is_local() && gpu.wraps_a_relaxed_atomic(&it.name())) {
        for atomic in
            wrapper.instructions().filter(|it| matches!(it.opcode(), Opcode::AtomicRMW | Opcode::AtomicCmpXchg))
        {
            if context.permits("RelaxedAtomic", atomic) {
                atomic.relax("device");
                context.applied("RelaxedAtomic", atomic, || "atomic is relaxed, within the device".into());
                context.changed(wrapper, Change::Instructions);
            }
        }
    }
}
