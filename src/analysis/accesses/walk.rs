//! The walk over the uses of one root. It pauses where it needs another root's result, so nothing here recurses.

use std::rc::Rc;

use smallvec::SmallVec;

use super::object::{is_copied, runtime_name};
use super::record::abridge;
use super::spread::{Node, Step, spread};
use super::{Access, AccessAnalysis, Accesses, Content, Escape, Kind, Object, Reason, Size};
use crate::analysis::address::addresses;
use crate::analysis::index::{bounded_values, gep_offsets};
use crate::analysis::offsets::Offsets;
use crate::ir::{Call, Function, Inst, Opcode, Use, Value};
use crate::target::Operation;
use crate::{Map, OrderedMap};

pub enum Progress {
    Needs(Value),
    Done,
}

enum Stop {
    Needs(Value),
    Escape(Escape),
}

fn give_up<T>(user: impl Into<Value>, reason: Reason) -> Result<T, Stop> {
    Err(Stop::Escape(Escape { user: user.into(), reason }))
}

/// The most accesses of a stack object through which a stored pointer is followed. Each such store searches them.
const MOST_IN_SLOT_OBJECT: usize = 256;
/// The most GEPs and casts between such a store and its object.
const MOST_STEPS_TO_SLOT: usize = 16;

pub struct Walk {
    root: Value,
    kind: Option<Kind>,
    nodes: OrderedMap<Value, Node>,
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
        let mut walk = Self {
            root,
            kind: Object::at(root).map(|object| object.kind),
            nodes: OrderedMap::default(),
            pending: Vec::new(),
            found: Vec::new(),
            returned: Vec::new(),
            exits: Map::default(),
            result: Accesses::default(),
        };
        walk.node(root, true);
        walk
    }
}

impl Walk {
    pub fn root(&self) -> Value {
        self.root
    }

    pub fn resume(&mut self, analysis: &mut AccessAnalysis) -> Progress {
        while let Some((from, at)) = self.pending.pop() {
            match self.visit(from, at, analysis) {
                Ok(()) => {}
                Err(Stop::Needs(other)) => {
                    self.pending.push((from, at));
                    return Progress::Needs(other);
                }
                Err(Stop::Escape(escape)) => {
                    self.result.escape = Some(escape);
                    break;
                }
            }
        }
        Progress::Done
    }

