//! Takes a choice among pointers apart.

use crate::OrderedSet;
use crate::analysis::Linear;
use crate::ir::{Builder, Inst, Opcode, Use, Value};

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

/// Makes an access through a choice of addresses on two paths: one with the first arm, and one with the others. It
/// returns their addresses.
pub fn access_on_each_path(at: Use) -> [Value; 2] {
    let access = at.inst().expect("an instruction's use");
    let (builder, head) = (Builder::before(access), access.block());
    let choice = Linear::indexed(at.get(), builder.layout()).base;
    let (condition, arms) = as_select(choice.as_inst().expect("a choice"));
    let steps: OrderedSet<Inst> = std::iter::successors(Some(at.get()), |&it| (it != choice).then(|| it.operand(0)))
        .take_while(|&it| it != choice)
        .filter_map(Value::as_inst)
        .collect();
    let end = access.split_block("choice.end");
    let blocks = ["choice.first", "choice.other"].map(|name| builder.block(name, end));
    builder.move_to(head);
    builder.branch(condition, blocks[0], blocks[1]);
    let copies = [0, 1].map(|side| {
        builder.move_to(blocks[side]);
        let jump = builder.jump(end);
        let copy_with = |inst: Inst, index, pointer| {
            let copy = inst.duplicate_before(jump, inst.ty());
            copy.set_operand(index, pointer);
            copy.value()
        };
        let address = steps.iter().rev().fold(arms[side], |pointer, &step| copy_with(step, 0, pointer));
        (copy_with(access, at.index, address), blocks[side])
    });
    if access.is_used() {
        access.replace_uses_with(Builder::phi(end, &copies).value());
    }
    access.erase();
    copies.map(|(copy, _)| copy.operand(at.index))
}
