//! The walk over the uses of one root. It pauses where it needs another root's result, so nothing here recurses.

use std::rc::Rc;

use smallvec::SmallVec;

use super::direct::direct_access;
use super::object::{Object, ObjectKind, is_copied};
use super::record::{Access, Accesses, Content, Escape, EscapeReason, Size, abridge};
use super::slots;
use super::spread::{Derived, Edge, spread};
use super::state::AccessAnalysis;
use crate::analysis::address::addresses;
use crate::analysis::index::gep_offsets;
use crate::analysis::offsets::Offsets;
use crate::gpu::{Intrinsic, Operation, Runtime};
use crate::ir::{Call, Function, Inst, Opcode, Use, Value};
use crate::{Map, OrderedMap};

impl AccessAnalysis<'_> {
    /// The accesses through `root`: an [`Object`]'s address, a parameter or any other pointer.
    pub fn of(&mut self, root: Value) -> Rc<Accesses> {
        let mut waiting = Vec::from_iter((!self.done.contains_key(&root)).then(|| Walk::from(root)));
        while let Some(mut walk) = waiting.pop() {
            self.open.insert(walk.root);
            if let Some(needed) = walk.resume(self) {
                waiting.extend([walk, Walk::from(needed)]);
            } else {
                let (walked, result) = (walk.root, walk.finish(self));
                self.open.remove(&walked);
                self.done.insert(walked, Rc::new(result));
            }
        }
        Rc::clone(&self.done[&root])
    }
}

enum Stop {
    Needs(Value),
    Escape(Escape),
}

type Visited = Result<(), Stop>;

fn give_up<T>(user: impl Into<Value>, reason: EscapeReason) -> Result<T, Stop> {
    Err(Stop::Escape(Escape { user: user.into(), reason }))
}

struct Walk {
    root: Value,
    kind: Option<ObjectKind>,
    nodes: OrderedMap<Value, Derived>,
    /// The uses still to be seen, with the node that each uses.
    pending: Vec<(usize, Use)>,
    /// Accesses whose offsets count from a node.
    found: Vec<(usize, Access)>,
    /// The nodes that `ret` instructions return.
    returned: Vec<usize>,
    /// For each function whose callers get the pointer, a node that merges what it returns: its first such `ret`.
    exits: Map<Function, usize>,
    result: Accesses,
}

impl From<Value> for Walk {
    fn from(root: Value) -> Self {
        let (nodes, pending, found, returned, exits, result) = Default::default();
        let mut walk =
            Self { root, kind: Object::at(root).map(|it| it.kind), nodes, pending, found, returned, exits, result };
        walk.node(root, true);
        walk
    }
}

impl Walk {
    /// Goes on until it is done, or needs the root that it returns.
    fn resume(&mut self, analysis: &mut AccessAnalysis) -> Option<Value> {
        while let Some((from, at)) = self.pending.pop() {
            match self.visit(from, at, analysis) {
                Ok(()) => {}
                Err(Stop::Needs(other)) => {
                    self.pending.push((from, at));
                    return Some(other);
                }
                Err(Stop::Escape(escape)) => {
                    self.result.escape = Some(escape);
                    break;
                }
            }
        }
        None
    }

