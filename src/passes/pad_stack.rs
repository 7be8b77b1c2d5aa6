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

use crate::analysis::StepsBack;
use crate::gpu::{self, Intrinsic};
use crate::host::{Change, Context};
use crate::ir::{Builder, Inst, Opcode, Value};

/// The most bytes before an object that it gets, unless its alignment is larger.
const MOST_BYTES: u64 = 1024;

/// No step of a bisection may refuse this: the code would be wrong without it.
pub fn run(context: &Context) {
    let (layout, mut steps) = (context.module.layout(), StepsBack::new(context));
    for function in context.editable().filter(|_| gpu::of(context.module).features().stack_starts_its_window) {
        let objects = function.entry().instructions().filter(|it| it.is(Opcode::Alloca));
        let plan = |object: Inst| Some((object, layout.alloca_size(object)?, steps.before(object.value())?));
        for (object, size, bytes) in Vec::from_iter(objects.filter_map(plan)) {
            let bytes = bytes.min(MOST_BYTES).next_multiple_of(object.alignment());
            context.applied("PaddedObject", object, || {
                format!("a pointer may lie up to {bytes} bytes before this object")
            });
            pad(object, bytes, size);
            context.changed(function, Change::Instructions);
        }
    }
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
