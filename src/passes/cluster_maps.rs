//! `spacefold-cluster-maps`: tells LLVM that an address which is mapped into a cluster has escaped.
//!
//! ```text
//! %to = call ptr @mapa(ptr %tile, i32 %rank)    =>    %0 = call ptr @llvm.ptr.annotation(ptr %tile, ...)
//!                                                     %to = call ptr @mapa(ptr %0, i32 %rank)
//! ```
//!
//! The intrinsic claims not to capture its operand, so LLVM takes its result for another object. With the block's own
//! rank it is the same one. A `memmove` between the two would become a forward copy, and a load would miss a store.
//!
//! # Why it is sound
//!
//! The annotation returns its operand.

use crate::gpu::{Intrinsic, Special};
use crate::host::{Change, Context};
use crate::rewrite::{Purpose, hidden_by, hide_operand};

pub fn run(context: &Context) {
    let maps = context
        .module
        .functions()
        .filter(|&it| Intrinsic::declared_by(it) == Some(Intrinsic::Instruction(Special::MapsToCluster)));
    for call in maps.flat_map(|map| map.call_sites()).filter(|call| context.may_change(call.function())) {
        if hidden_by(call.operand(0), Purpose::Pin).is_none() && context.permits("MappedAddress", call) {
            hide_operand(call.slot(0), Purpose::Pin);
            context.applied("MappedAddress", call, || {
                "LLVM is told that the mapped address may be this block's own".into()
            });
            context.changed(call.function(), Change::Instructions);
        }
    }
}
