//! The one pointer rewriter: it recomputes a web of pointers in another space.
//!
//! ```text
//! %f = addrspacecast ptr addrspace(3) %s to ptr
//! %p = getelementptr i32, ptr %f, i32 %i          =>    %p = getelementptr i32, ptr addrspace(3) %s, i32 %i
//! ```
//!
//! It works on demand. [`Web::in_space`] copies the GEPs, selects and phis behind a pointer back to its roots; a root
//! that is a cast from the wanted space is looked through, and any other is cast. The old values stay until
//! [`Web::finish`], so a user that nobody moves keeps its meaning. No step recurses.
//!
//! A cast adds or subtracts a window's base and may cut high bits, which commutes with adding offsets. So if the old
//! pointer is a valid address in the space, the new one is the same address. If it is not, see [`Exactness`].

use smallvec::SmallVec;

use super::access::forget_null;
use crate::analysis::{Derivation, Exactness, ExactnessCache, Rewriting, mask_moves};
use crate::gpu::Target;
use crate::ir::{Block, Builder, Inst, Opcode, Slot, Space, Use, Value};
use crate::{Map, OrderedMap, OrderedSet, Set, reach};

pub struct Web<'a> {
    target: &'a Target,
    reachable: &'a Set<Block>,
    /// What stands for an old pointer in a space.
    made: Map<(Value, Space), Value>,
    /// The uses at which the space holds only there, so that the old value is cast and not recomputed.
    cuts: Set<Use>,
    /// Pointers outside the generic space that are recomputed too.
    forced: Set<Value>,
    /// The old instructions that may end up dead, each with its first copy.
    old: OrderedMap<Inst, Option<Inst>>,
    new: Vec<Inst>,
    /// Operands of copies that still hold old pointers: the copy, and the old use that it mirrors.
    pending: Vec<(Inst, Use, Space)>,
    replacements: Vec<(Inst, Value)>,
    exactness: ExactnessCache,
    /// The casts of arguments open the function, in the order in which they were made.
    last_argument: Option<Inst>,
}

impl<'a> Web<'a> {
    /// `reachable` holds the function's blocks that can run. Only pointers that are used there may be asked for.
    pub fn new(target: &'a Target, reachable: &'a Set<Block>) -> Self {
        let (made, cuts, forced, old, new, pending, replacements, exactness) = Default::default();
        Self { target, reachable, made, cuts, forced, old, new, pending, replacements, exactness, last_argument: None }
    }

    /// Makes room for about that many pointers.
    pub fn reserve(&mut self, pointers: usize) {
        self.made.reserve(pointers);
        self.old.reserve(pointers);
        self.new.reserve(pointers);
    }

    /// Says that at this use the pointer is to be cast as it is.
    pub fn cut(&mut self, at: Use) {
        self.cuts.insert(at);
    }

    /// Makes `new`, which must be available wherever `old` is used, stand for `old` in its space. `derived` lists the
    /// pointers computed from `old`, in whatever spaces: they are recomputed, and never cast or cast back.
    pub fn substitute(&mut self, old: Value, new: Value, derived: impl IntoIterator<Item = Value>) {
        self.made.insert((old, new.space().expect("a pointer")), new);
        self.forced.extend(derived);
    }

    /// How far the narrow form of a generic pointer can stand for it outside accesses.
    pub fn exactness(&mut self, pointer: Value, space: Space) -> Exactness {
        let mut cache = std::mem::take(&mut self.exactness);
        let exactness = cache.of(pointer, space, self.target, self);
        self.exactness = cache;
        exactness
    }

    /// The pointer that an instruction uses, in `space`. The use itself is left as it is.
    pub fn in_space(&mut self, at: Use, space: Space) -> Value {
        let pointer = self.translate(at, space);
        while let Some((copy, at, space)) = self.pending.pop() {
            copy.set_operand(at.index, self.translate(at, space));
        }
        pointer
    }

    /// Replaces an instruction by a value when the web is finished. Call this in the order of execution.
    pub fn replace(&mut self, old: Inst, new: Value) {
        self.replacements.push((old, new));
    }

