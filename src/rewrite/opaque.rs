//! Pointers that LLVM's passes cannot see through, and that cost no instruction.
//!
//! ```text
//! call void @f(ptr %p)    =>    %0 = call ptr @llvm.ptr.annotation(ptr %p, ptr null, ptr null, i32 1, ptr null)
//!                               call void @f(ptr %0)
//! ```
//!
//! The intrinsic returns its operand. No IR pass knows that, and instruction selection drops it. So we can keep a later
//! run of LLVM from [replacing an object](super::pin) or from [learning a space](super::seal).
//!
//! LLVM does not count that operand as taking a function's address, and would drop the function. So a pointer that may
//! turn out to be a function's goes through `llvm.annotation`, as an integer.

use crate::ir::{Builder, Call, Function, Inst, Opcode, Space, Type, TypeKind, Use, Value};
use crate::{gpu, reach};

const POINTER_FORM: &str = "llvm.ptr.annotation";
const INTEGER_FORM: &str = "llvm.annotation";

/// An aggregate with more members, or more levels, than this is left as it is.
const MOST_MEMBERS: u64 = 64;
const MOST_LEVELS: usize = 4;

/// Why a pointer is opaque.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// A rewrite that has been made rests on it, so it stays for good.
    Pin,
    /// A pin of what an inlined call passed or returned, which need not be the address of data.
    Passed,
    Seal,
}

impl Purpose {
    fn line(self) -> i64 {
        if self == Self::Seal { 2 } else { 1 }
    }
}

/// Whether values of the type are pointers, or aggregates with some.
pub fn holds_pointers(ty: Type) -> bool {
    holds_pointers_within(ty, MOST_LEVELS)
}

fn holds_pointers_within(ty: Type, levels: usize) -> bool {
    let mut members = (0..ty.member_count().min(MOST_MEMBERS)).filter_map(|index| ty.member(index));
    matches!(ty.kind(), TypeKind::Pointer(_)) || (levels > 0 && members.any(|it| holds_pointers_within(it, levels - 1)))
}

/// An opaque form of a pointer, of an integer that is one, or of the pointers in an aggregate. The function must
/// [allow its effects](crate::ir::Function::allow_hidden_effects).
pub fn hidden(builder: &Builder, value: Value, purpose: Purpose) -> Value {
    hidden_within(builder, value, purpose, MOST_LEVELS)
}

fn hidden_within(builder: &Builder, value: Value, purpose: Purpose, levels: usize) -> Value {
    let ty = value.ty();
    match ty.kind() {
        TypeKind::Pointer(space) if purpose != Purpose::Pin && may_be_a_function(value) => {
            let word = builder.cast(Opcode::PtrToInt, value, ty.with_int_bits(builder.layout().pointer_bits(space)));
            builder.cast(Opcode::IntToPtr, annotated(builder, word, purpose), ty)
        }
        TypeKind::Pointer(_) | TypeKind::Integer(_) => annotated(builder, value, purpose),
        _ => {
            let holds_some = |&index: &u64| levels > 0 && ty.member(index).is_some_and(holds_pointers);
            (0..ty.member_count().min(MOST_MEMBERS)).filter(holds_some).fold(value, |whole, index| {
                let member = hidden_within(builder, builder.extract_value(value, index as u32), purpose, levels - 1);
                builder.insert_value(whole, member, index as u32)
            })
        }
    }
}

/// The annotation has no text, and the purpose for its line.
fn annotated(builder: &Builder, value: Value, purpose: Purpose) -> Value {
    let (null, line) = (value.ty().in_space(Space::GENERIC).zero(), value.ty().with_int_bits(32).int(purpose.line()));
    let (name, count) = if value.space().is_some() { (POINTER_FORM, 5) } else { (INTEGER_FORM, 4) };
    let call = builder.intrinsic(name, &[value.ty(), null.ty()], &[value, null, null, line, null][..count]);
    call.expect("every LLVM has that intrinsic")
}

fn may_be_a_function(pointer: Value) -> bool {
    let is_data = |it: Value| match it.as_argument() {
        Some(parameter) => parameter.attributes().has_any(&["byval", "byref", "dereferenceable"]),
        None => it.is(Opcode::GetElementPtr) || it.is(Opcode::Alloca) || it.as_variable().is_some(),
    };
    let uncast = if pointer.is(Opcode::AddrSpaceCast) { pointer.operand(0) } else { pointer };
    pointer.space() == Some(Space::GENERIC) && !is_data(uncast)
}

