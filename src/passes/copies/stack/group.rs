//! Removes copies. Those whose addresses meet in a select or phi go together, so that they can move to one space.

use petgraph::unionfind::UnionFind;

use super::image::{Copy, Image, Prover};
use super::table::Tables;
use crate::analysis::Accesses;
use crate::gpu::Target;
use crate::host::Context;
use crate::ir::{Argument, Block, Builder, Function, Inst, Opcode, Space, Value, aligned_at};
use crate::passes::copies::callees::{Callees, is_unseen_reader, retarget};
use crate::passes::copies::in_place::InPlace;
use crate::passes::copies::readers::{Readers, can_view, claimed_alignment};
use crate::passes::copies::reason::{Kept, Reason, kept, require};
use crate::passes::copies::source::SourceKind;
use crate::rewrite::keep_vector_load;
use crate::{Map, OrderedMap, Set};

/// Sorts copies into those that share a pointer.
pub fn connected(copies: Vec<Copy>) -> impl Iterator<Item = Vec<Copy>> {
    let mut sets = UnionFind::new(copies.len());
    let mut owners: Map<Value, usize> = Map::default();
    for (index, copy) in copies.iter().enumerate() {
        for (pointer, _) in &copy.accesses.pointers {
            sets.union(index, *owners.entry(*pointer).or_insert(index));
        }
    }
    let mut groups: OrderedMap<usize, Vec<Copy>> = OrderedMap::default();
    copies.into_iter().enumerate().for_each(|(index, copy)| groups.entry(sets.find_mut(index)).or_default().push(copy));
    groups.into_values()
}

/// What removing copies leaves to be done.
#[derive(Default)]
pub struct CleanUp {
    /// Values that may now be dead.
    pub unneeded: Vec<Value>,
    pub in_place: InPlace,
    pub tables: Tables,
}

/// Copies that can be removed, and how.
pub struct Group {
    pub copies: Vec<Copy>,
    pub readers: Readers,
    /// The alignment that all the sources will have.
    alignment: u64,
    /// Pointers at a constant offset that come before the address of their source is known.
    hoisted: Map<Inst, Vec<(Value, i64)>>,
}

impl Group {
    pub fn plan(copies: Vec<Copy>, prover: &mut Prover, callees: &mut Callees) -> Result<Self, Kept> {
        let &mut Prover { context, target, reachable, .. } = prover;
        let first = &copies[0];
        let is_shared = copies.iter().all(|copy| copy.space == first.space);
        let space = target.flat.filter(|_| !is_shared).unwrap_or(first.space);
        for copy in &copies {
            require(can_view(copy.space, space, target), copy.object, Reason::NoCast)?;
        }
        let webs: Vec<&Accesses> = copies.iter().map(|copy| copy.accesses.as_ref()).collect();
        let readers = Readers::plan(&webs, space, target, reachable)?;
        for copy in &copies {
            readers.check_widening(context, copy.space, copy.object.value(), target)?;
        }
        // Two copies of one source would come to have one address.
        if let (Some(&comparison), 2..) = (readers.comparisons.first(), copies.len()) {
            return kept(comparison, Reason::Compared);
        }
        let mut group = Self { copies, readers, alignment: 1, hoisted: Map::default() };
        for copy in &group.copies {
            group.check_copy(copy, target)?;
            let hoisted = hoisted_pointers(copy, &group.readers, target)?;
            group.hoisted.insert(copy.object, hoisted);
        }
        group.alignment = group.check_alignment(prover, callees)?;
        Ok(group)
    }

    fn check_copy(&self, copy: &Copy, target: &Target) -> Result<(), Kept> {
        let readers = &self.readers;
        let handed_on = readers.call_operands().chain(readers.casts.iter().copied()).next().map(|at| at.user);
        let blamed = handed_on.unwrap_or(copy.object.value());
        // An address then tells which field is read only if it can be in no other object.
        require(
            copy.fields.is_empty() || (self.copies.len() == 1 && readers.mixed_reads.is_empty()),
            blamed,
            Reason::Written,
        )?;
        // Others may count on the object's size. Outside its source, a pointer may wrap in a cast or a comparison.
        let is_only_read = handed_on.is_none() && readers.comparisons.is_empty() && copy.space == readers.space;
        require(copy.is_whole || is_only_read, blamed, Reason::SourceTooSmall)?;
        if let Some(last) = copy.shown_by {
            let follows = |user: Value| user.as_inst().is_some_and(|user| target.analyses.dominates(last, user));
            let ours: Set<Value> = copy.accesses.pointers.iter().map(|(pointer, _)| *pointer).collect();
            if let Some(early) = readers.address_uses().find(|at| ours.contains(&at.get()) && !follows(at.user)) {
                return kept(early.user, Reason::SourceNotAvailable);
            }
        }
        let Some(source) = copy.source() else { return Ok(()) };
        if target.features.parameter_in_place.is_some()
            && matches!(source.kind, SourceKind::Parameter | SourceKind::Aggregate)
        {
            let can = !self.needs_address(copy) || target.subtarget.can_take_parameter_address;
            return require(can, blamed, Reason::NoParameterAddress);
        }
        if source.kind == SourceKind::CallerOwned && !target.is_in_kernel() {
            // After inlining, the types that a callee reads would be held against those that the caller wrote.
            require(readers.calls.is_empty(), blamed, Reason::FixedCallee)?;
            let is_generic = target.gpu.exists() && Some(readers.space) == target.flat && !source.is_on_stack(target);
            let loads_to_copy = copy.size / copy.alignment.clamp(4, 16);
            require(!is_generic || readers.reads.len() as u64 <= loads_to_copy, copy.object, Reason::SourceIsGeneric)?;
        }
        Ok(())
    }

