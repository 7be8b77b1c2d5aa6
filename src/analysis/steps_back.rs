//! How far before a stack object a program visibly puts a pointer, as it does for an array that it indexes from 1.

use super::address::addresses;
use super::index::{Effort, bounded_values};
use super::linear::Linear;
use crate::gpu::{Intrinsic, Target};
use crate::host::Context;
use crate::ir::{Function, Inst, Opcode, Use, Value};
use crate::{Map, reach};

/// The most pointers of one root that are looked at, and the most calls that it is followed through.
const MOST_POINTERS: usize = 4096;
const MOST_CALLS: usize = 8;
/// The most values of an index that are told apart, and the most steps that it is taken apart in.
const FEW_VALUES: usize = 8;
const MOST_STEPS: usize = 8;

pub struct StepsBack<'a> {
    context: &'a Context<'a>,
    parameters: Map<Value, Option<u64>>,
    depth: usize,
}

impl<'a> StepsBack<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, parameters: Map::default(), depth: 0 }
    }

    /// How far before an alloca or a parameter a pointer may lie that is generic, may become so, or is compared by order.
    pub fn before(&mut self, root: Value) -> Option<u64> {
        let function = root.as_inst().map(|it| it.function()).or(root.as_argument().map(|it| it.function()))?;
        let target = Target::of(self.context, function);
        let (mut stepped, mut own, mut in_callees) = (Vec::new(), None, None);
        for pointer in web(vec![root]) {
            // A callee's own access at `p[-1]` is to a valid address.
            let matters = |_: &u64| root.is(Opcode::Alloca) || !pointer.uses().into_iter().all(is_access);
            if let Some(bytes) = step_back(pointer, root, &target).filter(matters) {
                stepped.push(pointer);
                own = own.max(Some(bytes));
            }
            for bytes in pointer.uses().into_iter().filter_map(|at| self.in_callee(at)) {
                in_callees = in_callees.max(before_root(&Linear::indexed(pointer, target.layout), root, bytes));
            }
        }
        // Nothing is below the first object, so a loop that walks down it would not end.
        let is_equality = |user: Inst| user.is(Opcode::ICmp) && !user.is_ordered_comparison();
        let stays = |at: Use| passes_on(at) || at.inst().is_some_and(is_equality) || is_access(at);
        let gets_out = |pointer: Value| {
            pointer.space().is_none() || pointer.space() == target.flat || !pointer.uses().into_iter().all(stays)
        };
        own.filter(|_| web(stepped).any(gets_out)).max(in_callees)
    }

    fn in_callee(&mut self, at: Use) -> Option<u64> {
        let call = at.user.as_call().filter(|call| at.index < call.argument_count())?;
        let has_it = |callee: &Function| !callee.is_declaration() && at.index < callee.argument_count();
        let parameter = call.callee().filter(has_it)?.argument(at.index).value();
        if self.depth < MOST_CALLS && !self.parameters.contains_key(&parameter) {
            self.parameters.insert(parameter, None);
            self.depth += 1;
            let bytes = self.before(parameter);
            self.depth -= 1;
            self.parameters.insert(parameter, bytes);
        }
        *self.parameters.get(&parameter)?
    }
}

fn web(seeds: Vec<Value>) -> impl Iterator<Item = Value> {
    reach(seeds, |it: Value| it.uses().into_iter().filter(|&at| passes_on(at)).map(|at| at.user)).take(MOST_POINTERS)
}

/// Whether the user is the same address or one near it, as a pointer or a number.
fn passes_on(at: Use) -> bool {
    use Opcode::*;
    match at.user.operator() {
        Some(AddrSpaceCast | BitCast | Freeze | PtrToInt | IntToPtr | Phi | Select) => true,
        Some(InsertElement | ShuffleVector) => at.index < 2,
        Some(GetElementPtr | ExtractElement) => at.index == 0,
        Some(Add) => at.user.operand(1).as_int().is_some(),
        Some(Call) => at.index == 0 && matches!(Intrinsic::of(at.user), Some(Intrinsic::Mask | Intrinsic::Identity)),
        _ => false,
    }
}

