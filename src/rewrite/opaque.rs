//! Pointers that LLVM's passes cannot see through, and that cost no instruction.
//!
//! ```text
//! call void @f(ptr %p)    =>    %0 = call ptr @llvm.ptr.annotation(ptr %p, ptr null, ptr null, i32 1, ptr null)
//!                               call void @f(ptr %0)
//! ```
//!
//! The intrinsic returns its operand. No IR pass knows that, and instruction selection drops it. So we can keep a later
//! run of LLVM from [replacing an object](super::pin) or from [learning a space](super::seal).

use crate::ir::{Builder, Call, Inst, Use, Value};

/// Why a pointer is opaque.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    Pin = 1,
    Seal = 2,
}

/// Gives the user an opaque form of its operand. It must not be a phi.
pub fn hide_operand(at: Use, purpose: Purpose) {
    let user = at.inst().expect("an instruction's use");
    user.set_operand(at.index, Builder::before(user).annotated(at.get(), purpose as u32));
    user.function().allow_hidden_effects();
}

/// Gives all users an opaque form of the instruction's result.
pub fn hide_result(inst: Inst, purpose: Purpose) {
    let Some(builder) = Builder::after(inst.value()) else { return };
    let hidden = builder.annotated(inst.value(), purpose as u32);
    inst.replace_uses_with(hidden);
    hidden.as_inst().expect("a call").set_operand(0, inst.value());
    inst.function().allow_hidden_effects();
}

/// The call that makes `pointer` opaque for that purpose, if it is one. A user's annotation always has a text.
pub fn hider(pointer: Value, purpose: Purpose) -> Option<Call> {
    pointer.as_call().filter(|call| {
        call.intrinsic() == Some("llvm.ptr.annotation")
            && call.operand(1).is_zero()
            && call.operand(3).as_int() == Some(purpose as i64)
    })
}