    /// Whether the source's address will be used in more ways than by offsets and reads.
    fn needs_address(&self, copy: &Copy) -> bool {
        self.readers.needs_address()
            || copy.fields.compares_addresses()
            || copy.source().is_some_and(|source| source.is_choice)
    }

    /// Checks the callees, and that no read loses the alignment that its scalars need. Returns the sources' alignment.
    fn check_alignment(&self, prover: &mut Prover, callees: &mut Callees) -> Result<u64, Kept> {
        let readers = &self.readers;
        let had = self.copies.iter().map(|copy| copy.object.alignment()).max().unwrap_or(1);
        let best = |copy: &Copy| raised_alignment(copy).unwrap_or(copy.alignment);
        let is_lower = |copy: &&Copy| best(copy) < copy.object.alignment();
        let alignment = self.copies.iter().filter(is_lower).map(best).min().unwrap_or(had);
        let suffices = |claimed: u64| claimed.min(had) <= alignment;
        for &at in readers.reads.iter().chain(&readers.mixed_reads).filter(|at| at.user.is(Opcode::Load)) {
            let natural = prover.target.layout.abi_alignment(at.user.ty().scalar());
            require(suffices(claimed_alignment(at).min(natural).unwrap_or(1)), at.user, Reason::Misaligned)?;
        }
        let kept_uses = readers.casts.iter().map(|&at| (at, is_unseen_reader(at)));
        for (at, is_unseen) in kept_uses.chain(readers.call_operands().map(|at| (at, false))) {
            let claimed = if is_unseen { had } else { claimed_alignment(at).unwrap_or(1) };
            require(suffices(claimed), at.user, Reason::Misaligned)?;
        }
        for at in readers.call_operands() {
            let needs = callees.check(at, readers.space, prover.analysis)?;
            let needed = if needs.reaches_unseen_code { had } else { needs.alignment };
            require(suffices(needed), at.user, Reason::Misaligned)?;
        }
        Ok(alignment)
    }

    /// The kernel parameters that must be given an address first.
    pub fn aggregates(&self) -> impl Iterator<Item = Argument> {
        let sources = self.copies.iter().filter_map(Copy::source);
        sources.filter(|source| source.kind == SourceKind::Aggregate).filter_map(|source| source.base.as_argument())
    }

    /// Whether another group's removal has replaced a load that this plan names.
    pub fn is_stale(&self) -> bool {
        let bases = self.copies.iter().filter_map(|copy| copy.source()?.base.as_inst());
        bases.into_iter().any(Inst::is_erased)
    }