    fn finish(self, analysis: &mut AccessAnalysis) -> Accesses {
        let limit = analysis.context.options.max_offsets;
        let offsets = spread(self.nodes.len(), |index| &self.nodes[index], limit);
        let mut result = self.result;
        let layout = analysis.context.module.layout();
        let placed = |(from, access): (usize, Access)| {
            let (pointer, node) = self.nodes.get_index(from).expect("a node of this walk");
            let mut sum = offsets[from].plus(&access.offsets, limit);
            // The caller's step and the callee's may each fit the index, and yet wrap together.
            if offsets[from].single() != Some(0) && access.offsets.single() != Some(0) {
                sum = sum.wrapped(pointer.space().map_or(64, |space| layout.index_bits(space)));
            }
            Access { offsets: sum, sure: access.sure && node.sure, ..access }
        };
        result.list = self.found.into_iter().map(placed).collect();
        for &from in &self.returned {
            // A poison pointer that is returned must still be followed, to find its escapes.
            let is_poison = offsets[from] == Offsets::Unassigned;
            result.returned.join(if is_poison { &Offsets::Unknown } else { &offsets[from] }, limit);
        }
        if let Some(parameter) = self.root.as_argument().filter(|_| !self.returned.is_empty()) {
            result.always_returned = self.returned.iter().all(|&from| self.nodes[from].sure)
                && self.returned.len() == analysis.returns_of(parameter.function()).len();
        }
        if matches!(self.kind, Some(ObjectKind::Argument) | None) {
            result.abridged = abridge(&result.list, limit);
        }
        let is_pointer = |(value, _): &(Value, Offsets)| value.space().is_some();
        result.pointers = self.nodes.keys().copied().zip(offsets).filter(is_pointer).collect();
        result.shrink_to_fit();
        result
    }

    fn node(&mut self, pointer: Value, sure: bool) -> usize {
        let entry = self.nodes.entry(pointer);
        let index = entry.index();
        entry.or_insert_with(|| {
            self.pending.extend(pointer.uses().into_iter().map(|at| (index, at)));
            Derived { sure, edges: SmallVec::new() }
        });
        index
    }

    /// Records that `to` is computed from a node. If `only`, it has no other source.
    fn derive(&mut self, from: usize, to: Value, step: Edge, only: bool) {
        let to = self.node(to, only && self.nodes[from].sure);
        self.nodes[from].edges.push((to, step));
    }

    /// Like [`Self::derive`], for a pointer that other roots can flow into as well.
    fn merge(&mut self, from: usize, to: Value, step: Edge, analysis: &mut AccessAnalysis) -> Visited {
        if !self.nodes.contains_key(&to) && !analysis.admits(to) {
            return give_up(to, EscapeReason::Crowded);
        }
        self.derive(from, to, step, false);
        Ok(())
    }

    /// Sees one use. If that needs another root first, nothing has been recorded.
    fn visit(&mut self, from: usize, at: Use, analysis: &mut AccessAnalysis) -> Visited {
        let (user, layout) = (at.user, analysis.context.module.layout());
        let Some(opcode) = user.operator() else {
            let is_dead = user.as_global().is_none() && !user.is_used();
            return if is_dead { Ok(()) } else { give_up(user, EscapeReason::InConstant) };
        };
        match (opcode, user.space()) {
            (Opcode::GetElementPtr, Some(space)) => {
                let values = |index| user.as_inst().map_or(Offsets::Unknown, |gep| analysis.values(index, gep));
                let bytes = gep_offsets(user, layout, analysis.context.options.max_offsets, values);
                let step = match user.is_inbounds() {
                    true => Edge::InBounds(bytes),
                    false => Edge::Wrapping(bytes, layout.index_bits(space)),
                };
                self.derive(from, user, step, true);
            }
            (Opcode::AddrSpaceCast | Opcode::BitCast, Some(space)) => {
                self.derive(from, user, Edge::Wrapping(Offsets::exactly(0), layout.index_bits(space)), true);
            }
            // A frozen out-of-bounds GEP is any address.
            (Opcode::Freeze, _) => self.derive(from, user, Edge::Anywhere, false),
            (Opcode::Phi | Opcode::Select, _)
            | (Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector, _) => {
                self.merge(from, user, Edge::Same, analysis)?;
            }
            (Opcode::ICmp, _) => self.result.observed = true,
            (Opcode::PtrToInt, _) if user.is_used() => return give_up(user, EscapeReason::Integer),
            (Opcode::PtrToInt, _) => self.result.observed = true,
            _ => {
                let Some(inst) = user.as_inst() else { return give_up(user, EscapeReason::InConstant) };
                return self.visit_instruction(from, inst, at.index, analysis);
            }
        }
        Ok(())
    }

