//! A module in the form that the simulator executes.

use super::builtins::Builtin;
use super::compute::Pure;
use super::needs::Needs;
use super::value::{Shape, Val};
use crate::llvm::{RmwOp, Value};
use std::rc::Rc;

/// Function pointers are addresses from here on, where no object lies.
const CODE_START: u64 = 0x1000_0000;
const CODE_STRIDE: u64 = 256;

pub fn function_address(index: usize) -> u64 {
    CODE_START + CODE_STRIDE * index as u64
}

pub fn function_at(address: u64) -> Option<usize> {
    let offset = address.checked_sub(CODE_START)?;
    (offset % CODE_STRIDE == 0).then_some((offset / CODE_STRIDE) as usize)
}

/// Registers are the parameters, then one for each instruction.
pub struct Function<'m> {
    pub source: Value<'m>,
    pub parameters: Vec<Parameter>,
    pub returned: Promises,
    /// Empty for a declaration.
    pub code: Vec<Instruction<'m>>,
    pub needs: Needs,
    pub denies: Needs,
}

pub struct Parameter {
    pub space: u32,
    pub promises: Promises,
    /// The size and alignment of a `byval` copy.
    pub copied: Option<(u64, u64)>,
}

/// What attributes or metadata say of a value.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Promises {
    pub space: u32,
    pub nonnull: bool,
    pub noundef: bool,
    pub align: u64,
    pub dereferenceable: u64,
}

pub struct Instruction<'m> {
    pub source: Value<'m>,
    pub op: Op,
    pub operands: Vec<Operand>,
}

#[derive(Clone)]
pub enum Operand {
    Register(usize),
    Constant(Val),
}

/// A jump, with the values that it gives to the phis where it lands.
pub struct Edge {
    pub to: usize,
    pub moves: Vec<(usize, Operand)>,
}

/// The threads among which an operation is atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Thread,
    Block,
    Cluster,
    Device,
    System,
}

pub struct Access {
    pub space: u32,
    pub shape: Rc<Shape>,
    pub align: u64,
    pub volatile: bool,
    pub atomic: Option<Scope>,
    /// The load relies on nothing in this launch having written the bytes.
    pub unchanging: bool,
}

/// Operands are the address, the value, and for an exchange the new value.
#[derive(Clone, Copy)]
pub enum Update {
    Rmw(RmwOp),
    /// Returns the old value and whether it matched.
    CompareExchange,
    /// Returns the old value.
    CompareAndSwap,
}

pub enum Op {
    Nothing,
    Pure(Pure),
    Alloca {
        size: u64,
        align: u64,
        space: u32,
        starts_dead: bool,
    },
    Load(Access, Promises),
    Store(Access),
    Atomic(Access, Update),
    /// The callee is the last operand.
    Call {
        arguments: Vec<Promises>,
        returned: Promises,
        convention: u32,
    },
    Builtin(Builtin),
    /// Takes the edge of the case that the operand equals, and else the default.
    Jump {
        default: Edge,
        cases: Vec<(u128, Edge)>,
    },
    Return,
    Unreachable,
    /// Skips the program, but only if it is reached.
    Unsupported(String),
}
