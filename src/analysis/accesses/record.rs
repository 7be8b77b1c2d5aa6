//! What the walk records: accesses, and the use that ended it.

use std::fmt;

use crate::analysis::offsets::Offsets;
use crate::gpu::Operation;
use crate::ir::{Call, Inst, Use, Value};

/// What is done through one pointer, the root. Offsets count from it.
#[derive(Default)]
pub struct Accesses {
    /// Incomplete if there is an escape.
    pub list: Vec<Access>,
    pub escape: Option<Escape>,
    /// The root, and each pointer that may be computed from it outside callees.
    pub pointers: Vec<(Value, Offsets)>,
    /// Lifetime markers, and the `free` of a heap block.
    pub markers: Vec<Inst>,
    /// The operands that hand one of `pointers` to a callee that was walked.
    pub calls: Vec<Use>,
    /// Whether anything, callees included, looks at the address itself: a comparison, a space test or an assumption.
    pub observed: bool,
    /// Whether the address is ever kept in a stack slot, from which the walk followed it.
    pub kept_in_memory: bool,
    /// The offsets at which a parameter is returned, which is no escape: the caller's walk goes on from the call.
    pub returned: Offsets,
    /// Whether the function returns nothing else.
    pub(super) always_returned: bool,
    /// `list` as callers see it, if it had to be shortened.
    pub(super) abridged: Option<Vec<Access>>,
}

impl Accesses {
    pub fn reads(&self) -> impl Iterator<Item = &Access> {
        self.list.iter().filter(|access| access.operation.reads)
    }

    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.list.iter().filter(|access| access.operation.writes)
    }

    /// Whether one of these bytes may be accessed.
    pub fn may_touch(&self, offsets: &Offsets, size: u64) -> bool {
        self.escape.is_some() || self.list.iter().any(|access| access.overlaps(offsets, size))
    }

    /// Most lists have an entry or two, and there are lists for each parameter of the module.
    pub(super) fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
        self.pointers.shrink_to_fit();
        self.calls.shrink_to_fit();
        self.abridged.iter_mut().for_each(Vec::shrink_to_fit);
    }

    pub(super) fn for_callers(&self) -> &[Access] {
        self.abridged.as_deref().unwrap_or(&self.list)
    }
}

