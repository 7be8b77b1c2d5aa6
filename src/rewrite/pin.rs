//! Keeps a claim about a stack address true, whatever LLVM runs after us.
//!
//! ```text
//! %table = alloca [8 x float]                          %table = alloca [8 x float]
//! call void @llvm.memcpy(ptr %table, ptr @values)      call void @llvm.memcpy(ptr %table, ptr @values)
//! call void @reads_it_as_stack(ptr %table)       =>    %0 = call ptr @llvm.ptr.annotation(ptr %table, ...)
//!                                                      call void @reads_it_as_stack(ptr %0)
//! ```
//!
//! # Why it is enough
//!
//! LLVM puts another object in the place of one on the stack in four ways, and each needs what a pin takes away:
//!
//! | Pass | Needs |
//! |---|---|
//! | InstCombine, for a copy of a constant | To understand every use of the object |
//! | MemCpyOpt, for the result of a call | The same |
//! | MemCpyOpt, for an argument that is only read | To see that the argument is the object |
//! | The inliner, for a `byval` parameter | A callee that writes no memory at all |
//!
//! A claim is a cast from the generic space to the stack. Its operand is computed from the object in that function, or
//! was handed over: passed, stored, returned or made an integer. So every such cast and hand-over gets an
//! [opaque](super::opaque) pointer. Only the function that owns an object, and those that it calls, run while it lives.

use super::opaque::{Purpose, hidden_by, hide_operand};
use crate::analysis::{CallGraph, addresses};
use crate::gpu::{self, GpuRef, Intrinsic, Memory};
use crate::host::{Change, Context};
use crate::ir::{Call, Function, Inst, Opcode, Space, Use, Value};
use crate::{OrderedSet, Set};

/// Pins what the claims in these functions rest on, in them and in all that call them.
pub fn in_callers_too(context: &Context, functions: impl IntoIterator<Item = Function>) {
    let Some(pins) = Pins::of(context) else { return };
    let claiming: Vec<Function> = functions.into_iter().filter(|&it| pins.has_claim(it)).collect();
    if !claiming.is_empty() {
        let claiming = CallGraph::of(context.module).reaching(claiming, &|call| context.may_change(call.function()));
        claiming.keys().for_each(|&function| pins.pin(function, |callee| claiming.contains_key(&callee)));
    }
}

/// Pins what a function's claims about its own objects rest on.
pub fn in_function(context: &Context, function: Function) {
    if let Some(pins) = Pins::of(context).filter(|pins| pins.has_claim(function)) {
        pins.pin(function, |_| false);
    }
}

struct Pins<'a> {
    context: &'a Context<'a>,
    gpu: GpuRef,
    stack: Space,
}

impl<'a> Pins<'a> {
    fn of(context: &'a Context) -> Option<Self> {
        let gpu = gpu::of(context.module);
        Some(Self { context, gpu, stack: gpu.space(Memory::Local)? })
    }

    fn is_claim(&self, inst: Inst) -> bool {
        is_cast(inst, Space::GENERIC, self.stack)
    }

    fn has_claim(&self, function: Function) -> bool {
        function.instructions().any(|inst| self.is_claim(inst))
    }

    fn pin(&self, function: Function, claims: impl Fn(Function) -> bool) {
        let is_generic = |pointer: Value| pointer.space() == Some(Space::GENERIC) && !pointer.ty().is_vector();
        let parameters =
            function.arguments().filter(|it| it.attributes().has("byval") && !self.gpu.is_kernel(function));
        let objects =
            function.instructions().filter(|&it| it.is(Opcode::Alloca) || is_cast(it, self.stack, Space::GENERIC));
        let roots = parameters.map(Value::from).chain(objects.map(Value::from));
        let roots: Vec<Value> = roots.filter(|&root| is_generic(root) && !root.is_swift_error()).collect();
        let (mut seen, mut ends) = (Set::default(), Vec::new());
        for root in roots.into_iter().filter(|&root| self.may_be_replaced(root)) {
            let mut work = vec![root];
            while let Some(pointer) = work.pop() {
                for at in pointer.uses() {
                    if passes_on(at.user) && is_generic(at.user) {
                        work.extend(seen.insert(at.user).then_some(at.user));
                    } else if hands_over(at, &claims) {
                        ends.push(at);
                    }
                }
            }
        }
        // No step of a bisection may refuse this: the claims would be wrong without it.
        if !ends.is_empty() {
            ends.into_iter().for_each(|at| hide_operand(at, Purpose::Pin));
            self.context.changed(function, Change::Instructions);
        }
    }

    /// An alloca is replaced only by what it is a copy of, or is copied to. One that only its own function loads from
    /// and stores scalars to is neither.
    fn may_be_replaced(&self, root: Value) -> bool {
        const MOST_POINTERS: usize = 256;
        let mut web: OrderedSet<Value> = [root].into_iter().collect();
        for next in 0..MOST_POINTERS {
            let Some(&pointer) = web.get_index(next) else { return !root.is(Opcode::Alloca) };
            for Use { user, index } in pointer.uses() {
                let is_scalar_access = match user.operator() {
                    Some(Opcode::Load) => !user.ty().is_aggregate(),
                    Some(Opcode::Store) => index == 1 && !user.operand(0).ty().is_aggregate(),
                    _ => Intrinsic::of(user).is_some_and(Intrinsic::is_lifetime),
                };
                if passes_on(user) || user.is(Opcode::AddrSpaceCast) {
                    web.insert(user);
                } else if !is_scalar_access {
                    return true;
                }
            }
        }
        true
    }
}

fn is_cast(inst: Inst, from: Space, to: Space) -> bool {
    inst.is(Opcode::AddrSpaceCast) && inst.space() == Some(to) && inst.operand(0).space() == Some(from)
}

/// Whether the user's result is a pointer into the same object, as far as LLVM can see.
fn passes_on(user: Value) -> bool {
    use Opcode::{BitCast, Freeze, GetElementPtr, Phi, Select};
    let is_seen_through = |call: Call| matches!(Intrinsic::of(call), Some(Intrinsic::Identity | Intrinsic::Mask));
    matches!(user.operator(), Some(GetElementPtr | Phi | Select | Freeze | BitCast))
        || (user.as_call().is_some_and(is_seen_through) && hidden_by(user, Purpose::Pin).is_none())
}

/// Whether a claim may come to be made of the address through this use. `claims` says whether a callee, or one of its
/// callees, makes any.
fn hands_over(at: Use, claims: impl Fn(Function) -> bool) -> bool {
    let Some(user) = at.inst() else { return false };
    if user.is(Opcode::ICmp) || addresses(user).iter().any(|address| address.index == at.index) {
        return false;
    }
    let Some(call) = user.as_call() else { return true };
    match (Intrinsic::of(call), call.callee()) {
        (Some(kind), _) => kind == Intrinsic::FromAnotherLane,
        // What comes back from unknown code is in no known space.
        (None, Some(callee)) if callee.is_declaration() => false,
        _ if at.index >= call.argument_count() || call.byval_type(at.index).is_some() => false,
        (None, Some(callee)) => claims(callee) || !call.does_not_capture(at.index),
        (None, None) => call.inline_asm().is_none(),
    }
}