    fn translate(&mut self, at: Use, space: Space) -> Value {
        let user = at.inst().expect("an instruction's use");
        let is_phi = user.is(Opcode::Phi);
        if is_phi && !self.reachable.contains(&user.incoming_block(at.index)) {
            return at.get().ty().in_space(space).poison();
        }
        if self.cuts.contains(&at) {
            return if is_phi { self.cast_root(at.get(), user, space) } else { self.cast_at(user, at.get(), space) };
        }
        let mut skipped: SmallVec<[Value; 2]> = SmallVec::new();
        let mut pointer = at.get();
        let result = loop {
            if let Some(&made) = self.made.get(&(pointer, space)) {
                break made;
            }
            if pointer.is_constant() {
                let constant = self.constant(pointer, space);
                break *self.made.entry((pointer, space)).or_insert(constant);
            }
            if pointer.space() == Some(space) && !self.forced.contains(&pointer) {
                break pointer;
            }
            let Some(inst) = pointer.as_inst().filter(|_| self.is_recomputed(pointer)) else {
                break self.cast_root(pointer, user, space);
            };
            match Derivation::of(pointer, self.target) {
                Derivation::Cast(source) if self.leads_to(source, space) => {
                    self.old.entry(inst).or_default();
                    skipped.push(pointer);
                    pointer = source;
                }
                Derivation::Cast(_) | Derivation::Root => break self.cast_root(pointer, user, space),
                Derivation::Mask if !mask_moves(inst, space, self.target) => {
                    break self.cast_root(pointer, user, space);
                }
                derivation => break self.copy(inst, &derivation, space),
            }
        };
        // A cast that had to be placed at this user serves no other.
        if !skipped.is_empty() && (pointer == result || self.made.contains_key(&(pointer, space))) {
            self.made.extend(skipped.into_iter().map(|cast| ((cast, space), result)));
        }
        result
    }

    fn is_recomputed(&self, pointer: Value) -> bool {
        pointer.space() == self.target.flat || self.forced.contains(&pointer)
    }

    /// Whether the pointer in `space` is best had from `source`, and not from the cast of it.
    fn leads_to(&self, source: Value, space: Space) -> bool {
        self.is_recomputed(source)
            || self.made.contains_key(&(source, space))
            || source.space().is_some_and(|from| {
                from == space || (self.target.keeps_bits(from, space) && self.target.can_cast(from, space))
            })
    }

    fn copy(&mut self, old: Inst, derivation: &Derivation, space: Space) -> Value {
        let copy = old.duplicate_before(old, old.ty().in_space(space));
        self.pending.extend(derivation.operands().rev().map(|index| (copy, old.slot(index), space)));
        match derivation {
            // Wrapping in one space says nothing of wrapping in another. Staying in the object does.
            Derivation::Offset if !old.is_inbounds() && !self.keeps_bits(old.value(), space) => {
                copy.drop_poison_flags()
            }
            Derivation::Mask => self.retype_mask(copy, space),
            _ => {}
        }
        self.made.insert((old.value(), space), copy.value());
        self.old.entry(old).or_default().get_or_insert(copy);
        self.new.push(copy);
        copy.value()
    }

    fn keeps_bits(&self, pointer: Value, space: Space) -> bool {
        pointer.space().is_some_and(|from| self.target.keeps_bits(from, space))
    }

    fn retype_mask(&mut self, copy: Inst, space: Space) {
        let (call, wide) = (copy.as_call().expect("a ptrmask"), copy.operand(1));
        let mask = Builder::before(copy).cast(
            Opcode::Trunc,
            wide,
            wide.ty().with_int_bits(self.target.layout.index_bits(space)),
        );
        self.new.extend(mask.as_inst().filter(|_| mask != wide));
        assert!(call.overload_for(&[copy.ty().poison(), mask]));
        forget_null(call.attributes(Slot::Return));
        forget_null(call.attributes(Slot::Parameter(0)));
    }

    fn cast_root(&mut self, root: Value, user: Inst, space: Space) -> Value {
        if root.is_constant() {
            return root.constant_in_space(space);
        }
        if let Some(&made) = self.made.get(&(root, space)) {
            return made;
        }
        let previous = root.as_argument().and(self.last_argument).map_or(root, |cast| cast.value());
        let Some(builder) = Builder::after(previous) else { return self.cast_at(user, root, space) };
        let cast = self.cast(&builder, root, space);
        if root.as_argument().is_some() {
            self.last_argument = cast.as_inst();
        }
        self.made.insert((root, space), cast);
        cast
    }

    /// Casts `pointer` just before `user`, or before the copy of it that is being made.
    fn cast_at(&mut self, user: Inst, pointer: Value, space: Space) -> Value {
        let copy = self.made.get(&(user.value(), space)).and_then(|copy| copy.as_inst());
        let place = copy.filter(|copy| copy.opcode() == user.opcode()).unwrap_or(user);
        self.cast(&Builder::before(place), pointer, space)
    }

    fn cast(&mut self, builder: &Builder, pointer: Value, space: Space) -> Value {
        let cast = builder.cast_to_space(pointer, space);
        self.new.extend(cast.as_inst().filter(|_| cast != pointer));
        cast
    }

    fn constant(&self, pointer: Value, space: Space) -> Value {
        let mut geps = Vec::new();
        let mut base = pointer;
        while base.space() != Some(space) && base.space() == self.target.flat {
            match Derivation::of(base, self.target) {
                Derivation::Cast(source) if self.leads_to(source, space) => base = source,
                Derivation::Offset => {
                    geps.push(base);
                    base = base.operand(0);
                }
                _ => break,
            }
        }
        let base = if base.is_constant_aggregate() {
            let lanes: Vec<_> = base.operands().map(|lane| self.constant(lane, space)).collect();
            base.ty().in_space(space).aggregate(&lanes)
        } else {
            base.constant_in_space(space)
        };
        geps.into_iter()
            .rev()
            .fold(base, |base, gep| gep.with_base(base, gep.is_inbounds() || self.keeps_bits(gep, space)))
    }

