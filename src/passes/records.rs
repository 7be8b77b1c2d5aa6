//! `spacefold-records`: fetches an aligned record by one wide load, where LLVM has sunk its fields into the branches
//! that use them. `spacefold-label-records` first labels the copies that such loads come from.
//!
//! ```text
//! %kind = load i32, ptr %p, align 16    =>    %0 = load <4 x i32>, ptr %p, align 16
//! br i1 %is_leaf, label %leaf, ...            %kind = extractelement <4 x i32> %0, i32 0
//! leaf: %count = load i32, ptr %p.12          leaf: %count = extractelement <4 x i32> %0, i32 3
//! ```
//!
//! # Why it is sound
//!
//! The first load dominates the others, and nothing writes or synchronises between. It comes from the copy of a whole aligned
//! record, so the program itself had read all these bytes here. Where that record starts must be known on every path, and
//! LLVM merges the loads of different fields that have one address. So `spacefold-label-fields` notes each load's place in
//! its record while those of one copy still lie together.

use crate::analysis::{
    Exposure, Field, Linear, RECORD_ALIGNMENTS, claimed_alignment, is_of_a_record, parameter_label, record_label,
    synchronises, visible_alignment,
};
use crate::cost::{Bid, Model, Rewrite, Stance, words_of};
use crate::gpu::{self, Intrinsic, MemIntrinsic, Memory, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Function, Inst, Opcode, aligned_at};
use crate::rewrite::transfer::word;
use crate::{Map, OrderedMap, reach};

/// The most loads from one base that are looked at, and the most instructions between two of them.
const MOST_LOADS: usize = 64;
const MOST_BETWEEN: usize = 256;
/// The back end keeps a wide load's words in neighbouring registers, which can waste so many.
const ALIGNMENT_WASTE: u64 = 3;

pub fn label(context: &Context) {
    let is_copy = |it: &Function| {
        gpu::of(context.module).exists() && Intrinsic::declared_by(*it) == Some(Intrinsic::Memory(MemIntrinsic::Copy))
    };
    for copy in context.module.functions().filter(is_copy).flat_map(|it| it.call_sites()) {
        let Some(length) = copy.operand(2).as_size().filter(|_| !copy.operand(1).is(Opcode::Alloca)) else { continue };
        let alignment = aligned_at(claimed_alignment(copy.slot(1)), length as i64);
        let fit = RECORD_ALIGNMENTS.into_iter().find(|&it| it <= alignment && context.may_change(copy.function()));
        fit.into_iter().for_each(|it| copy.add_label(&record_label(it)));
    }
}

/// An aligned read shows the places of those that follow it in its block. A copy that SROA has yet to cut may show its own.
pub fn label_fields(context: &Context) {
    let (layout, is_on) = (context.module.layout(), gpu::of(context.module).exists());
    for block in context.editable().filter(|_| is_on).flat_map(|function| function.blocks()) {
        let mut starts = Map::default();
        for read in block.instructions().filter(|&it| is_of_a_record(it, 8)) {
            let at = match Intrinsic::of(read) {
                Some(Intrinsic::Memory(MemIntrinsic::Copy)) => read.slot(1),
                _ if read.is(Opcode::Load) => read.slot(0),
                _ => continue,
            };
            let place = Linear::constant(at.get(), layout);
            for alignment in RECORD_ALIGNMENTS {
                if claimed_alignment(at) >= alignment {
                    starts.insert((place.base, alignment), place.offset);
                    if !read.is(Opcode::Load) {
                        let label = parameter_label(at.get(), 0, alignment, &Target::of(context, block.function()));
                        label.inspect(|label| read.add_label(label));
                    }
                } else if let Some(start) = starts.get(&(place.base, alignment))
                    && let Some(size) = size(read)
                {
                    read.add_label(&Field { size, offset: place.offset.wrapping_sub(*start), alignment }.label());
                }
            }
        }
    }
}