fn is_access(at: Use) -> bool {
    at.inst().is_some_and(|user| addresses(user).iter().any(|it| it.index == at.index))
}

/// How far before the root it is, if so many bytes before the constant part of a place.
fn before_root(place: &Linear, root: Value, back: u64) -> Option<u64> {
    let offset = if place.base == root { place.offset } else { place.offset.min(0) };
    Some(back.saturating_add_signed(-offset)).filter(|&bytes| bytes > 0)
}

/// The bytes by which one step goes before the root.
fn step_back(pointer: Value, root: Value, target: &Target) -> Option<u64> {
    if pointer.is(Opcode::Add) {
        let (word, bytes) = (pointer.operand(0), pointer.operand(1).as_int().filter(|&it| it < 0)?.unsigned_abs());
        let from = if word.is(Opcode::PtrToInt) { word.operand(0) } else { return Some(bytes) };
        return before_root(&Linear::indexed(from, target.layout), root, bytes);
    }
    let own = pointer.is(Opcode::GetElementPtr).then(|| target.layout.gep_terms(pointer))??;
    let back = |&(index, scale): &(Value, i64)| by_index(index, scale, target);
    (own.constant < 0 || own.scaled.iter().any(|it| back(it).bytes > 0)).then_some(())?;
    let whole = Linear::indexed(pointer, target.layout);
    let is_compared =
        || web(vec![pointer]).flat_map(Value::users).filter_map(Value::as_inst).any(Inst::is_ordered_comparison);
    let size = || root.as_inst().and_then(|object| target.layout.alloca_size(object));
    match whole.terms[..] {
        // As in `array - lowest`, which is before the object whatever the number.
        [term] if whole.base == root && root.is(Opcode::Alloca) && whole.offset <= 0 && back(&term).is_negation => {
            Some(u64::MAX)
        }
        // A cursor that strides down stops at most its object's length before that.
        [term] if whole.base.is(Opcode::Phi) && back(&term).is_negation && is_compared() && size().is_some() => size(),
        _ => before_root(&whole, root, whole.terms.iter().map(|it| back(it).bytes).fold(0, u64::saturating_add)),
    }
}

#[derive(Default)]
struct Back {
    bytes: u64,
    is_negation: bool,
}

/// How far back an index leads. A number that is subtracted counts as one.
fn by_index(mut index: Value, mut scale: i64, target: &Target) -> Back {
    use Opcode::*;
    let units = |count: i64, scale: i64| count.saturating_mul(scale).min(0).unsigned_abs();
    let mut back = Back::default();
    for _ in 0..MOST_STEPS {
        let constant = || index.operand(1).as_int();
        (index, scale) = match index.operator() {
            _ if index.ty().int_bits() == Some(1) => {
                return Back { bytes: back.bytes.saturating_add(units(-1, scale)), ..back };
            }
            Some(SExt | Trunc) => (index.operand(0), scale),
            Some(Mul) if constant().is_some() => (index.operand(0), scale.saturating_mul(constant().unwrap_or(1))),
            Some(Shl) if constant().is_some_and(|it| (0..32).contains(&it)) => {
                (index.operand(0), scale.saturating_mul(1 << constant().unwrap_or(0)))
            }
            Some(Sub) if index.operand(0).is_zero() => (index.operand(1), scale.saturating_neg()),
            Some(Sub) => return Back { bytes: back.bytes.saturating_add(scale.unsigned_abs()), ..back },
            Some(Add | Xor) if constant().is_some_and(|it| it < 0) && scale > 0 => {
                back.bytes = back.bytes.saturating_add(units(constant().unwrap_or(0), scale));
                (index.operand(0), scale)
            }
            Some(Select | Phi | ZExt) => {
                let values = bounded_values(index, target.analyses, FEW_VALUES, Effort::Quick).values(FEW_VALUES);
                let Some(values) = values else { break };
                let most = values.into_iter().map(|it| units(it, scale)).max().unwrap_or(0);
                return Back { bytes: back.bytes.saturating_add(most), ..back };
            }
            _ => break,
        };
    }
    Back { bytes: back.bytes.saturating_add(units(1, scale)), is_negation: scale < 0 }
}
