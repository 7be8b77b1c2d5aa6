//! `spacefold-cast-tables`: builds a private table of shared addresses at run time, on the stack of each function that
//! reads it. Clang makes such a table of `float *buffers[] = {a, b}`, and neither back end can emit one.
//!
//! ```text
//! @t = private addrspace(4) constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @a to ptr)]
//! %p = load ptr, ptr addrspace(4) @t
//!   =>
//! %t = alloca [1 x ptr]
//! store ptr addrspacecast (ptr addrspace(3) @a to ptr), ptr %t
//! %p = load ptr, ptr %t
//! ```
//!
//! # Why it is sound
//!
//! No other module can name the table, and in this one its address is only read through, or compared with itself,
//! within a function. So it holds its initialiser for ever, and nobody can tell a copy from it. The reads lose
//! whatever said that their memory is never written, or is not on the stack.

use crate::analysis::{Derivation, addresses, assembly_reach, constant_members};
use crate::gpu::{self, GpuRef, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Call, Function, Inst, IntPredicate, Opcode, Use, Value, Variable, aligned_at};
use crate::rewrite::{Web, forget_the_object, note_shared_variables, recheck_apertures, set_address};
use crate::{OrderedMap, OrderedSet, Set, reach};

/// Each thread gets a copy, so a larger table would be a poor trade for a compile error.
const MAX_BYTES: u64 = 16 << 10;

/// Why a table stays.
#[derive(Clone, Copy, Debug)]
enum Decline {
    Visible,
    TooLarge,
    Escapes,
    Mixed,
    Ordered,
    OptedOut,
    Misread,
    LaidOut,
}

impl Decline {
    fn explain(self) -> &'static str {
        match self {
            Self::Visible => "other modules, the host or assembly can use it",
            Self::TooLarge => "it is larger than 16 KiB",
            Self::Escapes => "it is written, or its address is used for more than plain reads",
            Self::Mixed => "its address is merged or compared with another",
            Self::Ordered => "its address is compared for order, and may have left the table",
            Self::OptedOut => "a function that reads it must not be changed",
            Self::Misread => "an earlier pass has taken its entries for global addresses",
            Self::LaidOut => "shared memory has been laid out without it",
        }
    }
}

/// How one function reads a table.
#[derive(Default)]
struct Reader {
    /// The constants that point into the table, with their offsets.
    constants: OrderedMap<Value, i64>,
    /// The pointers computed from those.
    derived: OrderedSet<Value>,
    /// The operands of loads, copies and comparisons.
    ends: OrderedSet<Use>,
}

pub fn run(context: &Context) {
    let gpu = gpu::of(context.module);
    let mut changed = OrderedSet::default();
    // AMDGPU's link moves shared variables for all instructions, but not for initialisers.
    let is_laid_out = gpu.has_laid_out_shared_memory(context.module);
    for table in tables(context, gpu) {
        table.remove_dead_constant_users();
        match if is_laid_out { Err(Decline::LaidOut) } else { plan(context, table) } {
            Ok(readers) if context.permits("BuiltTable", table) => {
                for (function, reader) in readers {
                    rebuild(context, function, table, &reader);
                    context.changed(function, Change::Instructions);
                    changed.insert(function);
                }
                table.erase();
                context.changed_module();
            }
            Ok(_) => {}
            Err(reason) => report(context, table, reason),
        }
    }
    recheck_apertures(context, changed.iter().copied());
    note_shared_variables(context, changed);
}

/// The variables whose initialisers hold a shared address, in the module's order.
fn tables(context: &Context, gpu: GpuRef) -> Vec<Variable> {
    let is_shared = |variable: &Variable| variable.space() == gpu.space(Memory::Shared);
    let holders = |part: Value| {
        part.users().filter(move |user| user.is_constant() && (part.as_variable().is_none_or(|it| is_shared(&it))))
    };
    let holders: Set<Value> = reach(context.module.variables().filter(is_shared).map(Value::from), holders).collect();
    let is_table = |variable: &Variable| {
        holders.contains(&variable.value()) && !is_shared(variable) && !variable.name().starts_with("llvm.")
    };
    context.module.variables().filter(is_table).collect()
}

fn plan(context: &Context, table: Variable) -> Result<OrderedMap<Function, Reader>, Decline> {
    let layout = context.module.layout();
    if !table.is_local() || table.definitive_initializer().is_none() || assembly_reach(context).names(table.global()) {
        return Err(Decline::Visible);
    }
    let size = layout.alloc_size(table.value_type()).filter(|&size| size <= MAX_BYTES).ok_or(Decline::TooLarge)?;
    let mut readers: OrderedMap<Function, Reader> = OrderedMap::default();
    let mut uses = Vec::new();
    let mut constants = vec![(table.value(), 0i64)];
    while let Some((constant, offset)) = constants.pop() {
        for at in constant.uses() {
            if let Some(inst) = at.inst() {
                readers.entry(inst.function()).or_default().constants.insert(constant, offset);
                uses.push(at);
                continue;
            }
            let step = match at.user.operator() {
                Some(Opcode::AddrSpaceCast) => Some(0),
                Some(Opcode::GetElementPtr) if !at.user.ty().is_vector() => layout.gep_constant(at.user),
                _ => None,
            };
            constants.push((at.user, step.and_then(|step| offset.checked_add(step)).ok_or(Decline::Escapes)?));
        }
    }
    while let Some(at) = uses.pop() {
        let inst = at.inst().ok_or(Decline::Escapes)?;
        let reader = &mut readers[&inst.function()];
        match inst.opcode() {
            Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select => {
                if reader.derived.insert(inst.value()) {
                    uses.extend(inst.uses());
                }
            }
            opcode if opcode == Opcode::ICmp || is_plain_read(inst, at.index) => _ = reader.ends.insert(at),
            _ => return Err(Decline::Escapes),
        }
    }
    readers.iter().try_for_each(|(&function, reader)| check(context, function, reader, size))?;
    Ok(readers)
}

