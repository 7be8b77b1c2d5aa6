//! Why a copy stays.

use std::fmt;

use crate::analysis::EscapeReason;
use crate::host::Context;
use crate::ir::{Inst, Value};

/// A reason, and the instruction that gives it.
#[derive(Clone, Copy, Debug)]
pub struct Kept {
    pub by: Value,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reason {
    Escapes(EscapeReason),
    Written,
    Volatile,
    ReadsUnwritten,
    SourceTooSmall,
    SourceNotAvailable,
    SourceMayChange,
    Serialised,
    Misaligned,
    Compared,
    MayWrap,
    NoCast,
    MixedWithStack,
    SourceIsGeneric,
    NoParameterAddress,
    FixedCallee,
    Budget,
    UnknownUse,
}

impl Kept {
    /// Says why a copy of that size stays. The remark is at `near`, unless an instruction of its function is to blame.
    pub fn report(self, context: &Context, near: Inst, size: u64) {
        let at = self.by.as_inst().filter(|inst| !inst.is_erased() && inst.function() == near.function());
        context.missed("KeptCopy", at.unwrap_or(near), || format!("stack copy of {size} bytes stays: {self}"));
    }

    /// Blames `call`, unless an instruction is to blame.
    pub fn or_at(self, call: Value) -> Self {
        if self.by.as_inst().is_some() { self } else { Self { by: call, ..self } }
    }
}

pub fn kept<T>(by: impl Into<Value>, reason: Reason) -> Result<T, Kept> {
    Err(Kept { by: by.into(), reason })
}

/// Goes on only if `holds`.
pub fn require(holds: bool, by: impl Into<Value>, reason: Reason) -> Result<(), Kept> {
    if holds { Ok(()) } else { kept(by, reason) }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Escapes(how) => return write!(out, "its address {how}"),
            Self::Written => "it is changed",
            Self::Volatile => "an access is volatile or atomic",
            Self::ReadsUnwritten => "bytes may be read before they are copied",
            Self::SourceTooSmall => "its source may be smaller than it",
            Self::SourceNotAvailable => "it is used where the address of its source is not yet known",
            Self::SourceMayChange => "its source may change before it is read",
            Self::Serialised => "lanes would often take turns at different addresses of its source",
            Self::Misaligned => "its source is not aligned enough",
            Self::Compared => "its address is compared with another object's",
            Self::MayWrap => "an offset may wrap, and would not in the source's address space",
            Self::NoCast => "its address is needed in a space that its source cannot be cast to",
            Self::MixedWithStack => "its address is merged with that of a stack object that stays",
            Self::SourceIsGeneric => "reading its source would take more generic accesses",
            Self::NoParameterAddress => "the address of a kernel parameter needs sm_70, PTX 7.7 and LLVM 22",
            Self::FixedCallee => "it is passed to a function that cannot be specialised",
            Self::Budget => "specialising a function for it would pass max-clones or max-growth",
            Self::UnknownUse => "it has a use that cannot move to its source",
        })
    }
}

impl fmt::Display for Kept {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.reason)?;
        let Some(inst) = self.by.as_inst().filter(|inst| !inst.is_erased()) else { return Ok(()) };
        match inst.as_call().and_then(|call| call.called_value().as_function()) {
            Some(callee) => write!(out, " (call of {} {})", callee.name(), inst.whereabouts()),
            None => write!(out, " ({} {})", format!("{:?}", inst.opcode()).to_lowercase(), inst.whereabouts()),
        }
    }
}
