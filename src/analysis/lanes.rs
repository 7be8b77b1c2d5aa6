//! Whether the lanes of a warp access different addresses.

use super::accesses::Access;
use crate::gpu::{Intrinsic, Special};
use crate::ir::Value;
use crate::reach;

/// The most values that one search looks at.
const MOST_STEPS: usize = 256;

/// Whether the address visibly depends on the thread's index.
pub fn differs_by_lane(read: &Access) -> bool {
    let sources = |value: Value| match (value.as_inst(), value.as_argument(), read.site.as_call()) {
        (Some(inst), ..) => inst.operands().take(MOST_STEPS).collect(),
        (_, Some(parameter), Some(call)) if call.callee() == Some(parameter.function()) => {
            vec![call.operand(parameter.index())]
        }
        _ => Vec::new(),
    };
    let mut reached = reach(read.inst.operands().filter(|operand| operand.space().is_some()), sources).take(MOST_STEPS);
    read.offsets.single().is_none()
        && reached.any(|value| Intrinsic::of(value) == Some(Intrinsic::Instruction(Special::ThreadIndex)))
}
