//! `spacefold-frames`: moves a helper's large stack object to its callers, where it shares the bytes of one that is dead.
//!
//! ```text
//! define internal void @walk() {          define internal void @walk(ptr addrspace(5) noalias %path) {
//!   %path = alloca [192 x i32]     =>
//!
//!   call void @walk()                       call void @llvm.lifetime.start(ptr addrspace(5) %path)
//!                                           call void @walk(ptr addrspace(5) %path)
//!                                           call void @llvm.lifetime.end(ptr addrspace(5) %path)
//! ```
//!
//! A thread's stack is the sum of the frames on its deepest path, and the back end overlays objects only within a frame.
//!
//! # Why it is sound
//!
//! Each call gets an object of its own, which lives as long as the callee's did, or longer, and which nothing else
//! names. It is [pinned](crate::rewrite::pin) where its address is cast to the stack's space.

use std::collections::BTreeSet;

use crate::analysis::{CallGraph, can_copy, is_private};
use crate::cost::{Bid, Frame, Model, Rewrite, Stance};
use crate::gpu::{self, Intrinsic, Memory};
use crate::host::{Change, Context};
use crate::ir::{Builder, Call, Function, Inst, Opcode, Slot, Space, Value};
use crate::rewrite::{Purpose, append_parameters, can_change_signature, hide_operand};
use crate::{Map, OrderedMap, OrderedSet};

/// A smaller object, or a smaller saving, is not worth a parameter.
const FEWEST_BYTES: u64 = 128;
const MOST_OBJECTS: usize = 4;
/// The most calls of one helper, and the most helpers that are weighed against each other.
const MOST_CALLS: usize = 64;
const MOST_HELPERS: usize = 32;

/// For each helper, the objects that go to its callers, with their sizes.
type Moves = OrderedMap<Function, Vec<(Inst, u64)>>;

pub fn run(context: &Context) {
    let Some(stack) = gpu::of(context.module).space(Memory::Local) else { return };
    let movable = context.module.definitions().filter_map(|helper| Some((helper, movable(context, helper)?)));
    let possible: Moves = movable.take(MOST_HELPERS).collect();
    if possible.is_empty() {
        return;
    }
    let stacks = Stacks::of(context, &possible);
    let mut moves = stacks.choose(&possible);
    let (mut model, planned) = (Model::new(context), moves.len());
    moves.retain(|&helper, objects| {
        let bid = Bid { rewrite: Rewrite::Stack, extra: objects.len() as u64, sheds_stack: false };
        let price = model.afford_to_save_stack(helper, bid);
        price
            .inspect_err(|it| context.missed("Registers", objects[0].0, || format!("stays in its frame: {it}")))
            .is_ok()
    });
    if moves.len() < planned {
        moves = stacks.choose(&moves);
    }
    for (helper, objects) in moves.into_iter().filter(|(helper, _)| context.permits("SharedFrame", *helper)) {
        let bytes: u64 = objects.iter().map(|it| it.1).sum();
        context.applied("SharedFrame", helper, || format!("{bytes} bytes move to the frames of its callers"));
        apply(context, helper, &objects, stack);
    }
}

fn movable(context: &Context, helper: Function) -> Option<Vec<(Inst, u64)>> {
    let objects = helper.entry().instructions().filter(|it| helper.is_local() && it.is(Opcode::Alloca));
    let objects = objects.filter_map(|object| Some((object, context.module.layout().alloca_size(object)?)));
    let objects =
        Vec::from_iter(objects.filter(|it| it.1 >= FEWEST_BYTES && !it.0.is_swift_error()).take(MOST_OBJECTS));
    let allows = |it: Function| context.may_change(it) && Stance::of(it, Rewrite::Stack) != Stance::Hold;
    let suits = |call: &Call| call.function() != helper && allows(call.function()) && !call.is_must_tail();
    let has_plain_calls = |calls: Vec<Call>| (1..=MOST_CALLS).contains(&calls.len()) && calls.iter().all(suits);
    // Assembly may need the address in a scalar register, and a parameter is not known to be uniform.
    let is_assembly = |call: Call| call.inline_asm().is_some_and(|it| it.constraints.contains('s'));
    let is_movable = !objects.is_empty()
        && allows(helper)
        && !gpu::of(context.module).is_entry_point(helper)
        && is_private(context, helper.global())
        && helper.direct_calls().is_some_and(has_plain_calls)
        && can_change_signature(helper)
        && can_copy(helper)
        && !helper.calls().any(is_assembly);
    is_movable.then_some(objects)
}

/// The frames of all that calls the helpers, and of all that those call.
struct Stacks {
    /// Each comes after its callees.
    frames: OrderedMap<Function, Frame>,
    /// The kernels among them, and what other modules may call.
    roots: Vec<Function>,
}

