//! Run-time values, and their form in memory.

use super::{Run, Stop};
use crate::llvm::{Layout, Type, TypeKind::*};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// `undef` has no variant: it is arbitrary bits, which differ from run to run.
#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    /// An integer, address or float, zero-extended.
    Bits(u128),
    /// A scalar that is poison, and why.
    Poison(&'static str),
    /// A vector or an aggregate.
    List(Rc<[Val]>),
}

impl Val {
    /// The bits of a value that the program is about to depend on.
    pub fn used(&self) -> Run<u128> {
        match self {
            Self::Bits(bits) => Ok(*bits),
            Self::Poison(cause) => Err(Stop::Fault(format!("use of poison: it comes from {cause}"))),
            Self::List(_) => Err(Stop::Unsupported("a vector in place of a scalar".into())),
        }
    }

    pub fn address(&self) -> Run<u64> {
        self.used().map(|bits| bits as u64)
    }

    /// A member of a list. A scalar stands for itself in every lane.
    pub fn lane(&self, index: usize) -> &Self {
        match self {
            Self::List(members) => &members[index],
            scalar => scalar,
        }
    }

    pub fn members(&self) -> &[Self] {
        match self {
            Self::List(members) => members,
            scalar => std::slice::from_ref(scalar),
        }
    }
}

impl From<u64> for Val {
    fn from(bits: u64) -> Self {
        Self::Bits(bits.into())
    }
}

pub fn truncate(bits: u128, width: u32) -> u128 {
    bits & (u128::MAX >> (128 - width))
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// A byte of memory.
#[derive(Clone, Copy, Default)]
pub struct Byte {
    pub bits: u8,
    pub poison: bool,
    /// The current launch has stored to it.
    pub written: bool,
}

impl From<u8> for Byte {
    fn from(bits: u8) -> Self {
        Self { bits, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Integer,
    Half,
    Float,
    Double,
    Pointer(u32),
    Vector,
    Aggregate,
}

/// What the simulator needs of a type.
#[derive(Debug)]
pub struct Shape {
    pub kind: Kind,
    pub bits: u32,
    /// Each member with its offset in bytes.
    pub members: Vec<(usize, Rc<Shape>)>,
}

impl Shape {
    /// The bytes that a store writes.
    pub fn size(&self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    /// The type of a vector's lanes, or else this type.
    pub fn scalar(&self) -> &Self {
        if self.kind == Kind::Vector { &self.members[0].1 } else { self }
    }

    pub fn space(&self) -> u32 {
        match self.scalar().kind {
            Kind::Pointer(space) => space,
            _ => 0,
        }
    }

    fn is_list(&self) -> bool {
        matches!(self.kind, Kind::Vector | Kind::Aggregate)
    }

    /// A value with `leaf` in each scalar.
    pub fn filled(&self, leaf: &Val) -> Val {
        match leaf {
            _ if self.is_list() => Val::List(self.members.iter().map(|(_, member)| member.filled(leaf)).collect()),
            Val::Bits(bits) if self.bits > 0 => Val::Bits(truncate(*bits, self.bits)),
            _ => leaf.clone(),
        }
    }

    pub fn read(&self, bytes: &[Byte]) -> Val {
        if self.is_list() {
            return Val::List(self.members.iter().map(|(at, member)| member.read(&bytes[*at..])).collect());
        }
        let bytes = &bytes[..self.size()];
        if bytes.iter().any(|byte| byte.poison) {
            return Val::Poison("memory that holds poison");
        }
        let bits = bytes.iter().rfold(0, |high, byte| high << 8 | u128::from(byte.bits));
        Val::Bits(truncate(bits, self.bits))
    }

    /// Leaves padding as it is.
    pub fn write(&self, value: &Val, bytes: &mut [Byte]) {
        if self.is_list() {
            for (index, (at, member)) in self.members.iter().enumerate() {
                member.write(value.lane(index), &mut bytes[*at..]);
            }
            return;
        }
        let (bits, poison) = if let Val::Bits(bits) = value { (*bits, false) } else { (0, true) };
        for (byte, bits) in bytes[..self.size()].iter_mut().zip(bits.to_le_bytes()) {
            *byte = Byte { bits, poison, ..*byte };
        }
    }
}

/// Makes each type's shape once.
pub struct Shapes<'m> {
    pub layout: Layout<'m>,
    known: FxHashMap<Type<'m>, Rc<Shape>>,
}

impl<'m> Shapes<'m> {
    pub fn new(layout: Layout<'m>) -> Self {
        Self { layout, known: FxHashMap::default() }
    }

    pub fn of(&mut self, ty: Type<'m>) -> Run<Rc<Shape>> {
        if let Some(shape) = self.known.get(&ty) {
            return Ok(shape.clone());
        }
        let bits = if ty.is_sized() { self.layout.bits(ty) } else { 0 };
        let kind = match ty.kind() {
            LLVMVoidTypeKind => Kind::Void,
            LLVMIntegerTypeKind if bits <= 128 => Kind::Integer,
            LLVMHalfTypeKind => Kind::Half,
            LLVMFloatTypeKind => Kind::Float,
            LLVMDoubleTypeKind => Kind::Double,
            LLVMPointerTypeKind if bits <= 64 => Kind::Pointer(ty.space().unwrap_or(0)),
            LLVMVectorTypeKind => Kind::Vector,
            LLVMStructTypeKind | LLVMArrayTypeKind if ty.is_sized() && bits < 1 << 27 => Kind::Aggregate,
            other => return Err(Stop::Unsupported(format!("{other:?} of {bits} bits"))),
        };
        let mut members = Vec::new();
        for index in 0..ty.members() as u32 {
            let member = ty.member(index);
            let offset = match ty.kind() {
                LLVMStructTypeKind => self.layout.field_offset(ty, index),
                LLVMVectorTypeKind => u64::from(index) * self.layout.bits(member) / 8,
                _ => u64::from(index) * self.layout.size(member),
            };
            members.push((offset as usize, self.of(member)?));
        }
        let shape = Rc::new(Shape { kind, bits: bits as u32, members });
        self.known.insert(ty, shape.clone());
        Ok(shape)
    }
}
