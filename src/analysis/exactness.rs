//! Whether a pointer that is recomputed in a narrow space still stands for its generic value.
//!
//! An access needs no such proof: its address is valid, and valid addresses convert both ways. A comparison or a cast
//! back does, as it may see null or a pointer that has left its object. In 32 bits, `tile - 4` is `0xfffffffc`; cast
//! back and advanced by 4, it carries into the next window.

use super::address::addresses;
use super::derivation::Derivation;
use super::index::{gep_offsets, index_values};
use super::linear::Linear;
use super::offsets::WINDOW_ALIGNMENT_BITS;
use crate::gpu::Target;
use crate::ir::{Linkage, Opcode, Space, Use, Value};
use crate::{Map, OrderedMap, OrderedSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Exactness {
    /// Good for accesses only.
    Loose,
    /// Equality holds too.
    Comparable,
    /// Besides, casting back gives the generic pointer. It may be null, which sorts differently.
    Exact,
    /// Exact, and inside the window, so unsigned order holds too.
    Ordered,
}

/// What the rewriter has done so far.
pub trait Rewriting {
    /// Whether the generic value is cast at this use, and not recomputed.
    fn is_cut(&self, at: Use) -> bool;
    /// The narrow pointer that has taken over some uses of a generic one.
    fn stand_in(&self, pointer: Value, space: Space) -> Option<Value>;
}

/// The answers so far, for one function.
#[derive(Default)]
pub struct ExactnessCache(Map<(Value, Space), Exactness>);

impl ExactnessCache {
    /// For a generic `pointer` that is known to be in `space`, or null: the least exactness of any step that it is
    /// computed from.
    pub fn of(&mut self, pointer: Value, space: Space, target: &Target, rewriting: &impl Rewriting) -> Exactness {
        if pointer.space().is_some_and(|flat| target.keeps_bits(flat, space)) {
            return Exactness::Ordered;
        }
        // Each new value, with the indices of the new values that are computed from it.
        let mut web: OrderedMap<Value, Vec<usize>> = OrderedMap::default();
        let mut levels = Vec::new();
        web.insert(pointer, Vec::new());
        while let Some((&value, _)) = web.get_index(levels.len()) {
            let (level, sources) = match self.0.get(&(value, space)) {
                Some(&known) => (known, Vec::new()),
                None => step(value, space, target, rewriting),
            };
            sources.into_iter().for_each(|source| web.entry(source).or_default().push(levels.len()));
            levels.push(level);
        }
        let mut work: Vec<usize> = (0..levels.len()).collect();
        while let Some(source) = work.pop() {
            for &user in &web[source] {
                if levels[source] < levels[user] {
                    levels[user] = levels[source];
                    work.push(user);
                }
            }
        }
        self.0.extend(web.keys().map(|&value| (value, space)).zip(levels.iter().copied()));
        levels[0]
    }
}

/// Whether a generic pointer of known space may be null, which belongs to no space. Long webs are taken to.
pub fn may_be_null(pointer: Value, target: &Target) -> bool {
    const BUDGET: usize = 32;
    let mut web: OrderedSet<Value> = [pointer].into_iter().collect();
    for next in 0..BUDGET {
        let Some(&value) = web.get_index(next) else { return false };
        if is_within_object(value, target) || value.is_undefined() {
            continue;
        }
        match Derivation::of(value, target) {
            // Where casts keep null, a narrow pointer may be that space's null. PTX's casts always land in the window.
            _ if value.space() != target.flat && !target.features.casts_keep_null => {}
            Derivation::Root => return true,
            Derivation::Cast(source) => _ = web.insert(source),
            derivation => web.extend(derivation.operands().take(BUDGET).map(|index| value.operand(index))),
        }
    }
    true
}

/// The exactness of one step, and the pointers that it also depends on.
fn step(value: Value, space: Space, target: &Target, rewriting: &impl Rewriting) -> (Exactness, Vec<Value>) {
    use Exactness::*;
    if value.is_undefined() || is_within_object(value, target) {
        return (Ordered, Vec::new());
    }
    if value.space() != target.flat {
        return (if value.space() == Some(space) { Exact } else { Loose }, Vec::new());
    }
    let is_cast = |base: Value| base.is(Opcode::AddrSpaceCast) && base.operand(0).space() == Some(space);
    let derivation = Derivation::of(value, target);
    let own = match derivation {
        Derivation::Cast(source) => return (Ordered, vec![source]),
        Derivation::Root if value.is_zero() && target.features.casts_keep_null => Exact,
        Derivation::Root | Derivation::Mask => Loose,
        Derivation::Choice(_) => Ordered,
        // Despite `inbounds`, programs walk down to the place before an array, which may be below zero.
        Derivation::Offset if value.is_inbounds() && target.gpu.exists() && may_step_back(value, target) => {
            if target.features.stack_starts_its_window { Comparable } else { Exact }
        }
        Derivation::Offset if value.is_inbounds() => Ordered,
        Derivation::Offset if is_small_step(value, target) && follows_access(value, space, target, rewriting) => {
            return (Ordered, Vec::new());
        }
        // Where casts only add a base, one small step may as well be taken before the cast.
        Derivation::Offset
            if target.gpu.exists()
                && !target.features.casts_keep_null
                && is_small_step(value, target)
                && is_cast(value.operand(0)) =>
        {
            Exact
        }
        // With no GPU's windows to leave, sums in two spaces of one width wrap alike.
        Derivation::Offset if !target.gpu.exists() && same_width(value, space, target) => Exact,
        Derivation::Offset => Loose,
    };
    if own == Loose || derivation.operands().any(|index| rewriting.is_cut(Use { user: value, index })) {
        return (Loose, Vec::new());
    }
    (own, derivation.operands().map(|index| value.operand(index)).collect())
}

fn same_width(pointer: Value, space: Space, target: &Target) -> bool {
    pointer.space().is_some_and(|flat| target.layout.index_bits(flat) == target.layout.index_bits(space))
}

/// Whether `pointer` is a constant offset into, or just past, a variable or an alloca.
fn is_within_object(pointer: Value, target: &Target) -> bool {
    let Linear { base: pointer, offset, .. } = Linear::constant(pointer, target.layout);
    let size = match (pointer.as_variable(), pointer.as_inst()) {
        (Some(variable), _) if variable.linkage() != Linkage::ExternalWeak => {
            target.layout.alloc_size(variable.value_type())
        }
        (_, Some(alloca)) if alloca.is(Opcode::Alloca) => target.layout.alloca_size(alloca),
        _ => None,
    };
    u64::try_from(offset).ok().zip(size).is_some_and(|(offset, size)| offset <= size)
}

fn may_step_back(gep: Value, target: &Target) -> bool {
    let step = gep_offsets(gep, target.layout, 1, |index| index_values(index, target.analyses));
    step.hull().is_none_or(|step| step.first < 0)
}

fn is_small_step(gep: Value, target: &Target) -> bool {
    target.layout.gep_constant(gep).is_some_and(|step| (0..1 << WINDOW_ALIGNMENT_BITS).contains(&step))
}

/// Whether the base of a GEP has been accessed when it runs, and so is a valid address.
fn follows_access(gep: Value, space: Space, target: &Target, rewriting: &impl Rewriting) -> bool {
    let (Some(inst), base) = (gep.as_inst(), gep.operand(0)) else { return false };
    let accesses_first = |at: Use| {
        at.inst().is_some_and(|access| {
            access.as_call().is_none()
                && addresses(access).iter().any(|address| address.index == at.index)
                && target.analyses.dominates(access, inst)
        })
    };
    let forms = [Some(base), rewriting.stand_in(base, space)].into_iter().flatten();
    forms.filter(|form| !form.is_constant()).flat_map(|form| form.first_uses(8)).any(accesses_first)
}
