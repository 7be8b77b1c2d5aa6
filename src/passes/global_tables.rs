//! `spacefold-global-tables`: moves a constant table to global memory if its address can get out.
//!
//! ```text
//! @weights = internal addrspace(4) constant [4 x float] ...    =>    @weights = internal addrspace(1) constant ...
//! store ptr addrspacecast (ptr addrspace(4) @weights to ptr), ptr %job
//! ```
//!
//! Clang puts a `const __device__` variable in NVPTX's constant memory, where nvcc uses global memory. A kernel of
//! another module that loads its address takes that for global, by the launch contract.
//!
//! # Why it is sound
//!
//! The table is never written, all its uses take a generic address, and none is cast back, so none can tell which
//! memory holds it. No other module can name it: one that left its own copy in constant memory would see another
//! address.

use crate::analysis::{AccessAnalysis, Effort, assembly_reach};
use crate::gpu::{self, GpuRef, Memory};
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Linkage, Opcode, Space, Value, Variable};
use crate::reach;

pub fn run(context: &Context) {
    let Some(gpu) = Some(gpu::of(context.module)).filter(|gpu| !gpu.features().constant_is_global) else { return };
    let mut analysis = AccessAnalysis::new(context, Effort::Quick);
    let is_table = |table: &Variable| table.space() == gpu.space(Memory::Constant) && table.is_immutable();
    let tables: Vec<Variable> = context.module.variables().filter(is_table).collect();
    tables.iter().for_each(|table| table.remove_dead_constant_users());
    let gets_out = |table: &Variable| analysis.of(table.value()).escape.is_some();
    let moving: Vec<Variable> = tables.into_iter().filter(|&table| can_move(context, table)).filter(gets_out).collect();
    if moving.is_empty() || claims_constant_memory(context, gpu) {
        return;
    }
    for table in moving.into_iter().filter(|&table| context.permits("MovedTable", table)) {
        let readers: Vec<_> = users(table).filter_map(Value::as_inst).collect();
        let moved = table.twin_in(gpu.space(Memory::Global).expect("every GPU has global memory"));
        moved.take_name(table.value());
        for cast in table.uses() {
            cast.user.replace_uses_with(moved.constant_in_space(Space::GENERIC));
        }
        table.erase();
        context.changed_module();
        readers.iter().for_each(|reader| context.changed(reader.function(), Change::Instructions));
        if let Some(&reader) = readers.first() {
            context.applied("MovedTable", reader, || {
                format!("{} moves to global memory, as its address gets out", moved.name())
            });
        }
    }
}

/// Whether a generic pointer is cast to constant memory. It may be a table's address, which has got there by any route.
fn claims_constant_memory(context: &Context, gpu: GpuRef) -> bool {
    let is_claim = |inst: Inst| inst.is(Opcode::AddrSpaceCast) && inst.space() == gpu.space(Memory::Constant);
    assembly_reach(context).casts_to_constant
        || context.module.definitions().flat_map(Function::instructions).any(is_claim)
}

fn can_move(context: &Context, table: Variable) -> bool {
    let is_generic = |user: Value| user.is(Opcode::AddrSpaceCast) && user.space() == Some(Space::GENERIC);
    let is_usable = |user: Value| match (user.as_inst(), user.as_global()) {
        (Some(inst), _) => context.may_change(inst.function()),
        // The host names what `llvm.compiler.used` lists.
        (_, Some(holder)) => holder.as_variable().is_some() && holder.linkage() != Linkage::Appending,
        _ => is_generic(user) || !user.is(Opcode::AddrSpaceCast),
    };
    table.is_local()
        && table.is_used()
        && table.uses().iter().all(|at| at.user.is_constant() && is_generic(at.user))
        && users(table).all(is_usable)
        && !assembly_reach(context).names(table.global())
}

/// The constants that hold the table's address, and the instructions and globals that use those.
fn users(table: Variable) -> impl Iterator<Item = Value> {
    reach(table.users(), |holder| holder.has_parts().then(|| holder.users()).into_iter().flatten())
}
