//! What one write puts into a stack object, and which objects look like copies.

use std::ops::Range;

use crate::analysis::{AccessAnalysis, Linear, place_in_operand};
use crate::gpu::{Intrinsic, MemIntrinsic, Target};
use crate::ir::{Function, Inst, Layout, Opcode, Slot, Type, TypeKind, Value};
use crate::passes::copies::source::{self, Sources};
use crate::{Map, OrderedMap, reach};

/// The most `extractvalue`s and the like between a load and the store of its bytes.
const MOST_EXTRACTIONS: usize = 32;

/// A store, `memset` or memory transfer.
#[derive(Clone, Copy)]
pub struct Fill {
    pub inst: Inst,
    pub address: Value,
    /// The bytes written, if that is a constant.
    pub size: Option<u64>,
    pub bytes: Bytes,
}

#[derive(Clone, Copy)]
pub enum Bytes {
    /// Those that lie at an offset from a pointer with that alignment, or in an aggregate parameter.
    Read(Value, i64, u64),
    Literal(Value),
    Repeated(u8),
    Unknown,
}

/// Says that byte `n` of an object comes from byte `start + n` of `base`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub base: Value,
    pub start: i64,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub fill: Fill,
    /// Its offset in the object, if there is just one.
    pub place: Option<u64>,
    pub origin: Option<Origin>,
}

impl Write {
    /// The bytes that it is sure to write.
    pub fn range(&self) -> Option<Range<u64>> {
        Some(self.place?..self.place?.checked_add(self.fill.size?)?)
    }
}

impl Fill {
    pub fn of(inst: Inst, target: &Target) -> Option<Self> {
        if inst.is(Opcode::Store) {
            let value = inst.operand(0);
            let bytes = if is_literal(value, target) { Bytes::Literal(value) } else { bytes_of(value, target) };
            return Some(Self { inst, address: inst.operand(1), size: target.layout.store_size(value.ty()), bytes });
        }
        let call = inst.as_call()?;
        let bytes = match Intrinsic::of(call)? {
            Intrinsic::Memory(MemIntrinsic::Copy | MemIntrinsic::Move) => {
                let alignment = call.attributes(Slot::Parameter(1)).number("align").unwrap_or(1);
                Bytes::Read(call.operand(1), 0, alignment)
            }
            Intrinsic::Memory(MemIntrinsic::Fill) => {
                call.operand(1).as_int().map_or(Bytes::Unknown, |byte| Bytes::Repeated(byte as u8))
            }
            _ => return None,
        };
        Some(Self { inst, address: call.operand(0), size: call.operand(2).as_size(), bytes })
    }

    /// The instruction that reads the bytes from their source.
    pub fn reader(&self) -> Inst {
        let extracted =
            |value: &Value| value.as_inst().filter(|inst| !inst.is(Opcode::Load)).map(|inst| inst.operand(0));
        let stored = self.inst.is(Opcode::Store).then(|| self.inst.operand(0));
        let load = std::iter::successors(stored, extracted).take(MOST_EXTRACTIONS).find(|value| value.is(Opcode::Load));
        load.and_then(Value::as_inst).unwrap_or(self.inst)
    }

    /// Whether this stores an aggregate with padding, which it leaves `undef`.
    pub fn skips_padding(&self, layout: Layout) -> bool {
        self.inst.is(Opcode::Store) && has_padding(self.inst.operand(0).ty(), layout)
    }

    /// Where the object's bytes come from, if the write starts at `place` in it.
    pub fn origin_at(&self, place: i64, target: &Target) -> Option<Origin> {
        let Bytes::Read(from, offset, _) = self.bytes else { return None };
        let source = source::place(from, target);
        Some(Origin { base: source.base, start: (source.offset + offset).checked_sub(place)? })
    }

    /// The same for `object[i] = source[i]`. The two offsets are known to agree only in their low 32 bits.
    pub fn origin_by_index(&self, object: Inst, target: &Target) -> Option<Origin> {
        let Bytes::Read(from, offset, _) = self.bytes else { return None };
        let (to, from) = (Linear::indexed(self.address, target.layout), Linear::indexed(from, target.layout));
        let low_bits = |&(index, scale): &(Value, i64)| (without_resizing(index), scale);
        let agree = to.base == object.value() && to.terms.iter().map(low_bits).eq(from.terms.iter().map(low_bits));
        agree.then_some(Origin { base: from.base, start: from.offset + offset - to.offset })
    }
}

/// Whether a value is a constant. A table looks at its members; here only a scalar address is refused.
fn is_literal(value: Value, target: &Target) -> bool {
    value.is_constant() && (!matches!(value.ty().kind(), TypeKind::Pointer(_)) || is_fixed_address(value, target))
}