/// Gives the user an opaque form of its operand. It must not be a phi.
pub fn hide_operand(at: Use, purpose: Purpose) {
    let user = at.inst().expect("an instruction's use");
    hide_with(&Builder::before(user), at, purpose);
}

/// The same, but as early as can be, so that a value which does not change in a loop is hidden before the loop.
pub fn hide_operand_at_its_source(at: Use, purpose: Purpose) {
    let user = at.inst().expect("an instruction's use");
    hide_with(&Builder::after(at.get()).unwrap_or_else(|| Builder::before(user)), at, purpose);
}

fn hide_with(builder: &Builder, at: Use, purpose: Purpose) {
    let user = at.inst().expect("an instruction's use");
    user.set_operand(at.index, hidden(builder, at.get(), purpose));
    user.function().allow_hidden_effects();
}

/// Gives all users an opaque form of the instruction's result.
pub fn hide_result(inst: Inst, purpose: Purpose) {
    let (Some(builder), uses) = (Builder::after(inst.value()), inst.uses()) else { return };
    let hidden = hidden(&builder, inst.value(), purpose);
    uses.iter().filter_map(|at| Some((at.inst()?, at.index))).for_each(|(user, index)| user.set_operand(index, hidden));
    inst.function().allow_hidden_effects();
}

/// Makes opaque each number that a generic or global address is turned into, as LLVM can undo much arithmetic on one. It is false
/// if some number has no opaque form.
pub fn hide_numbered_addresses(function: Function) -> bool {
    let gpu = gpu::of(function.module());
    let is_wide = |space: Space| space == Space::GENERIC || gpu.is_global(space);
    let is_number = |it: Value| it.is(Opcode::PtrToInt) && it.operand(0).space().is_some_and(is_wide);
    let is_compound = |it: &Value| it.is_constant_expression() || it.is_constant_aggregate();
    let holds_one = |it: Value| reach([it], |it: Value| it.operands().filter(is_compound)).any(is_number);
    let is_annotation = |it: Value| it.as_call().and_then(Call::intrinsic) == Some(INTEGER_FORM);
    let mut is_whole = true;
    for inst in Vec::from_iter(function.instructions().filter(|it| !is_annotation(it.value()))) {
        for (index, operand) in inst.operands().enumerate().filter(|(_, it)| is_compound(it) && holds_one(*it)) {
            let has_form = operand.ty().int_bits().is_some() && !operand.ty().is_vector() && !inst.is(Opcode::Phi);
            is_whole &= has_form;
            has_form.then(|| hide_operand(inst.slot(index), Purpose::Pin));
        }
        if is_number(inst.value()) && !inst.users().all(is_annotation) {
            is_whole &= !inst.ty().is_vector();
            hide_result(inst, Purpose::Pin);
        }
    }
    is_whole
}

/// The pointer that `opaque` hides for that purpose, if it does. A user's annotation always has a text.
pub fn hidden_by(opaque: Value, purpose: Purpose) -> Option<Value> {
    let annotated = |value: Value| {
        let call = value.as_call().filter(|it| matches!(it.intrinsic(), Some(POINTER_FORM | INTEGER_FORM)))?;
        (call.operand(1).is_zero() && call.operand(3).as_int() == Some(purpose.line())).then(|| call.operand(0))
    };
    if !opaque.is(Opcode::IntToPtr) {
        return annotated(opaque).filter(|_| opaque.space().is_some());
    }
    let word = annotated(opaque.operand(0)).filter(|word| word.is(Opcode::PtrToInt))?;
    Some(word.operand(0)).filter(|pointer| pointer.ty() == opaque.ty())
}

/// Gives the users of `opaque` the pointer that it hides for that purpose, if it does.
pub fn reveal(opaque: Inst, purpose: Purpose) {
    let Some(pointer) = hidden_by(opaque.value(), purpose) else { return };
    opaque.replace_uses_with(pointer);
    let mut step = Some(opaque);
    while let Some(inst) = step.filter(|inst| inst.value() != pointer && !inst.is_used()) {
        step = inst.operand(0).as_inst();
        inst.erase();
    }
}
