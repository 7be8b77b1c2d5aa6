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

use crate::ir::{Builder, Inst, Opcode, Space, Type, TypeKind, Use, Value};
use crate::reach;

const POINTER_FORM: &str = "llvm.ptr.annotation";
const INTEGER_FORM: &str = "llvm.annotation";

/// An aggregate with more members, or more levels, than this is left as it is.
const MOST_MEMBERS: u64 = 64;
const MOST_LEVELS: usize = 4;
/// The values that are searched for the pointer that a number was made of.
const MOST_SOURCES: usize = 32;

/// Why a pointer is opaque.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Purpose {
    /// A rewrite that has been made rests on it, so it stays for good.
    Pin = 1,
    Seal = 2,
}

/// Whether values of the type are pointers, or aggregates with some.
pub fn holds_pointers(ty: Type) -> bool {
    holds(ty, is_pointer, MOST_LEVELS)
}

/// Whether the value is or holds an address, as a pointer or as a number that LLVM could trace back to one.
pub fn holds_addresses(value: Value) -> bool {
    holds_pointers(value.ty()) || holds_numbered_addresses(value)
}

fn holds_numbered_addresses(value: Value) -> bool {
    use Opcode::*;
    let has_words = |it: &Value| holds(it.ty(), is_word, MOST_LEVELS);
    let sources = |it: Value| match it.operator() {
        Some(Phi | Select | Freeze | Add | And | Or | Xor | InsertValue | ExtractValue) | None => {
            Vec::from_iter(it.operands().take(MOST_MEMBERS as usize).filter(has_words))
        }
        _ => {
            let callee = it.as_call().and_then(|call| call.callee());
            let ends = callee.into_iter().flat_map(|it| it.blocks()).map(|block| block.terminator());
            ends.filter(|end| end.is(Return)).flat_map(|end| end.operands()).collect()
        }
    };
    reach(Some(value).filter(has_words), sources).take(MOST_SOURCES).any(|it| it.is(PtrToInt))
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Pointer(_))
}

/// A generic pointer has 64 bits, or 32 on `nvptx`.
fn is_word(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Integer(32 | 64))
}

fn holds(ty: Type, is_sought: fn(Type) -> bool, levels: usize) -> bool {
    let mut members = (0..ty.member_count().min(MOST_MEMBERS)).filter_map(|index| ty.member(index));
    is_sought(ty) || (levels > 0 && members.any(|it| holds(it, is_sought, levels - 1)))
}

/// An opaque form of a pointer, of an integer that is one, or of the addresses in an aggregate. The function must
/// [allow its effects](crate::ir::Function::allow_hidden_effects).
pub fn hidden(builder: &Builder, value: Value, purpose: Purpose) -> Value {
    let is_secret = if holds_numbered_addresses(value) { |ty| is_pointer(ty) || is_word(ty) } else { is_pointer };
    hidden_within(builder, value, purpose, is_secret, MOST_LEVELS)
}

fn hidden_within(
    builder: &Builder,
    value: Value,
    purpose: Purpose,
    is_secret: fn(Type) -> bool,
    levels: usize,
) -> Value {
    let ty = value.ty();
    match ty.kind() {
        TypeKind::Pointer(space) if purpose == Purpose::Seal && may_be_a_function(value) => {
            let word = builder.cast(Opcode::PtrToInt, value, ty.with_int_bits(builder.layout().pointer_bits(space)));
            builder.cast(Opcode::IntToPtr, annotated(builder, word, purpose), ty)
        }
        TypeKind::Pointer(_) | TypeKind::Integer(_) => annotated(builder, value, purpose),
        _ => {
            let holds_some =
                |&index: &u64| levels > 0 && ty.member(index).is_some_and(|it| holds(it, is_secret, levels));
            (0..ty.member_count().min(MOST_MEMBERS)).filter(holds_some).fold(value, |whole, index| {
                let member =
                    hidden_within(builder, builder.extract_value(value, index as u32), purpose, is_secret, levels - 1);
                builder.insert_value(whole, member, index as u32)
            })
        }
    }
}

/// The annotation has no text, and the purpose for its line.
fn annotated(builder: &Builder, value: Value, purpose: Purpose) -> Value {
    let (null, line) = (value.ty().in_space(Space::GENERIC).zero(), value.ty().with_int_bits(32).int(purpose as i64));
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

/// The pointer that `opaque` hides for that purpose, if it does. A user's annotation always has a text.
pub fn hidden_by(opaque: Value, purpose: Purpose) -> Option<Value> {
    let annotated = |value: Value| {
        let call = value.as_call().filter(|it| matches!(it.intrinsic(), Some(POINTER_FORM | INTEGER_FORM)))?;
        (call.operand(1).is_zero() && call.operand(3).as_int() == Some(purpose as i64)).then(|| call.operand(0))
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