impl Stacks {
    fn of(context: &Context, moves: &Moves) -> Self {
        let (graph, gpu) = (CallGraph::of(context.module), gpu::of(context.module));
        let mut roots = Vec::from_iter(graph.reaching(moves.keys().copied(), &|_| true).into_keys());
        let reached = graph.reached_from(roots.iter().copied(), &|_| true);
        roots.retain(|&it| gpu.is_kernel(it) || !it.is_local() || it.uses_as_calls().is_none());
        let functions = graph.callees_first().into_iter().filter(|it| reached.contains_key(it));
        Self { frames: functions.map(|function| (function, Frame::of(function))).collect(), roots }
    }

    /// The stack of each root. A call that closes a cycle counts for nothing.
    fn depths(&self, moves: &Moves) -> Vec<u64> {
        let moved = |function: Function| moves.get(&function).map_or(&[][..], Vec::as_slice);
        let mut depths: Map<Function, u64> = Map::default();
        for (&function, frame) in &self.frames {
            let deepest = frame.callees().filter_map(|callee| depths.get(&callee).copied()).max().unwrap_or(0);
            depths.insert(function, frame.bytes(moved(function), moved).saturating_add(deepest));
        }
        self.roots.iter().map(|root| depths[root]).collect()
    }

    /// The moves that are needed for a saving which costs no root anything. One alone may save nothing, where another
    /// callee is as deep, so those of one caller are also tried together.
    fn choose(&self, possible: &Moves) -> Moves {
        let before = self.depths(&Moves::default());
        let saving = |moves: &Moves| {
            let savings =
                before.iter().zip(self.depths(moves)).map(|(old, new)| Some(old.checked_sub(new)? / FEWEST_BYTES));
            savings.sum::<Option<u64>>()
        };
        let siblings = |frame: &Frame| BTreeSet::from_iter(frame.callees().filter_map(|it| possible.get_index_of(&it)));
        let alone = (0..possible.len()).map(|index| BTreeSet::from([index]));
        let groups: OrderedSet<BTreeSet<usize>> = alone.chain(self.frames.values().map(siblings)).collect();
        let (mut moves, mut best) = (Moves::default(), Some(0));
        for group in groups.iter().take(2 * MOST_HELPERS) {
            let mut more = moves.clone();
            more.extend(group.iter().filter_map(|&index| possible.get_index(index)).map(|it| (*it.0, it.1.clone())));
            if saving(&more) > best {
                (best, moves) = (saving(&more), more);
            }
        }
        for helper in possible.keys() {
            let mut fewer = moves.clone();
            if fewer.shift_remove(helper).is_some() && saving(&fewer) >= best {
                moves = fewer;
            }
        }
        moves
    }
}

fn apply(context: &Context, helper: Function, objects: &[(Inst, u64)], stack: Space) {
    let (first, pointer) = (helper.argument_count(), context.module.pointer_type(stack));
    let pass = |call: Call| {
        call.clear_tail();
        call.attributes(Slot::Function).remove("memory");
        objects.iter().map(|&(object, size)| provide(context, call, object, size, stack)).collect()
    };
    let helper = append_parameters(context, helper, &vec![pointer; objects.len()], pass);
    helper.allow_argument_effects();
    for (parameter, &(object, size)) in helper.arguments().skip(first).zip(objects) {
        parameter.attributes().add("noalias");
        parameter.attributes().set_number("align", object.alignment().min(1 << 31));
        parameter.attributes().set_number("dereferenceable", size);
        let markers = object.users().filter(|&user| Intrinsic::of(user).is_some_and(Intrinsic::is_lifetime));
        markers.filter_map(Value::as_inst).for_each(Inst::erase);
        parameter.take_name(object.value());
        object.replace_with(Builder::before(object).cast(Opcode::AddrSpaceCast, parameter.value(), object.ty()));
    }
    context.changed(helper, Change::Instructions);
}

/// An object like the callee's, which lives for one call.
fn provide(context: &Context, call: Call, like: Inst, size: u64, stack: Space) -> Value {
    let bytes = context.module.int_type(8).array_of(size);
    let object = Builder::at_entry(call.function()).alloca(bytes, like.alignment());
    let builder = Builder::before(call.inst());
    builder.lifetime("llvm.lifetime.start", object);
    Builder::after(call.value()).expect("a plain call").lifetime("llvm.lifetime.end", object);
    let address = builder.cast_to_space(object.value(), stack);
    if let Some(cast) = address.as_inst().filter(|&it| it != object) {
        hide_operand(cast.slot(0), Purpose::Pin);
    }
    address
}