#[derive(Clone, Debug)]
pub struct Access {
    /// The instruction that touches memory. It may be in a callee.
    pub inst: Inst,
    /// `inst`, or the call through which the walk reached it.
    pub site: Inst,
    pub operation: Operation,
    /// Where the access may start.
    pub offsets: Offsets,
    pub size: Size,
    /// What a write leaves there, in terms of values that `site` can use.
    pub content: Content,
    /// Whether the address, when reached through `site`, can be in no other object.
    pub sure: bool,
    /// Whether `site` cannot finish without making this write. Reads in callees never claim it.
    pub always: bool,
    /// Whether this stands for many accesses of a callee, of which `inst` is only one.
    pub merged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Size {
    Exactly(u64),
    AtMost(u64),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Content {
    Unknown,
    Value(Value),
    /// This `i8` in every byte.
    Fill(Value),
    /// The bytes that this pointer points to when the access runs.
    Copy(Value),
}

/// The use at which the walk gave up.
#[derive(Clone, Copy, Debug)]
pub struct Escape {
    /// An instruction, which may be in a callee, or a constant.
    pub user: Value,
    pub reason: EscapeReason,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EscapeReason {
    Stored,
    Integer,
    UnknownCode,
    Returned,
    Recursion,
    InConstant,
    Crowded,
    UnknownUse,
}

impl Size {
    /// A bound on the bytes touched.
    pub fn most(self) -> u64 {
        match self {
            Self::Exactly(bytes) | Self::AtMost(bytes) => bytes,
            Self::Unknown => u64::MAX,
        }
    }
}

impl Access {
    pub(super) fn new(inst: Inst, operation: Operation, size: Size, content: Content) -> Self {
        let offsets = Offsets::exactly(0);
        Self { inst, site: inst, operation, offsets, size, content, sure: true, always: true, merged: false }
    }

    /// Whether the instruction uses the pointer itself, and not through a call.
    pub fn is_direct(&self) -> bool {
        self.inst == self.site && !self.merged
    }

    /// Whether this is neither volatile nor atomic.
    pub fn is_plain(&self) -> bool {
        !self.operation.volatile && !self.operation.atomic
    }

    pub fn overlaps(&self, offsets: &Offsets, size: u64) -> bool {
        self.offsets.may_overlap(self.size.most(), offsets, size)
    }

    /// The start and length of the bytes that have surely been written once `site` has run.
    pub fn covers(&self) -> Option<(i64, u64)> {
        let Size::Exactly(bytes) = self.size else { return None };
        (self.operation.writes && self.sure && self.always).then_some((self.offsets.single()?, bytes))
    }

    /// Each byte that may be touched. As single bytes, accesses of different sizes can share one set of offsets.
    fn bytes(&self, limit: usize) -> Offsets {
        let span = i64::try_from(self.size.most()).map_or(Offsets::Unknown, |size| Offsets::strided(0, size - 1, 1));
        self.offsets.plus(&span, limit)
    }

    /// Whether this merged access already stands for all that `other` does.
    fn includes(&self, other: &Self, limit: usize) -> bool {
        self.operation == other.operation && !self.offsets.clone().join(&other.bytes(limit), limit)
    }
}

impl Content {
    /// A callee's content as its caller knows it. With no call, only constants keep their meaning.
    pub(super) fn seen_from(self, call: Option<Call>) -> Self {
        let outside = |value: Value| match value.as_argument() {
            Some(parameter) if !super::object::is_copied(parameter) => Some(call?.operand(parameter.index())),
            _ => value.is_constant().then_some(value),
        };
        let known = match self {
            Self::Unknown => None,
            Self::Value(value) => outside(value).map(Self::Value),
            Self::Fill(byte) => outside(byte).map(Self::Fill),
            Self::Copy(source) => outside(source).map(Self::Copy),
        };
        known.unwrap_or(Self::Unknown)
    }
}

/// The most reads, and the most writes, that a callee's summary lists one by one. Each call pays for them.
const MOST_IN_SUMMARY: usize = 64;

/// A shorter summary that covers `list`, if that is too long to be one itself, or repeats what a merged access says.
pub(super) fn abridge(list: &[Access], limit: usize) -> Option<Vec<Access>> {
    let writes = list.iter().filter(|access| access.operation.writes).count();
    let too_many =
        |access: &Access| MOST_IN_SUMMARY < if access.operation.writes { writes } else { list.len() - writes };
    let inherited: Vec<_> = list.iter().filter(|access| access.merged && !too_many(access)).collect();
    let is_repeat = |access: &Access| !access.merged && inherited.iter().any(|all| all.includes(access, limit));
    let is_kept = |access: &&Access| !too_many(access) && !is_repeat(access);
    if list.iter().all(|access| is_kept(&access)) {
        return None;
    }
    let mut merged: Vec<Access> = Vec::new();
    for access in list.iter().filter(|access| too_many(access)) {
        let bytes = access.bytes(limit);
        match merged.iter_mut().find(|other| other.operation == access.operation) {
            Some(other) => _ = other.offsets.join(&bytes, limit),
            None => {
                let vague = Access::new(access.inst, access.operation, Size::AtMost(1), Content::Unknown);
                merged.push(Access { offsets: bytes, sure: false, always: false, merged: true, ..vague });
            }
        }
    }
    Some(list.iter().filter(is_kept).cloned().chain(merged).collect())
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(bytes) => write!(out, "{bytes}"),
            Self::AtMost(bytes) => write!(out, "at most {bytes}"),
            Self::Unknown => out.write_str("unknown"),
        }
    }
}

impl fmt::Display for EscapeReason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Stored => "is stored where it cannot be followed",
            Self::Integer => "becomes an integer",
            Self::UnknownCode => "is passed to unknown code",
            Self::Returned => "is returned",
            Self::Recursion => "is passed on recursively",
            Self::InConstant => "is part of a constant",
            Self::Crowded => "is merged with too many others",
            Self::UnknownUse => "has a use that is not understood",
        })
    }
}
