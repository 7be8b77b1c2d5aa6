//! `spacefold-memmoves`: mends each `memmove` that [NVPTX would lose](crate::rewrite::memmove).
//!
//! ```text
//! call void @llvm.memmove(ptr %to, ptr addrspace(3) %from, i64 %n)    =>    call void @llvm.memmove(ptr %to, ptr %cast, i64 %n)
//! ```
//!
//! Our passes leave none, but LLVM's may then merge two narrowed `memcpy`s into one. So this runs after them all.
//!
//! # Why it is sound
//!
//! A cast names the same bytes, and two memories that share none cannot overlap.

use crate::host::{Change, Context};
use crate::rewrite::memmove::{is_at_risk, mend};
use crate::target::{Gpu, Target};

pub fn run(context: &Context) {
    if Gpu::of(context.module) != Some(Gpu::Nvptx) {
        return;
    }
    let overloads = context.module.functions().filter(|function| function.intrinsic() == Some("llvm.memmove"));
    let calls: Vec<_> = overloads.flat_map(|overload| overload.uses()).filter_map(|at| at.user.as_call()).collect();
    for call in calls {
        let target = Target::of(context, call.function());
        // The code would be wrong without this, so bisection cannot refuse it. Nor can a function that has opted out,
        // as narrowed code may have been inlined there.
        if is_at_risk(call, &target) {
            mend(call, &target);
            context.changed(call.function(), Change::Instructions);
            context.applied("MendedMove", call, || "memmove between two spaces is kept from being dropped".into());
        }
    }
}