    /// Removes the copies. `variants` are the [specialised](Callees::specialise) callees. No value that is `feeding`
    /// [a read at risk](crate::analysis::scalar_risk) becomes uniform.
    pub fn remove(
        self,
        variants: Vec<Option<Function>>,
        context: &Context,
        target: &Target,
        reachable: &Set<Block>,
        feeding: &Set<Value>,
        clean_up: &mut CleanUp,
    ) {
        let (readers, spaces) = (&self.readers, self.readers.spaces());
        let (mut stand_ins, mut starts) = (Vec::new(), Vec::new());
        for copy in &self.copies {
            let (builder, start) = start_of(copy, readers.space, context, target, &mut clean_up.tables);
            // The cast comes first, as an offset may lead out of the source.
            for start in spaces.iter().map(|&space| builder.cast_to_space(start, space)) {
                let pointers = [(copy.object.value(), 0)].into_iter().chain(self.hoisted[&copy.object].iter().copied());
                stand_ins.extend(pointers.map(|(old, offset)| (old, builder.offset_by(start, offset, false))));
            }
            starts.push(start);
            let parameters = copy.source().map(|source| &source.parameters).filter(|all| !all.is_empty());
            for &parameter in parameters.filter(|_| self.needs_address(copy)).into_iter().flatten() {
                clean_up.in_place.add(parameter, copy.accesses.observed || copy.fields.compares_addresses());
            }
        }
        if self.copies.iter().any(|copy| !copy.is_whole) {
            readers.own.iter().filter_map(|pointer| pointer.as_inst()).for_each(Inst::drop_poison_flags);
        }
        readers.redirect(context, &stand_ins, self.alignment, target, reachable);
        readers
            .reads
            .iter()
            .filter(|at| feeding.contains(&at.user))
            .for_each(|&at| keep_vector_load(context, at, target));
        retarget(&readers.calls, variants, target);

        let unneeded = &mut clean_up.unneeded;
        unneeded.extend(stand_ins.iter().map(|&(_, new)| new));
        for (copy, start) in self.copies.iter().zip(starts) {
            let fills = Vec::from_iter(copy.writes.iter().filter_map(|write| Some((write.fill.inst, write.range()?))));
            copy.fields.apply(
                copy.object.value(),
                copy.object,
                &fills,
                (start, self.alignment.min(copy.object.alignment())),
            );
            for inst in copy.writes.iter().map(|write| write.fill.inst).chain(copy.accesses.markers.iter().copied()) {
                unneeded.extend(inst.operands());
                inst.erase();
            }
            // Debug information follows the variable to its source.
            if start.ty() == copy.object.ty() && start.as_inst().is_none() && copy.fields.is_empty() {
                copy.object.replace_uses_with(start);
            }
        }
        for pointer in readers.own.iter().rev().filter_map(|pointer| pointer.as_inst()).filter(|inst| !inst.is_erased())
        {
            unneeded.extend(pointer.operands());
            pointer.erase();
        }
    }
}

/// The object's alignment, if its source is a variable that has less and can be given that much.
fn raised_alignment(copy: &Copy) -> Option<u64> {
    let Image::Of { source, start } = &copy.image else { return None };
    let wanted = copy.object.alignment();
    let can = source.base.as_variable()?.can_raise_alignment() && aligned_at(wanted, *start) == wanted;
    (can && copy.alignment < wanted).then_some(wanted)
}

/// The address of the first byte of a copy's image, in `space`, and the place just after it.
fn start_of(copy: &Copy, space: Space, context: &Context, target: &Target, tables: &mut Tables) -> (Builder, Value) {
    let (base, start) = match &copy.image {
        Image::Of { source, start } => (source.base, *start),
        Image::Table(contents) => (tables.get(*contents, copy.alignment, context.module, target).value(), 0),
    };
    if let (Some(variable), Some(alignment)) = (base.as_variable(), raised_alignment(copy)) {
        variable.set_alignment(alignment);
        context.changed_module();
    }
    let builder = Builder::after(base).unwrap_or_else(|| Builder::before(copy.object));
    let narrow = builder.offset_by(builder.cast_to_space(base, copy.space), start, false);
    let start = builder.cast_to_space(narrow, space);
    (builder, start)
}

/// If the source's address is computed in the function, checks that it is known wherever the copy's is used. Pointers
/// that come earlier must be at a constant offset, and are returned with it.
fn hoisted_pointers(copy: &Copy, readers: &Readers, target: &Target) -> Result<Vec<(Value, i64)>, Kept> {
    let Some(base) = copy.source().and_then(|source| source.base.as_inst()) else { return Ok(Vec::new()) };
    let follows = |value: Value| value.as_inst().is_some_and(|inst| target.analyses.dominates(base, inst));
    require(base.block().first_insertion_point().is_some(), base, Reason::SourceNotAvailable)?;
    let mut hoisted = Vec::new();
    for (position, (pointer, offsets)) in copy.accesses.pointers.iter().enumerate() {
        if position > 0 && follows(*pointer) {
            continue;
        }
        let is_merge = pointer.is(Opcode::Select) || pointer.is(Opcode::Phi);
        let offset = offsets.single().filter(|_| !is_merge && readers.own.contains(pointer));
        let Some(offset) = offset else { return kept(*pointer, Reason::SourceNotAvailable) };
        hoisted.extend((position > 0).then_some((*pointer, offset)));
    }
    let compared = readers.comparisons.iter().map(|comparison| comparison.slot(0));
    let uses = readers.reads.iter().chain(&readers.casts).copied().chain(compared).chain(readers.call_operands());
    let is_ours: Set<Value> = copy.accesses.pointers.iter().map(|(pointer, _)| *pointer).collect();
    match uses.filter(|at| is_ours.contains(&at.get())).find(|at| !follows(at.user)) {
        Some(early) => kept(early.user, Reason::SourceNotAvailable),
        None => Ok(hoisted),
    }
}
