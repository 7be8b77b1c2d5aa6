//! Tests the space of a pointer that comes out of a union on the stack, and accesses a record through it in that space.
//!
//! ```text
//! %p = load ptr, ptr %closure           %0 = is.private(ptr %p)
//! %a = load float, ptr %p         =>    br i1 %0, label %space.this, label %space.other
//! %b = load float, ptr (%p + 4)
//! ```
//!
//! The points-to analysis cannot read a tag. The union's numbers may be the halves of any address, so a pointer that is
//! always to the stack seems to be anywhere. AMDGPU sends a generic access to the units of both shared and other memory,
//! and then has to wait for all that those have in flight.
//!
//! # Why it is sound
//!
//! A generic address that is accessed is in the stack's window, in that of shared memory, or global, and each gets a
//! version. Loads move up, and stores down, only past instructions that cannot see that and always go on to the next.

use crate::analysis::Linear;
use crate::analysis::points_to::SpaceSet;
use crate::cost::{Rewrite, Stance};
use crate::gpu::{Memory, Target, WIDEST, can_claim};
use crate::host::{Change, Context};
use crate::ir::{Block, Builder, Function, Inst, Opcode, Use, Value, erase_dead};
use crate::rewrite::{Facts, Purpose, hidden};
use crate::{OrderedMap, Set};

/// The most records of one function that get a test, and the most accesses of each.
const MOST_TESTS: usize = 64;
const MOST_ACCESSES: usize = 16;

/// Loads, or else stores, through one pointer, with their offsets.
struct Record {
    pointer: Value,
    accesses: Vec<(Use, i64)>,
}

pub fn run(context: &Context, function: Function, pointers: &[(Value, SpaceSet)], facts: &Facts) {
    let target = Target::of(context, function);
    let is_mixed = |&&(pointer, spaces): &&(Value, SpaceSet)| {
        let space = |address: Value| facts.get(&address).copied().or(address.space());
        let is_from_the_stack = || space(pointer.operand(0)) == target.gpu.space(Memory::Local);
        (spaces.contains(SpaceSet::LOCAL | SpaceSet::GLOBAL) || spaces.contains(SpaceSet::ANY_SPACE))
            && pointer.is(Opcode::Load)
            && is_from_the_stack()
    };
    let can_test = target.subtarget.has_aperture_registers && target.subtarget.stack_is_per_lane;
    let mixed: Set<Value> = pointers.iter().take_while(|_| can_test).filter(is_mixed).map(|it| it.0).collect();
    if mixed.is_empty() || !can_claim(context, Memory::Shared) || Stance::of(function, Rewrite::Spaces) == Stance::Hold
    {
        return;
    }
    let records = function.reachable().0.into_iter().flat_map(|block| records(block, &mixed, &target));
    let mut records = Vec::from_iter(records.filter(|it| is_worth_a_test(it, &target)).take(MOST_TESTS));
    records.retain(|record| context.permits("TestedSpace", record.accesses[0].0.user));
    for record in &records {
        let message = || "the accesses of this record get a version for each space, and a test".into();
        context.applied("TestedSpace", record.accesses[0].0.user, message);
        apply(record, &target);
    }
    if !records.is_empty() {
        function.allow_hidden_effects();
        context.changed(function, Change::ControlFlow);
    }
}

