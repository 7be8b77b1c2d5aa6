//! `spacefold-pad-stack`: gives a 1-based stack array on AMDGPU the place before it.
//!
//! ```text
//! %array = alloca [8 x i32]                          %0 = alloca [36 x i8]
//! %before = getelementptr i8, ptr %array, i32 -4  => %array = getelementptr i8, ptr %0, i32 4
//! ```
//!
//! No generic address is right for the place before the first object on the stack. One below the window leads an access
//! with a constant offset to global memory, as the hardware looks only at the base. One at the window's far end carries
//! out of it when an index is added. Any rewrite that removes an object can make another the first.
//!
//! # Why it is sound
//!
//! The object becomes the end of a larger one, with the same alignment and lifetime.

use crate::analysis::{Derivation, Linear, addresses};
use crate::gpu::{self, Intrinsic, Target};
use crate::host::{Change, Context};
use crate::ir::{Builder, Inst, Opcode, Use, Value};
use crate::reach;

/// The most bytes before an object that it gets, and the most of its pointers that are looked at.
const MOST_BYTES: u64 = 1024;
const MOST_POINTERS: usize = 4096;

/// No step of a bisection may refuse this: the code would be wrong without it.
pub fn run(context: &Context) {
    for function in context.editable().filter(|_| gpu::of(context.module).features().stack_starts_its_window) {
        for object in Vec::from_iter(function.entry().instructions().filter(|it| it.is(Opcode::Alloca))) {
            let target = Target::of(context, function);
            let (Some(size), Some(bytes)) = (target.layout.alloca_size(object), reach_before(object, &target)) else {
                continue;
            };
            let bytes = bytes.min(MOST_BYTES).next_multiple_of(object.alignment());
            context.applied("PaddedObject", object, || {
                format!("a pointer may lie up to {bytes} bytes before this object")
            });
            pad(object, bytes, size);
            context.changed(function, Change::Instructions);
        }
    }
}

/// How far before the object a pointer may lie that is generic, or that goes where it may become so.
fn reach_before(object: Inst, target: &Target) -> Option<u64> {
    let passes_on = |user: &Value| user.space().is_some() && Derivation::of(*user, target) != Derivation::Root;
    let web = |seeds: Vec<Value>| reach(seeds, |it: Value| it.users().filter(passes_on)).take(MOST_POINTERS);
    let steps = web(vec![object.value()]).filter_map(|pointer| Some((pointer, step_back(pointer, object, target)?)));
    let (pointers, bytes): (Vec<Value>, Vec<u64>) = steps.unzip();
    let stays = |at: Use| {
        let is_access = |user: Inst| addresses(user).iter().any(|it| it.index == at.index);
        passes_on(&at.user) || at.user.is(Opcode::ICmp) || at.inst().is_some_and(is_access)
    };
    let gets_out = |pointer: Value| pointer.space() == target.flat || !pointer.uses().into_iter().all(stays);
    bytes.into_iter().max().filter(|_| web(pointers).any(gets_out))
}

/// The bytes by which a GEP visibly goes back, unless it stays in the object. An index that is subtracted counts as one.
fn step_back(pointer: Value, object: Inst, target: &Target) -> Option<u64> {
    let own = pointer.is(Opcode::GetElementPtr).then(|| target.layout.gep_terms(pointer))??;
    let by_index = |&(index, scale): &(Value, i64)| {
        let index = if index.is(Opcode::SExt) || index.is(Opcode::Trunc) { index.operand(0) } else { index };
        let count = match index.operator()? {
            Opcode::Sub => 1,
            Opcode::Add | Opcode::Xor => index.operand(1).as_int().filter(|&it| it < 0)?.unsigned_abs(),
            _ => return None,
        };
        Some(count.saturating_mul(scale.unsigned_abs()))
    };
    let back = own.scaled.iter().filter_map(by_index).fold(0, u64::saturating_add);
    (own.constant < 0 || back > 0).then_some(())?;
    let whole = Linear::indexed(pointer, target.layout);
    let offset = if whole.base == object.value() { whole.offset } else { own.constant.min(0) };
    u64::try_from(i128::from(back) - i128::from(offset)).ok().filter(|&bytes| bytes > 0)
}

fn pad(object: Inst, bytes: u64, size: u64) {
    let builder = Builder::before(object);
    let whole = builder.alloca(object.ty().with_int_bits(8).array_of(size.saturating_add(bytes)), object.alignment());
    for marker in object.users().filter_map(Value::as_inst) {
        let name = marker.as_call().filter(|&it| Intrinsic::of(it).is_some_and(Intrinsic::is_lifetime));
        if let Some(name) = name.and_then(|it| it.intrinsic()) {
            Builder::before(marker).lifetime(name, whole);
            marker.erase();
        }
    }
    let start = builder.cast(Opcode::AddrSpaceCast, builder.offset_by(whole.value(), bytes as i64, true), object.ty());
    start.take_name(object.value());
    object.replace_with(start);
}