    /// Replaces and erases what the new pointers have made needless, and says whether the function changed. Users
    /// that stay generic get casts of the new pointers if `casts_back`, and otherwise keep the very pointers that they
    /// have.
    pub fn finish(mut self, casts_back: bool) -> bool {
        let changed = !self.new.is_empty() || !self.replacements.is_empty();
        for (old, new) in std::mem::take(&mut self.replacements).into_iter().rev() {
            old.replace_uses_with(new);
            self.old.entry(old).or_default();
        }
        // Most old pointers have lost all their users by now, and go without any analysis.
        self.erase_unused(self.old.keys().copied().collect());
        self.old.retain(|old, _| !old.is_erased());
        if !self.old.is_empty() || self.new.iter().any(|new| !new.is_used()) {
            if casts_back {
                self.cast_back();
            }
            self.erase_dead_cycles();
        }
        changed
    }

    /// Erases the unused among `work`, and then the old pointers that only they used. Users go before their operands,
    /// so that debug information moves on to those.
    fn erase_unused(&self, mut work: Vec<Inst>) {
        work.reverse();
        while let Some(inst) = work.pop() {
            if inst.is_erased() || inst.is_used() {
                continue;
            }
            let is_old = |operand: &Inst| {
                operand.is(Opcode::PtrToInt) || (operand.space().is_some() && self.old.contains_key(operand))
            };
            work.extend(inst.operands().filter_map(Value::as_inst).filter(is_old));
            self.retire(inst);
        }
    }

    /// Erases an instruction, and leaves its name and debug uses to its copy.
    fn retire(&self, inst: Inst) {
        if let Some(copy) = self.old.get(&inst).copied().flatten().filter(|copy| !copy.is_erased()) {
            copy.take_name(inst.value());
            if inst.has_debug_uses() && self.keeps_bits(inst.value(), copy.space().expect("a pointer")) {
                self.target.analyses.move_debug_uses(inst, copy.value());
            }
        }
        inst.erase();
    }

    fn erase_dead_cycles(&self) {
        let members: OrderedSet<Inst> = self.old.keys().chain(&self.new).copied().collect();
        let live = live_members(&members);
        self.new.iter().filter(|new| !live.contains(new)).for_each(|new| new.erase());
        self.erase_unused(self.old.keys().copied().collect());
        for (&old, copy) in self.old.iter().filter(|(old, _)| !old.is_erased()) {
            if !live.contains(&old) {
                self.retire(old);
            } else if let Some(copy) = copy.filter(|copy| !copy.is_erased()) {
                copy.name_after(old.value(), "");
            }
        }
    }

    /// Gives the remaining users of an old pointer a cast of the new one, so that the old web need not be kept too.
    fn cast_back(&mut self) {
        let copies: Vec<_> = self.old.iter().filter_map(|(&old, &copy)| Some((old, copy?))).collect();
        let mut planned = Vec::new();
        for (old, copy) in copies {
            let is_outside = |at: &Use| at.inst().is_some_and(|user| !self.old.contains_key(&user));
            let outside: Vec<_> = old.uses().into_iter().filter(is_outside).collect();
            let space = copy.space().expect("a pointer");
            if !outside.is_empty()
                && !self.forced.contains(&old.value())
                && self.exactness(old.value(), space) >= Exactness::Exact
            {
                planned.push((old, copy, outside));
            }
        }
        for (old, copy, outside) in planned {
            let Some(builder) = Builder::after(old.value()) else { continue };
            let back = self.cast(&builder, copy.value(), old.space().expect("a pointer"));
            outside
                .into_iter()
                .filter_map(|at| Some((at.inst()?, at.index)))
                .for_each(|(user, index)| user.set_operand(index, back));
        }
    }
}

impl Rewriting for Web<'_> {
    fn is_cut(&self, at: Use) -> bool {
        self.cuts.contains(&at)
    }

    fn stand_in(&self, pointer: Value, space: Space) -> Option<Value> {
        self.made.get(&(pointer, space)).copied()
    }
}

/// The members that something outside the set uses, directly or through other members.
fn live_members(members: &OrderedSet<Inst>) -> Set<Inst> {
    let is_member = |value: Value| value.as_inst().filter(|inst| members.contains(inst));
    let used_outside = |inst: &Inst| inst.uses().iter().any(|at| is_member(at.user).is_none());
    reach(members.iter().copied().filter(used_outside), |inst| inst.operands().filter_map(is_member)).collect()
}