    fn visit_instruction(&mut self, from: usize, inst: Inst, index: usize, analysis: &mut AccessAnalysis) -> Visited {
        if let Some(address) = addresses(inst).into_iter().find(|address| address.index == index) {
            self.found.push((from, direct_access(inst, address.operation, analysis)));
            return Ok(());
        }
        match (inst.opcode(), inst.as_call()) {
            (_, Some(call)) => self.visit_call(from, call, index, analysis),
            // A store to no address cannot run.
            (Opcode::Store, _) if inst.operand(1).is_undefined() => Ok(()),
            (Opcode::Store, _) => self.visit_store(from, inst, analysis),
            (Opcode::Return, _) => self.visit_return(from, inst, analysis),
            (Opcode::AtomicRMW | Opcode::AtomicCmpXchg, _) => give_up(inst, EscapeReason::Stored),
            _ => give_up(inst, EscapeReason::UnknownUse),
        }
    }

    fn visit_return(&mut self, from: usize, end: Inst, analysis: &mut AccessAnalysis) -> Visited {
        let function = end.function();
        match self.kind {
            Some(ObjectKind::Argument) => self.returned.push(from),
            // These are one object in every call, so each caller simply gets another pointer to it.
            Some(ObjectKind::Variable | ObjectKind::HiddenArguments) if function.is_local() => {
                if let Some(&exit) = self.exits.get(&function) {
                    self.nodes[from].edges.push((exit, Edge::Same));
                    return Ok(());
                }
                if !analysis.admits(function.value()) {
                    return give_up(end, EscapeReason::Crowded);
                }
                let Some(calls) = function.uses_as_calls() else { return give_up(end, EscapeReason::Returned) };
                self.derive(from, end.value(), Edge::Same, false);
                let exit = self.node(end.value(), false);
                self.exits.insert(function, exit);
                calls.into_iter().for_each(|call| self.derive(exit, call.value(), Edge::Same, false));
            }
            _ => return give_up(end, EscapeReason::Returned),
        }
        Ok(())
    }

    fn visit_call(&mut self, from: usize, call: Call, index: usize, analysis: &mut AccessAnalysis) -> Visited {
        if let Some(kind) = Intrinsic::of(call) {
            return self.visit_intrinsic(from, call, index, kind);
        }
        if index >= call.argument_count() {
            return give_up(call, EscapeReason::UnknownCode);
        }
        if let Some(ty) = call.byval_type(index) {
            let size = analysis.context.module.layout().alloc_size(ty).map_or(Size::Unknown, Size::Exactly);
            let reads = Operation { reads: true, ..Operation::default() };
            self.found.push((from, Access::new(call.inst(), reads, size, Content::Unknown)));
            return Ok(());
        }
        let is_visible =
            |callee: &Function| callee.is_final() && index < callee.argument_count() && !callee.has("naked");
        match call.callee().filter(is_visible).map(|callee| callee.argument(index)) {
            Some(parameter) if is_copied(parameter) => give_up(call, EscapeReason::UnknownUse),
            // Its attributes may have been inferred from intrinsics that mislead, so they say nothing either.
            Some(parameter) if !analysis.context.may_change(parameter.function()) => {
                give_up(call, EscapeReason::UnknownCode)
            }
            Some(parameter) => {
                let summary = result_of(parameter.value(), call.inst(), analysis)?;
                self.result.calls.push(call.slot(index));
                self.enter(from, call, &summary, analysis)
            }
            None => self.visit_unknown_call(from, call, index),
        }
    }

    fn visit_intrinsic(&mut self, from: usize, call: Call, index: usize, kind: Intrinsic) -> Visited {
        match kind {
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => self.result.markers.push(call.inst()),
            Intrinsic::Identity if index == 0 => self.derive(from, call.value(), Edge::Same, true),
            Intrinsic::Inert => {}
            Intrinsic::Mask => self.derive(from, call.value(), Edge::Anywhere, true),
            Intrinsic::Query => self.result.observed = true,
            _ => return give_up(call, EscapeReason::UnknownCode),
        }
        Ok(())
    }

