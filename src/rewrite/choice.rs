//! Takes a choice among pointers apart.

use crate::ir::{Builder, Inst, Opcode, Value};

/// A condition and two pointers, of which a select or a phi is the first if that holds, and otherwise the second.
///
/// The first pointer of a phi is its first operand. Each of the two is poison on the other's edges, so LLVM makes the
/// plain value of it wherever that is available.
pub fn as_select(choice: Inst) -> (Value, [Value; 2]) {
    if choice.is(Opcode::Select) {
        return (choice.operand(0), [choice.operand(1), choice.operand(2)]);
    }
    let (first, flag, poison) = (choice.operand(0), choice.ty().with_int_bits(1), choice.ty().poison());
    let phi = |value: &dyn Fn(Value) -> Value| {
        let incoming = choice.operands().enumerate().map(|(index, arm)| (value(arm), choice.incoming_block(index)));
        Builder::phi(choice.block(), &Vec::from_iter(incoming)).value()
    };
    let arms = [true, false].map(|side| phi(&|arm| if (arm == first) == side { arm } else { poison }));
    (phi(&|arm| flag.int((arm == first).into())), arms)
}
