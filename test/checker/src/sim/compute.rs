//! Operations whose result depends on their operands alone. Constant expressions use them too.

use super::memory::{Memory, Seat};
use super::numbers::{self, Flags, Intrinsic};
use super::value::{Kind, Shape, Val, signed, truncate};
use super::{Run, Stop, fault};
use crate::llvm::IntPredicate::{self, *};
use crate::llvm::Opcode::{self, *};
use std::rc::Rc;

const INBOUNDS: u32 = 1;
const NO_SIGNED_WRAP: u32 = 2;
const NO_UNSIGNED_WRAP: u32 = 4;

pub struct Pure {
    pub rule: Rule,
    /// The type of the first operand.
    pub from: Rc<Shape>,
    pub to: Rc<Shape>,
}

/// What one index of a `getelementptr` adds.
pub enum Step {
    Field(u64),
    Scaled { scale: u64, index_bits: u32 },
}

pub enum Rule {
    Binary(Opcode, Flags),
    /// The wrapped result, and whether it overflowed as an unsigned number.
    WithCarry(Opcode),
    Cast(Opcode, Flags),
    CompareIntegers(IntPredicate, Flags),
    CompareReals(u32),
    Intrinsic(Intrinsic),
    Reduce(Box<Rule>),
    Offset {
        steps: Vec<Step>,
        flags: u32,
    },
    Select,
    Freeze,
    Extract(Vec<u32>),
    Insert(Vec<u32>),
    FirstSetLane,
    ExtractLane,
    InsertLane,
    ExtractLanes,
    InsertLanes,
    Shuffle(Vec<i32>),
}

impl Pure {
    pub fn apply(&self, operands: &[Val], memory: &Memory, seat: Seat) -> Run<Val> {
        let first = &operands[0];
        let no_lane = Val::Poison("a lane that does not exist");
        let lane = |index: &Val| match index {
            Val::Bits(index) if *index < first.members().len() as u128 => Some(*index as u32),
            _ => None,
        };
        Ok(match &self.rule {
            Rule::Cast(LLVMBitCast, _) => reinterpret(first, &self.from, &self.to),
            Rule::WithCarry(opcode) => match operands {
                [Val::Bits(a), Val::Bits(b)] => {
                    let exact = Flags { no_unsigned_wrap: true, ..Flags::default() };
                    let result = |flags| numbers::binary(*opcode, flags, *a, *b, &self.from);
                    let parts = [result(Flags::default()).unwrap_or_default(), result(exact).is_none().into()];
                    Val::List(parts.map(Val::Bits).into())
                }
                [Val::List(_), _] => return Err(Stop::Unsupported("a vector with carries".into())),
                _ => self.to.filled(&Val::Poison("arithmetic on poison")),
            },
            Rule::Select => select(first, &operands[1], &operands[2], &self.to),
            Rule::Freeze => freeze(first),
            Rule::Extract(path) => path.iter().fold(first, |list, &at| list.lane(at as usize)).clone(),
            Rule::Insert(path) => insert(first, path, &operands[1]),
            Rule::FirstSetLane => {
                let at = first.members().iter().take_while(|lane| **lane == Val::Bits(0)).count();
                first.members().get(at).filter(|lane| lane.used().is_err()).cloned().unwrap_or((at as u64).into())
            }
            Rule::ExtractLane => lane(&operands[1]).map_or(no_lane, |at| first.lane(at as usize).clone()),
            Rule::InsertLane => match lane(&operands[2]) {
                Some(at) => insert(first, &[at], &operands[1]),
                None => self.to.filled(&no_lane),
            },
            Rule::ExtractLanes => {
                let lanes = &first.members()[operands[1].used()? as usize..];
                Val::List(lanes[..self.to.members.len()].iter().cloned().collect())
            }
            Rule::InsertLanes => {
                let lanes = (operands[2].used()? as u32..).zip(operands[1].members());
                lanes.fold(first.clone(), |whole, (at, lane)| insert(&whole, &[at], lane))
            }
            Rule::Shuffle(mask) => {
                let both = [first.members(), operands[1].members()].concat();
                Val::List(mask.iter().map(|&at| both.get(at as usize).unwrap_or(&no_lane).clone()).collect())
            }
            Rule::Reduce(rule) => {
                let mut lanes = first.members()[1..].iter().cloned();
                lanes.try_fold(first.lane(0).clone(), |sum, next| self.scalar(rule, &[sum, next], memory, seat))?
            }
            rule if self.to.kind == Kind::Vector => {
                let lanes = (0..self.to.members.len()).map(|index| {
                    let lane: Vec<_> = operands.iter().map(|operand| operand.lane(index).clone()).collect();
                    self.scalar(rule, &lane, memory, seat)
                });
                Val::List(lanes.collect::<Run<_>>()?)
            }
            rule => self.scalar(rule, operands, memory, seat)?,
        })
    }