fn is_plain_read(inst: Inst, index: usize) -> bool {
    let reads = addresses(inst).iter().any(|address| address.index == index && !address.operation.writes);
    reads && inst.is_simple() && inst.as_call().is_none_or(Call::is_plain)
}

fn check(context: &Context, function: Function, reader: &Reader, size: u64) -> Result<(), Decline> {
    if !context.may_change(function) {
        return Err(Decline::OptedOut);
    }
    let target = Target::of(context, function);
    let in_table = |pointer: Value| reader.derived.contains(&pointer) || reader.constants.contains_key(&pointer);
    let is_pure = |&pointer: &Value| match Derivation::of(pointer, &target) {
        Derivation::Root => false,
        derivation => derivation.operands().all(|index| in_table(pointer.operand(index))),
    };
    let comparisons = || reader.ends.iter().filter_map(|at| at.inst()).filter(|user| user.is(Opcode::ICmp));
    if !reader.derived.iter().all(is_pure) || !comparisons().all(|compare| compare.operands().all(in_table)) {
        return Err(Decline::Mixed);
    }
    // The copy may lie at address zero, so that the places before it compare above it.
    let stays_inside = reader.constants.values().all(|&offset| u64::try_from(offset).is_ok_and(|it| it <= size))
        && reader.derived.iter().all(|pointer| pointer.is_inbounds() || !pointer.is(Opcode::GetElementPtr));
    if !stays_inside && comparisons().any(|it| !matches!(it.predicate(), IntPredicate::EQ | IntPredicate::NE)) {
        return Err(Decline::Ordered);
    }
    if is_misread(reader, &target) { Err(Decline::Misread) } else { Ok(()) }
}

/// Whether an entry is cast to global memory, as AMDGPU's inference does to all that comes from constant memory.
/// Building the table then would turn a compile error into a wrong program.
fn is_misread(reader: &Reader, target: &Target) -> bool {
    let passes_on = |user: &Value| user.space().is_some() && !user.is(Opcode::Load) && user.as_call().is_none();
    let entries = reader.ends.iter().map(|at| at.user).filter(|user| user.space().is_some());
    let is_claim = |it: Value| it.is(Opcode::AddrSpaceCast) && target.gpu.memory_of(it) == Some(Memory::Global);
    reach(entries, |entry| entry.users().filter(passes_on)).any(is_claim)
}

fn rebuild(context: &Context, function: Function, table: Variable, reader: &Reader) {
    let target = Target::of(context, function);
    let (layout, ty) = (target.layout, table.value_type());
    let alignment = layout.variable_alignment(table);
    let copy = Builder::at_entry(function).alloca(ty, alignment);
    copy.name_after(table.value(), "");
    let space = copy.space().expect("an alloca is a pointer");

    let first = function.entry().instructions().find(|inst| inst.opcode() != Opcode::Alloca);
    let builder = Builder::before(first.expect("a block ends in a terminator"));
    let index = context.module.int_type(layout.index_bits(space));
    let at = |offset: i64, inbounds| builder.offset(copy.value(), index.int(offset), inbounds);
    for (offset, member) in
        table.initializer().into_iter().flat_map(|whole| constant_members(whole, layout, usize::MAX))
    {
        builder.store(member, at(offset as i64, true), aligned_at(alignment, offset as i64));
    }

    let reachable: Set<Block> = function.reachable().1;
    let mut web = Web::new(&target, &reachable);
    web.substitute(table.value(), copy.value(), reader.derived.iter().copied());
    for (&constant, &offset) in &reader.constants {
        web.substitute(constant, at(offset, false), []);
    }
    for (end, inst) in reader.ends.iter().filter_map(|&end| Some((end, end.inst()?))) {
        if reachable.contains(&inst.block()) {
            let pointer = web.in_space(end, space);
            set_address(inst, end.index, pointer, &target).expect("memory intrinsics take any space");
            forget_the_table(inst);
        }
    }
    web.finish(true);
    context
        .applied("BuiltTable", function, || format!("table of shared addresses {} is built at run time", table.name()));
}

fn forget_the_table(reader: Inst) {
    forget_the_object(reader);
    // `samesign` speaks of the old addresses.
    if reader.is(Opcode::ICmp) {
        reader.drop_poison_flags();
    }
    reader.as_call().into_iter().for_each(Call::clear_tail);
}

/// A remark needs a place in a function, so it goes to some instruction that uses the table.
fn report(context: &Context, table: Variable, reason: Decline) {
    let mut user = table.value();
    while let Some(at) = user.first_uses(1).pop().filter(|at| user.is_constant() && at.user.as_global().is_none()) {
        user = at.user;
    }
    if let Some(inst) = user.as_inst() {
        context.missed("TableStays", inst, || {
            format!("table of shared addresses {} cannot be built at run time: {}", table.name(), reason.explain())
        });
    }
}
