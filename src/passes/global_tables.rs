//! `spacefold-global-tables`: moves a constant table to global memory if its address can get out, if each lane
//! reads its own entry, or if it does not fit.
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

use std::cmp::Reverse;

use crate::analysis::{Access, AccessAnalysis, Accesses, Effort, assembly_reach, differs_by_lane};
use crate::cost::{Bid, Model, Rewrite, Stance};
use crate::gpu::{self, GpuRef, Memory};
use crate::host::{Change, Context};
use crate::ir::{Function, Inst, Linkage, Opcode, Space, Value, Variable};
use crate::reach;

/// The bytes of constant memory that a module may use.
const CAPACITY: u64 = 1 << 16;
/// The lanes take at most four turns at a table of this size.
const SMALL: u64 = 16;

#[derive(Clone, Copy)]
enum Reason {
    GetsOut,
    ByLane,
    NoRoom,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::GetsOut => "its address gets out",
            Self::ByLane => "each lane reads its own entry",
            Self::NoRoom => "constant memory has no room for it",
        }
    }
}

/// The tables to move. The largest make room first.
fn plan(context: &Context, gpu: GpuRef) -> Vec<(Variable, Reason)> {
    let size = |it: &Variable| context.module.layout().alloc_size(it.value_type()).unwrap_or(0);
    let mut tables = Vec::from_iter(context.module.variables().filter(|it| it.space() == gpu.space(Memory::Constant)));
    tables.iter().for_each(|table| table.remove_dead_constant_users());
    tables.retain(|table| table.is_used() || !table.is_local());
    let mut held = tables.iter().map(size).fold(0, u64::saturating_add);
    tables.retain(|&table| table.is_immutable() && can_move(context, table));
    tables.sort_by_key(|table| Reverse(size(table)));
    let (mut analysis, mut model) = (AccessAnalysis::new(context, Effort::Quick), Model::new(context));
    let reason = |table: Variable| {
        let accesses = analysis.of(table.value());
        let reason = match accesses.escape {
            Some(_) => Reason::GetsOut,
            None if held > CAPACITY => Reason::NoRoom,
            None if size(&table) > SMALL && pays_by_lane(context, &accesses, &mut model) => Reason::ByLane,
            None => return None,
        };
        held = held.saturating_sub(size(&table));
        Some((table, reason))
    };
    tables.into_iter().filter_map(reason).collect()
}

/// Whether some lanes take turns at the table, and all its readers can afford an address of 64 bits.
fn pays_by_lane(context: &Context, accesses: &Accesses, model: &mut Model) -> bool {
    let bid = Bid { rewrite: Rewrite::Loads, extra: 1, sheds_stack: false };
    let mut can_afford = |read: &Access| {
        let function = read.inst.function();
        let price = model.afford(function, bid);
        price
            .inspect_err(|it| {
                context.missed("Registers", read.inst, || format!("table stays in constant memory: {it}"))
            })
            .is_ok()
            && Stance::of(function, Rewrite::Loads) != Stance::Hold
    };
    accesses.reads().any(differs_by_lane) && accesses.reads().all(&mut can_afford)
}

pub fn run(context: &Context) {
    let Some(gpu) = Some(gpu::of(context.module)).filter(|gpu| !gpu.features().constant_is_global) else { return };
    let moving = plan(context, gpu);
    if moving.is_empty() || claims_constant_memory(context, gpu) {
        return;
    }
    for (table, reason) in moving.into_iter().filter(|&(table, _)| context.permits("MovedTable", table)) {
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
                format!("{} moves to global memory, as {}", moved.name(), reason.words())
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