    fn scalar(&self, rule: &Rule, operands: &[Val], memory: &Memory, seat: Seat) -> Run<Val> {
        if matches!(rule, Rule::Binary(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem, _)) && operands[1].used()? == 0 {
            return fault("division by zero");
        }
        let mut bits = [0; 3];
        for (index, operand) in operands.iter().enumerate() {
            match (operand, bits.get_mut(index)) {
                (Val::Poison(_), _) => return Ok(operand.clone()),
                (_, Some(bits)) => *bits = operand.used()?,
                _ => {}
            }
        }
        let ([a, b, _], from, to) = (bits, self.from.scalar(), self.to.scalar());
        let result = match rule {
            Rule::Cast(LLVMAddrSpaceCast, _) => return Ok(memory.cast(a as u64, from.space(), to.space())),
            Rule::Offset { steps, flags } => return offset(steps, *flags, operands, to, memory, seat),
            Rule::Binary(opcode, flags) => numbers::binary(*opcode, *flags, a, b, to),
            Rule::Cast(opcode, flags) => numbers::cast(*opcode, *flags, a, from, to),
            Rule::CompareIntegers(LLVMIntUGT | LLVMIntUGE | LLVMIntULT | LLVMIntULE, _)
                if [a, b].iter().any(|&address| memory.might_wrap(seat, from.space(), address as u64)) =>
            {
                return fault("out of bounds: an address before its object is compared in a space that starts at 0");
            }
            Rule::CompareIntegers(test, flags) => numbers::compare_integers(*test, *flags, a, b, from.bits),
            Rule::CompareReals(test) => Some(numbers::compare_reals(*test, a, b, from)),
            Rule::Intrinsic(intrinsic) => numbers::intrinsic(*intrinsic, bits, from),
            _ => return Err(Stop::Unsupported("a vector operation on scalars".into())),
        };
        let broken = Val::Poison("arithmetic that overflows or breaks its flags");
        Ok(result.map_or(broken, |bits| Val::Bits(truncate(bits, to.bits))))
    }
}

fn offset(steps: &[Step], flags: u32, operands: &[Val], pointer: &Shape, memory: &Memory, seat: Seat) -> Run<Val> {
    let (base, width) = (operands[0].address()?, pointer.bits);
    let at = memory.locate(seat, pointer.space(), base);
    let mut total = 0i128;
    for (step, index) in steps.iter().zip(&operands[1..]) {
        let added = match *step {
            Step::Field(offset) => offset.into(),
            Step::Scaled { scale, index_bits } => signed(index.used()?, index_bits.min(width)) * i128::from(scale),
        };
        total += added;
        let wraps = !(0..1 << width).contains(&(i128::from(base) + total));
        if flags & INBOUNDS != 0 && added != 0 && !memory.stays_in_bounds(at, total) {
            return Ok(Val::Poison("a getelementptr inbounds that is out of bounds"));
        }
        if flags & NO_SIGNED_WRAP != 0 && wraps || flags & NO_UNSIGNED_WRAP != 0 && (wraps || added < 0) {
            return Ok(Val::Poison("a getelementptr that wraps against its flags"));
        }
    }
    Ok(Val::Bits(truncate((i128::from(base) + total) as u128, width)))
}

fn select(condition: &Val, yes: &Val, no: &Val, shape: &Shape) -> Val {
    match condition {
        Val::Bits(0) => no.clone(),
        Val::Bits(_) => yes.clone(),
        Val::Poison(_) => shape.filled(condition),
        Val::List(lanes) => {
            let pick = |(at, lane)| select(lane, yes.lane(at), no.lane(at), shape.scalar());
            Val::List(lanes.iter().enumerate().map(pick).collect())
        }
    }
}

fn freeze(value: &Val) -> Val {
    match value {
        Val::Bits(_) => value.clone(),
        Val::Poison(_) => Val::Bits(1),
        Val::List(members) => Val::List(members.iter().map(freeze).collect()),
    }
}

fn insert(into: &Val, path: &[u32], value: &Val) -> Val {
    let Some((&at, rest)) = path.split_first() else {
        return value.clone();
    };
    let mut members = into.members().to_vec();
    members[at as usize] = insert(&members[at as usize], rest, value);
    Val::List(members.into())
}

/// A `bitcast`. Poison spreads to the lanes that overlap it.
fn reinterpret(value: &Val, from: &Shape, to: &Shape) -> Val {
    let (from_bits, to_bits) = (from.scalar().bits as usize, to.scalar().bits as usize);
    let lane = |index: usize| {
        let mut bits = 0;
        for bit in (index * to_bits..(index + 1) * to_bits).rev() {
            match value.lane(bit / from_bits) {
                Val::Bits(source) => bits = bits << 1 | source >> (bit % from_bits) & 1,
                poison => return poison.clone(),
            }
        }
        Val::Bits(bits)
    };
    if to.kind == Kind::Vector { Val::List((0..to.members.len()).map(lane).collect()) } else { lane(0) }
}