/// The accesses of a block that can be made together.
fn records(block: Block, mixed: &Set<Value>, target: &Target) -> Vec<Record> {
    let (mut done, mut open) = (Vec::new(), OrderedMap::<(Value, bool), Record>::default());
    // An alloca that came to lie after a branch would be made at run time.
    let code = Vec::from_iter(block.instructions());
    let code = code.rsplit(|it| it.is(Opcode::Alloca)).next().unwrap_or_default().iter().copied();
    for inst in code.filter(|it| it.as_call().is_some() || it.may_read_memory() || it.may_write_memory()) {
        let is_store = inst.is(Opcode::Store);
        let address = ((is_store || inst.is(Opcode::Load)) && inst.is_simple()).then(|| inst.slot(is_store.into()));
        let place = address.map(|at| (at, Linear::constant_through(at.get(), target.layout, |_| false)));
        // A loaded pointer has facts of its own, which its replacement would lack.
        let place = place.filter(|it| mixed.contains(&it.1.base) && inst.space().is_none());
        let (own, only_reads) = (place.as_ref().map(|it| (it.1.base, is_store)), address.is_some() && !is_store);
        let goes_on = |&(pointer, stores): &(Value, bool), record: &Record| match own == Some((pointer, stores)) {
            true => record.accesses.len() < MOST_ACCESSES,
            false => only_reads && !stores,
        };
        done.extend(open.extract_if(.., |key, record| !goes_on(key, record)).map(|it| it.1));
        if let Some((at, Linear { base: pointer, offset, .. })) = place.filter(|_| open.len() < MOST_ACCESSES) {
            let record = open.entry((pointer, is_store)).or_insert_with(|| Record { pointer, accesses: Vec::new() });
            record.accesses.push((at, offset));
        }
    }
    done.extend(open.into_values());
    done
}

/// They must be neighbours, which the back end brings together anyway, and more than one instruction can access.
fn is_worth_a_test(record: &Record, target: &Target) -> bool {
    let size = |at: Use| target.layout.store_size(if at.index == 0 { at.user.ty() } else { at.user.operand(0).ty() });
    let mut places = Vec::from_iter(record.accesses.iter().map(|&(at, offset)| (offset, size(at))));
    places.sort_unstable();
    let next = |end: i64, &(offset, size): &(i64, Option<u64>)| {
        end.checked_add_unsigned(size.filter(|&it| it > 0 && offset == end)?)
    };
    places.iter().try_fold(places[0].0, next).is_some_and(|end| end - places[0].0 > WIDEST as i64)
}

fn apply(record: &Record, target: &Target) {
    let accesses = Vec::from_iter(record.accesses.iter().filter_map(|it| it.0.inst()));
    let place = if accesses[0].is(Opcode::Load) { accesses[0] } else { accesses[accesses.len() - 1] };
    let (builder, head) = (Builder::before(place), place.block());
    let start = record.accesses.iter().map(|it| it.1).min().expect("an access");
    // LLVM must not learn the space later, as it would then cast from that to the others.
    let address = hidden(&builder, builder.offset_by(record.pointer, start, false), Purpose::Pin);
    let (old, end) = (Vec::from_iter(record.accesses.iter().map(|it| it.0.get())), place.split_block("space.end"));
    builder.move_to(head);
    let versions = [Memory::Local, Memory::Shared, Memory::Global].map(|memory| {
        let other = target.gpu.is_in(&builder, address, memory).map(|is_there| {
            let [this, other] = ["space.this", "space.other"].map(|name| builder.block(name, end));
            builder.branch(is_there, this, other);
            builder.move_to(this);
            other
        });
        let base = builder.cast_to_space(address, target.gpu.space(memory).expect("a GPU's memory"));
        let addresses = Vec::from_iter(record.accesses.iter().map(|it| builder.offset_by(base, it.1 - start, false)));
        let jump = builder.jump(end);
        other.inspect(|&other| builder.move_to(other));
        (addresses, jump)
    });
    for (number, (&access, &(at, _))) in accesses.iter().zip(&record.accesses).enumerate() {
        let copy = |(addresses, jump): &(Vec<Value>, Inst)| {
            let copy = access.duplicate_before(*jump, access.ty());
            copy.set_operand(at.index, addresses[number]);
            (copy.value(), jump.block())
        };
        let copies = Vec::from_iter(versions[1..].iter().map(copy));
        // The original stays, as the guard against scalar loads knows a write by it.
        access.insert_before(versions[0].1);
        access.set_operand(at.index, versions[0].0[number]);
        if access.is_used() {
            let all = Builder::phi(end, &copies);
            access.replace_uses_with(all.value());
            all.add_incoming(access.value(), access.block());
        }
    }
    erase_dead(old);
}