    fn visit_unknown_call(&mut self, from: usize, call: Call, index: usize) -> Visited {
        if self.kind == Some(ObjectKind::Heap) && Runtime::of(call) == Some(Runtime::Free) {
            self.result.markers.push(call.inst());
            return Ok(());
        }
        if call.inline_asm().is_some() || !call.does_not_capture(index) {
            return give_up(call, EscapeReason::UnknownCode);
        }
        self.result.observed = true;
        let allowed = call.effects();
        if allowed.reads_arguments || allowed.writes_arguments {
            let writes = allowed.writes_arguments && !call.only_reads(index);
            let operation = Operation { reads: true, writes, ..Operation::default() };
            let access = Access::new(call.inst(), operation, Size::Unknown, Content::Unknown);
            self.found.push((from, Access { offsets: Offsets::Unknown, always: false, ..access }));
        }
        Ok(())
    }

    /// Takes over what a callee does with one operand.
    fn enter(&mut self, from: usize, call: Call, summary: &Accesses, analysis: &mut AccessAnalysis) -> Visited {
        for access in summary.for_callers() {
            let always = access.covers().is_some() && call.is_plain() && analysis.always_runs(access.site);
            let content = access.content.seen_from(Some(call));
            self.found.push((from, Access { site: call.inst(), content, always, ..access.clone() }));
        }
        if summary.returned != Offsets::Unassigned {
            let bits = call.space().map_or(64, |space| analysis.context.module.layout().index_bits(space));
            let step = Edge::Wrapping(summary.returned.clone(), bits);
            match summary.always_returned {
                true => self.derive(from, call.value(), step, true),
                false => self.merge(from, call.value(), step, analysis)?,
            }
        }
        self.result.observed |= summary.observed;
        self.result.kept_in_memory |= summary.kept_in_memory;
        Ok(())
    }

    /// Follows a pointer into a stack slot, and out through each load that can read it.
    fn visit_store(&mut self, from: usize, store: Inst, analysis: &mut AccessAnalysis) -> Visited {
        let stored = || Stop::Escape(Escape { user: store.value(), reason: EscapeReason::Stored });
        let object = slots::object_of(store, analysis.context.module.layout()).ok_or_else(stored)?;
        let object = result_of(object, store, analysis)
            .map_err(|stop| if let Stop::Needs(_) = stop { stop } else { stored() })?;
        let readers = slots::readers_of(store, &object).ok_or_else(stored)?;
        let mut in_callees = Vec::new();
        for read in readers.iter().filter(|read| !read.is_direct()) {
            in_callees.push((read.site, result_of(read.inst.value(), store, analysis)?));
        }
        for read in readers.iter().filter(|read| read.is_direct()) {
            self.merge(from, read.inst.value(), Edge::Same, analysis)?;
        }
        for (site, summary) in in_callees {
            for access in summary.for_callers() {
                let content = access.content.seen_from(None);
                self.found.push((from, Access { site, content, sure: false, always: false, ..access.clone() }));
            }
            self.result.observed |= summary.observed;
        }
        self.result.kept_in_memory = true;
        Ok(())
    }
}

/// The finished walk of another root, which `user` needs, if that has no escape.
fn result_of(root: Value, user: Inst, analysis: &AccessAnalysis) -> Result<Rc<Accesses>, Stop> {
    match analysis.done.get(&root) {
        Some(result) => result.escape.map_or_else(|| Ok(Rc::clone(result)), |escape| Err(Stop::Escape(escape))),
        None if analysis.open.contains(&root) => give_up(user, EscapeReason::Recursion),
        None => Err(Stop::Needs(root)),
    }
}