/// Whether a table may hold this address.
pub fn is_fixed_address(pointer: Value, target: &Target) -> bool {
    let lasts = |space| Some(space) == target.flat || target.gpu.is_global(space);
    let base = Linear::constant(pointer, target.layout).base;
    // An alias may stand for a shared variable, whatever its own space.
    let is_object = base.as_variable().is_some() || base.as_function().is_some();
    pointer.is_zero() || pointer.is_undefined() || (target.gpu.exists() && is_object && base.space().is_some_and(lasts))
}

fn has_padding(ty: Type, layout: Layout) -> bool {
    let repeats = |ty: Type| if let TypeKind::Array(_, length) = ty.kind() { length.max(1) } else { 1 };
    let members = |ty: Type| (0..ty.member_count() / repeats(ty)).filter_map(move |index| ty.member(index));
    let filled = |ty| members(ty).map(|member| Some(layout.store_size(member)? * repeats(ty))).sum::<Option<u64>>();
    reach([ty], members).any(|ty| ty.is_aggregate() && filled(ty) != layout.store_size(ty))
}

fn without_resizing(index: Value) -> Value {
    let is_wide = |value: Value| value.ty().int_bits().is_some_and(|bits| bits >= 32);
    let resizes = matches!(index.operator(), Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc));
    if resizes && is_wide(index) && is_wide(index.operand(0)) { index.operand(0) } else { index }
}

/// Follows a value back to the load or the parameter that it is a part of.
fn bytes_of(mut value: Value, target: &Target) -> Bytes {
    let mut offset = 0;
    for _ in 0..MOST_EXTRACTIONS {
        if value.as_argument().is_some() && value.ty().is_aggregate() {
            return Bytes::Read(value, offset, 1);
        }
        let Some(inst) = value.as_inst() else { break };
        if inst.is(Opcode::Load) && inst.is_simple() {
            return Bytes::Read(inst.operand(0), offset, inst.alignment());
        }
        let Some(place) = place_in_operand(inst, target.layout) else { break };
        (value, offset) = (inst.operand(0), offset + i64::from(place));
    }
    Bytes::Unknown
}

/// What a quick look at a function's writes shows of one stack object.
#[derive(Default)]
struct Signs {
    /// The bytes that come from unchanging memory. A write of unknown length or place may give them all.
    copied_bytes: u64,
    literal_bytes: u64,
    has_literal_store: bool,
}

/// The stack objects that are worth the access analysis.
#[derive(Default)]
pub struct Survey {
    /// Those that are filled from unchanging memory, or for the most part with constants.
    pub suspects: Vec<Suspect>,
    /// For a stack object, those that are filled from it.
    pub copies_of: Map<Inst, Vec<Inst>>,
}

#[derive(Clone, Copy)]
pub struct Suspect {
    pub object: Inst,
    /// An object that is only cleared, or has a few copied fields, is not meant as a copy. It gets no remark.
    pub is_meant_as_copy: bool,
}

impl Survey {
    pub fn of(function: Function, target: &Target, sources: &mut Sources, analysis: &mut AccessAnalysis) -> Self {
        let mut survey = Self::default();
        let mut objects: OrderedMap<Inst, Signs> = OrderedMap::default();
        // An alloca in a loop is many objects.
        let is_single = |base: &Inst| base.is(Opcode::Alloca) && base.block() == function.entry();
        let object_at = |pointer| {
            Linear::indexed(pointer, target.layout)
                .base
                .as_inst()
                .filter(is_single)
                .filter(|base| !base.is_swift_error())
        };
        for fill in function.instructions().filter_map(|inst| Fill::of(inst, target)) {
            if matches!(fill.bytes, Bytes::Unknown) {
                continue;
            }
            let Some(object) = object_at(fill.address) else { continue };
            let signs = objects.entry(object).or_default();
            let Bytes::Read(from, _, _) = fill.bytes else {
                signs.literal_bytes = signs.literal_bytes.saturating_add(fill.size.unwrap_or(0));
                signs.has_literal_store |= matches!(fill.bytes, Bytes::Literal(value) if !value.is_zero());
                continue;
            };
            match object_at(from) {
                Some(original) => survey.copies_of.entry(original).or_default().push(object),
                None if sources.at(source::place(from, target).base, analysis).is_some() => {
                    let is_placed = source::place(fill.address, target).base == object.value();
                    let size = fill.size.filter(|_| is_placed).unwrap_or(u64::MAX);
                    signs.copied_bytes = signs.copied_bytes.saturating_add(size.max(1));
                }
                None => {}
            }
        }
        for (object, signs) in objects {
            let is_half = |bytes| bytes > 0 && target.layout.alloca_size(object).is_some_and(|size| bytes >= size / 2);
            let is_table = is_half(signs.literal_bytes);
            if signs.copied_bytes > 0 || is_table {
                let is_meant_as_copy = is_half(signs.copied_bytes) || (is_table && signs.has_literal_store);
                survey.suspects.push(Suspect { object, is_meant_as_copy });
            }
        }
        survey
    }
}