/// Loads that become one, at the first of them. Each has its offset in the `width` bytes.
struct Merge {
    loads: Vec<(Inst, i64)>,
    width: u64,
}

pub fn run(context: &Context) {
    let mut model = Model::new(context);
    for function in context.editable().filter(|_| gpu::of(context.module).exists()) {
        let merges =
            if Stance::of(function, Rewrite::Loads) == Stance::Hold { Vec::new() } else { plan(context, function) };
        let (mut held, mut accepted) = (Map::default(), Vec::new());
        for merge in merges {
            let (first, layout) = (merge.loads[0].0, context.module.layout());
            let moved = merge.loads.iter().filter(|it| it.0.block() != first.block());
            let before: u64 = held.get(&first.block()).copied().unwrap_or(ALIGNMENT_WASTE);
            let extra = before + moved.map(|it| words_of(it.0.value(), layout)).sum::<u64>();
            match model.afford_surely(function, Bid { rewrite: Rewrite::Loads, extra, sheds_stack: false }) {
                Err(price) => context.missed("Registers", first, || format!("record is read field by field: {price}")),
                Ok(()) if context.permits("WholeRecord", first) => {
                    held.insert(first.block(), extra);
                    accepted.push(merge);
                }
                Ok(()) => {}
            }
        }
        for merge in &accepted {
            context.applied("WholeRecord", merge.loads[0].0, || format!("{} bytes are read at once", merge.width));
            merge.apply();
            context.changed(function, Change::Instructions);
        }
        let accesses =
            function.instructions().filter(|it| matches!(it.opcode(), Opcode::Load | Opcode::Store | Opcode::Call));
        accesses.for_each(Inst::remove_labels);
    }
}

fn size(load: Inst) -> Option<u64> {
    let (layout, ty) = (load.function().module().layout(), load.ty());
    let is_number = load.is(Opcode::Load) && !ty.is_aggregate() && ty.scalar().space().is_none();
    is_number.then(|| layout.size_in_bits(ty))?.filter(|bits| [8, 16, 32, 64].contains(bits)).map(|bits| bits / 8)
}

fn plan(context: &Context, function: Function) -> Vec<Merge> {
    let (layout, mut bases) = (context.module.layout(), OrderedMap::<_, Vec<(Inst, i64)>>::default());
    let code = function.reachable().0.into_iter().flat_map(|block| block.instructions());
    for load in code.filter(|&it| it.is(Opcode::Load) && is_of_a_record(it, 8) && !synchronises(it)) {
        let place = Linear::constant(load.operand(0), layout);
        bases.entry((place.base, load.operand(0).space())).or_default().push((load, place.offset));
    }
    let (mut merges, mut exposure) = (Vec::new(), None);
    for ((base, _), mut loads) in bases {
        loads.truncate(MOST_LOADS);
        let is_spread = loads.iter().any(|it| it.0.block() != loads[0].0.block());
        if !is_spread || base.is(Opcode::Alloca) {
            continue;
        }
        let target = Target::of(context, function);
        let exposure = exposure.get_or_insert_with(|| Exposure::of(target));
        let is_parameter = base.as_argument().is_some_and(|it| it.attributes().has_any(&["byval", "byref"]));
        let is_far =
            |load: Inst| matches!(target.gpu.memory_of(load.operand(0)), None | Some(Memory::Global | Memory::Shared));
        loads.retain(|it| !is_parameter && is_far(it.0) && size(it.0).is_some());
        while !loads.is_empty() {
            let merge = RECORD_ALIGNMENTS.iter().find_map(|&width| merge_at_first(&loads, width, &target, exposure));
            loads.remove(0);
            loads.retain(|it| merge.iter().flat_map(|merge| &merge.loads).all(|merged| merged.0 != it.0));
            merges.extend(merge);
        }
    }
    merges
}