    pub fn finish(self, analysis: &mut AccessAnalysis) -> Accesses {
        let limit = analysis.context.options.max_offsets;
        let offsets = spread(self.nodes.len(), |index| &self.nodes[index], limit);
        let mut result = self.result;
        let placed = |(from, access): (usize, Access)| Access {
            offsets: offsets[from].plus(&access.offsets, limit),
            sure: access.sure && self.nodes[from].sure,
            ..access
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
        if matches!(self.kind, Some(Kind::Argument) | None) {
            result.abridged = abridge(&result.list, limit);
        }
        let is_pointer = |(value, _): &(Value, Offsets)| value.space().is_some();
        result.pointers = self.nodes.keys().copied().zip(offsets).filter(is_pointer).collect();
        result
    }

    fn node(&mut self, pointer: Value, sure: bool) -> usize {
        let entry = self.nodes.entry(pointer);
        let index = entry.index();
        entry.or_insert_with(|| {
            self.pending.extend(pointer.uses().into_iter().map(|at| (index, at)));
            Node { sure, edges: SmallVec::new() }
        });
        index
    }

    /// Records that `to` is computed from a node. If `only`, it has no other source.
    fn derive(&mut self, from: usize, to: Value, step: Step, only: bool) {
        let to = self.node(to, only && self.nodes[from].sure);
        self.nodes[from].edges.push((to, step));
    }

    /// Sees one use. If that needs another root first, nothing has been recorded.
    fn visit(&mut self, from: usize, at: Use, analysis: &mut AccessAnalysis) -> Result<(), Stop> {
        let (user, layout) = (at.user, analysis.context.module.layout());
        let Some(opcode) = user.operator() else {
            let is_dead = user.as_global().is_none() && !user.is_used();
            return if is_dead { Ok(()) } else { give_up(user, Reason::InConstant) };
        };
        match (opcode, user.space()) {
            (Opcode::GetElementPtr, Some(space)) => {
                let bytes = gep_bytes(user, analysis);
                let inbounds = user.is_inbounds();
                let step =
                    if inbounds { Step::InBounds(bytes) } else { Step::Wrapping(bytes, layout.index_bits(space)) };
                self.derive(from, user, step, true);
            }
            (Opcode::AddrSpaceCast | Opcode::BitCast, Some(space)) => {
                self.derive(from, user, Step::Wrapping(Offsets::exactly(0), layout.index_bits(space)), true);
            }
            // A frozen out-of-bounds GEP is any address.
            (Opcode::Freeze, _) => self.derive(from, user, Step::Lost, false),
            (Opcode::Phi | Opcode::Select, _)
            | (Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector, _) => {
                self.derive(from, user, Step::Same, false);
            }
            (Opcode::ICmp, _) => self.result.observed = true,
            (Opcode::PtrToInt, _) if user.is_used() => return give_up(user, Reason::Integer),
            (Opcode::PtrToInt, _) => self.result.observed = true,
            _ => {
                let Some(inst) = user.as_inst() else { return give_up(user, Reason::InConstant) };
                return self.visit_instruction(from, inst, at.index, analysis);
            }
        }
        Ok(())
    }

    fn visit_instruction(
        &mut self,
        from: usize,
        inst: Inst,
        index: usize,
        analysis: &mut AccessAnalysis,
    ) -> Result<(), Stop> {
        if let Some(address) = addresses(inst).into_iter().find(|address| address.index == index) {
            self.found.push((from, direct_access(inst, address.operation, analysis)));
            return Ok(());
        }
        match (inst.opcode(), inst.as_call()) {
            (_, Some(call)) => self.visit_call(from, call, index, analysis),
            // A store to no address cannot run.
            (Opcode::Store, _) if inst.operand(1).is_undefined() => Ok(()),
            (Opcode::Store, _) => self.visit_store(from, inst, analysis),
            (Opcode::Return, _) => self.visit_return(from, inst),
            (Opcode::AtomicRMW | Opcode::AtomicCmpXchg, _) => give_up(inst, Reason::Stored),
            _ => give_up(inst, Reason::UnknownUse),
        }
    }

    fn visit_return(&mut self, from: usize, end: Inst) -> Result<(), Stop> {
        let function = end.function();
        match self.kind {
            Some(Kind::Argument) => self.returned.push(from),
            // These are one object in every call, so each caller simply gets another pointer to it.
            Some(Kind::Variable | Kind::HiddenArguments) if function.is_local() => {
                if let Some(&exit) = self.exits.get(&function) {
                    self.nodes[from].edges.push((exit, Step::Same));
                    return Ok(());
                }
                let Some(calls) = function.uses_as_calls() else { return give_up(end, Reason::Returned) };
                self.derive(from, end.value(), Step::Same, false);
                let exit = self.node(end.value(), false);
                self.exits.insert(function, exit);
                calls.into_iter().for_each(|call| self.derive(exit, call.value(), Step::Same, false));
            }
            _ => return give_up(end, Reason::Returned),
        }
        Ok(())
    }

    fn visit_call(&mut self, from: usize, call: Call, index: usize, analysis: &mut AccessAnalysis) -> Result<(), Stop> {
        if let Some(name) = call.intrinsic() {
            return self.visit_intrinsic(from, call, name);
        }
        if index >= call.argument_count() {
            return give_up(call, Reason::UnknownCode);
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
            Some(parameter) if is_copied(parameter) => give_up(call, Reason::UnknownUse),
            Some(parameter) => {
                let summary = result_of(parameter.value(), call.inst(), analysis)?;
                self.enter(from, call, index, &summary, analysis);
                Ok(())
            }
            None => self.visit_unknown_call(from, call, index),
        }
    }

    /// Intrinsics are known by name, as their attributes mislead: `llvm.nvvm.mapa` claims not to capture.
    fn visit_intrinsic(&mut self, from: usize, call: Call, name: &str) -> Result<(), Stop> {
        match name {
            "llvm.lifetime.start" | "llvm.lifetime.end" => self.result.markers.push(call.inst()),
            "llvm.launder.invariant.group" | "llvm.strip.invariant.group" | "llvm.threadlocal.address" => {
                self.derive(from, call.value(), Step::Same, true);
            }
            "llvm.fake.use" => {}
            "llvm.ptrmask" => self.derive(from, call.value(), Step::Lost, true),
            "llvm.assume" | "llvm.objectsize" | "llvm.amdgcn.is.shared" | "llvm.amdgcn.is.private" => {
                self.result.observed = true;
            }
            _ if name.starts_with("llvm.nvvm.isspacep.") => self.result.observed = true,
            _ => return give_up(call, Reason::UnknownCode),
        }
        Ok(())
    }

    fn visit_unknown_call(&mut self, from: usize, call: Call, index: usize) -> Result<(), Stop> {
        if self.kind == Some(Kind::Heap) && runtime_name(call).is_some_and(|name| name == "free") {
            self.result.markers.push(call.inst());
            return Ok(());
        }
        if call.inline_asm().is_some() || !call.does_not_capture(index) {
            return give_up(call, Reason::UnknownCode);
        }
        self.result.observed = true;
        let allowed = call.effects().arguments;
        if allowed.any() {
            let writes = allowed.writes && !call.only_reads(index);
            let operation = Operation { reads: true, writes, ..Operation::default() };
            let access = Access::new(call.inst(), operation, Size::Unknown, Content::Unknown);
            self.found.push((from, Access { offsets: Offsets::Unknown, always: false, ..access }));
        }
        Ok(())
    }

    /// Takes over what a callee does with one operand.
    fn enter(&mut self, from: usize, call: Call, index: usize, summary: &Accesses, analysis: &mut AccessAnalysis) {
        for access in summary.for_callers() {
            let always = access.covers().is_some() && call.is_plain() && analysis.always_runs(access.site);
            let content = access.content.seen_from(Some(call));
            self.found.push((from, Access { site: call.inst(), content, always, ..access.clone() }));
        }
        if summary.returned != Offsets::Unassigned {
            let bits = call.space().map_or(64, |space| analysis.context.module.layout().index_bits(space));
            self.derive(from, call.value(), Step::Wrapping(summary.returned.clone(), bits), summary.always_returned);
        }
        self.result.calls.push(call.slot(index));
        self.result.observed |= summary.observed;
        self.result.kept_in_memory |= summary.kept_in_memory;
    }

    /// Follows a pointer into a stack slot, and out through each load that can read it.
    fn visit_store(&mut self, from: usize, store: Inst, analysis: &mut AccessAnalysis) -> Result<(), Stop> {
        let readers = readers_of(store, analysis)?;
        let mut in_callees = Vec::new();
        for read in readers.iter().filter(|read| !read.is_direct()) {
            in_callees.push((read.site, result_of(read.inst.value(), store, analysis)?));
        }
        for read in readers.iter().filter(|read| read.is_direct()) {
            self.derive(from, read.inst.value(), Step::Same, false);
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
        None if analysis.open.contains(&root) => give_up(user, Reason::Recursion),
        None => Err(Stop::Needs(root)),
    }
}

/// The reads that can see a stored pointer, if the slot is on the stack and each is a load of the whole pointer.
fn readers_of(store: Inst, analysis: &AccessAnalysis) -> Result<Vec<Access>, Stop> {
    let lost = || Stop::Escape(Escape { user: store.value(), reason: Reason::Stored });
    let is_step = |pointer: &Value| pointer.is(Opcode::GetElementPtr) || pointer.is(Opcode::AddrSpaceCast);
    let steps = std::iter::successors(Some(store.operand(1)), |pointer| is_step(pointer).then(|| pointer.operand(0)));
    let object = steps.take(MOST_STEPS_TO_SLOT).find(|pointer| pointer.is(Opcode::Alloca)).ok_or_else(lost)?;
    let slots =
        result_of(object, store, analysis).map_err(|stop| if let Stop::Needs(_) = stop { stop } else { lost() })?;
    if slots.list.len() > MOST_IN_SLOT_OBJECT {
        return Err(lost());
    }
    let write = slots.writes().find(|write| write.site == store).ok_or_else(lost)?;
    let size = write.size.most();
    let is_whole = |read: &Access| {
        let distances = read.offsets.plus(&write.offsets.times(-1), usize::MAX);
        read.inst.opcode() == Opcode::Load
            && !read.merged
            && read.inst.ty() == store.operand(0).ty()
            && !distances.may_overlap(1, &Offsets::exactly(1), size - 1)
            && !distances.may_overlap(size - 1, &Offsets::exactly(-1), 1)
    };
    let reads = slots.reads().filter(|read| read.overlaps(&write.offsets, size));
    reads.map(|read| if is_whole(read) { Ok(read.clone()) } else { Err(lost()) }).collect()
}

fn gep_bytes(gep: Value, analysis: &AccessAnalysis) -> Offsets {
    let (context, limit) = (analysis.context, analysis.context.options.max_offsets);
    gep_offsets(gep, context.module.layout(), limit, |index| match gep.as_inst() {
        Some(inst) => bounded_values(index, context.analyses(inst.function()), limit, analysis.effort),
        None => Offsets::Unknown,
    })
}

/// What a load, store, atomic or memory intrinsic does at one of its addresses.
fn direct_access(inst: Inst, operation: Operation, analysis: &AccessAnalysis) -> Access {
    let (context, limit) = (analysis.context, analysis.context.options.max_offsets);
    let bytes = |value: Value| context.module.layout().store_size(value.ty());
    let exactly = |value| bytes(value).map_or(Size::Unknown, Size::Exactly);
    let at_most = |value| bytes(value).map_or(Size::Unknown, Size::AtMost);
    let lane =
        |value: Value| context.module.layout().store_size(value.ty().scalar()).map_or(Size::Unknown, Size::AtMost);
    let length =
        || match bounded_values(inst.operand(2), context.analyses(inst.function()), limit, analysis.effort).hull() {
            Some(range) if range.first < 0 => Size::Unknown,
            Some(range) if range.first == range.last => Size::Exactly(range.last.unsigned_abs()),
            Some(range) => Size::AtMost(range.last.unsigned_abs()),
            None => Size::Unknown,
        };
    let (size, content) = match (inst.opcode(), inst.as_call().and_then(Call::intrinsic).unwrap_or_default()) {
        (Opcode::Store, _) => (exactly(inst.operand(0)), Content::Value(inst.operand(0))),
        (Opcode::AtomicCmpXchg, _) => (at_most(inst.operand(1)), Content::Unknown),
        (_, "llvm.memset" | "llvm.memset.inline") => (length(), Content::Fill(inst.operand(1))),
        (_, "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove") => (length(), Content::Copy(inst.operand(1))),
        (_, "llvm.masked.load") => (at_most(inst.value()), Content::Unknown),
        (_, "llvm.masked.store") => (at_most(inst.operand(0)), Content::Unknown),
        (_, "llvm.masked.gather") => (lane(inst.value()), Content::Unknown),
        (_, "llvm.masked.scatter") => (lane(inst.operand(0)), Content::Unknown),
        _ => (exactly(inst.value()), Content::Unknown),
    };
    let is_known = operation.writes && !operation.volatile && !operation.atomic;
    Access::new(inst, operation, size, if is_known { content } else { Content::Unknown })
}