/// The loads that the first can take with it, if one of those is in another block.
fn merge_at_first(loads: &[(Inst, i64)], width: u64, target: &Target, exposure: &Exposure) -> Option<Merge> {
    let (first, offset) = loads[0];
    let follows = |load: Inst| load == first || target.analyses.dominates(first, load);
    let holds_on_every_path = |load: Inst, at: i64| {
        let field = Field { size: size(first).expect("a number"), offset: offset.wrapping_sub(at), alignment: width };
        let labels = [Some(field.label()), parameter_label(first.operand(0), field.offset, width, target)];
        labels.iter().flatten().any(|label| first.has_label(label))
            || (load.block() == first.block() && is_unchanged(first, load))
    };
    let shows_the_start = |&&(load, at): &&(Inst, i64)| {
        load.alignment() >= width
            && [first, load].iter().all(|&it| is_of_a_record(it, width))
            && follows(load)
            && holds_on_every_path(load, at)
            && visible_alignment(load.slot(0), width, target) == width
    };
    let start = offset - (offset - loads.iter().find(shows_the_start)?.1).rem_euclid(width as i64);
    let fits = |&(load, at): &(Inst, i64)| {
        (0..width as i64).contains(&at)
            && size(load).is_some_and(|size| (at as u64).is_multiple_of(size))
            && load.alignment().min(width) == aligned_at(width, at)
    };
    let inside = loads.iter().map(|&(load, at)| (load, at - start)).filter(fits);
    let loads = Vec::from_iter(inside.filter(|it| follows(it.0) && is_unchanged(first, it.0)));
    let is_spread = loads.iter().any(|it| it.0.block() != first.block());
    // The back end would read a half by a narrower load.
    let needs_it_all = width == 8 || [0, 8].iter().all(|half| loads.iter().any(|it| it.1 & 8 == *half));
    let is_sound = || loads[0].0 == first && !may_become_scalar(first, target, exposure);
    (is_spread && needs_it_all && is_sound()).then_some(Merge { loads, width })
}

/// Whether the whole could be [a scalar load that is wrong](crate::analysis::scalar_risk), where the fields' own loads
/// may not be. A helper may yet be inlined anywhere.
fn may_become_scalar(first: Inst, target: &Target, exposure: &Exposure) -> bool {
    let at = first.slot(0);
    target.features.has_scalar_loads
        && target.gpu.memory_of(at.get()) != Some(Memory::Shared)
        && (!target.is_in_kernel() || (exposure.may_be_scalar(at) && exposure.may_be_uniform(at.get())))
}

/// Whether memory is as it was at `first`, which dominates `load`.
fn is_unchanged(first: Inst, load: Inst) -> bool {
    let earlier = |inst: Inst| {
        let ends = inst.previous().is_none().then(|| inst.block().predecessors().map(|block| block.terminator()));
        inst.previous().into_iter().chain(ends.into_iter().flatten()).filter(move |_| inst != first)
    };
    let between = Vec::from_iter(reach([load], earlier).take(MOST_BETWEEN));
    between.len() < MOST_BETWEEN && !between.into_iter().any(|it| it.may_write_memory() || synchronises(it))
}

impl Merge {
    fn apply(&self) {
        let (first, offset) = self.loads[0];
        let (builder, address) = (Builder::before(first), first.operand(0));
        let words = word(4, address).vector_of(self.width as u32 / 4);
        let whole = builder.load(words, builder.offset_by(address, -offset, false), self.width);
        if self.loads.iter().all(|it| it.0.has_metadata("invariant.load")) {
            whole.add_empty_metadata("invariant.load");
        }
        for &(load, offset) in &self.loads {
            let (builder, size) = (Builder::before(load), size(load).expect("a number"));
            let lanes = builder.cast(
                Opcode::BitCast,
                whole.value(),
                word(size, whole.value()).vector_of((self.width / size) as u32),
            );
            load.replace_with(builder.cast(Opcode::BitCast, builder.lane(lanes, offset as u64 / size), load.ty()));
        }
    }
}
