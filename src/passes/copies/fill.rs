//! What one write puts into a stack object, and which objects look like copies.

use super::source::{self, Sources};
use super::table::is_literal;
use crate::analysis::accesses::AccessAnalysis;
use crate::analysis::linear::Linear;
use crate::ir::{Function, Inst, Layout, Opcode, Slot, Type, TypeKind, Value};
use crate::target::Target;
use crate::target::intrinsics::Intrinsic;
use crate::{Map, OrderedMap, OrderedSet};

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
    /// Those that lie `offset` after `from`, which is a pointer with that alignment or an aggregate parameter.
    Read {
        from: Value,
        offset: i64,
        alignment: u64,
    },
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

impl Fill {
    pub fn of(inst: Inst, target: &Target) -> Option<Self> {
        if inst.opcode() == Opcode::Store {
            let value = inst.operand(0);
            let bytes = if is_literal(value, target) { Bytes::Literal(value) } else { bytes_of(value, target) };
            return Some(Self { inst, address: inst.operand(1), size: target.layout.store_size(value.ty()), bytes });
        }
        let call = inst.as_call()?;
        let bytes = match Intrinsic::of(call)? {
            Intrinsic::Transfer => {
                let alignment = call.attributes(Slot::Parameter(1)).number("align").unwrap_or(1);
                Bytes::Read { from: call.operand(1), offset: 0, alignment }
            }
            Intrinsic::Fill => call.operand(1).as_int().map_or(Bytes::Unknown, |byte| Bytes::Repeated(byte as u8)),
            _ => return None,
        };
        let size = call.operand(2).as_int().and_then(|size| u64::try_from(size).ok());
        Some(Self { inst, address: call.operand(0), size, bytes })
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
        self.inst.opcode() == Opcode::Store && has_padding(self.inst.operand(0).ty(), layout)
    }

    /// Where the object's bytes come from, if the write starts at `place` in it.
    pub fn origin_at(&self, place: i64, target: &Target) -> Option<Origin> {
        let Bytes::Read { from, offset, .. } = self.bytes else { return None };
        let source = source::place(from, target);
        Some(Origin { base: source.base, start: (source.offset + offset).checked_sub(place)? })
    }

    /// The same for `object[i] = source[i]`. The two offsets are known to agree only in their low 32 bits.
    pub fn origin_by_index(&self, object: Inst, target: &Target) -> Option<Origin> {
        let Bytes::Read { from, offset, .. } = self.bytes else { return None };
        let (to, from) = (Linear::indexed(self.address, target.layout), Linear::indexed(from, target.layout));
        let low_bits = |&(index, scale): &(Value, i64)| (without_resizing(index), scale);
        let agree = to.base == object.value() && to.terms.iter().map(low_bits).eq(from.terms.iter().map(low_bits));
        agree.then_some(Origin { base: from.base, start: from.offset + offset - to.offset })
    }
}

pub fn is_transfer(inst: Inst) -> bool {
    inst.as_call().and_then(Intrinsic::of) == Some(Intrinsic::Transfer)
}

fn has_padding(ty: Type, layout: Layout) -> bool {
    let mut types: OrderedSet<Type> = [ty].into_iter().collect();
    let mut next = 0;
    while let Some(&ty) = types.get_index(next) {
        next += 1;
        let (kinds, repeats) = match ty.kind() {
            TypeKind::Array { .. } => (1, ty.member_count()),
            TypeKind::Struct { fields } => (fields.into(), 1),
            _ => continue,
        };
        let members = || (0..kinds).filter_map(|index| ty.member(index));
        if members().map(|member| Some(layout.store_size(member)? * repeats)).sum::<Option<u64>>()
            != layout.store_size(ty)
        {
            return true;
        }
        types.extend(members());
    }
    false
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
            return Bytes::Read { from: value, offset, alignment: 1 };
        }
        let Some(inst) = value.as_inst() else { break };
        if inst.opcode() == Opcode::Load && !inst.is_volatile() && !inst.is_atomic() {
            return Bytes::Read { from: inst.operand(0), offset, alignment: inst.alignment() };
        }
        let Some(place) = place_in_operand(inst, target) else { break };
        (value, offset) = (inst.operand(0), offset + i64::from(place));
    }
    Bytes::Unknown
}

/// Where the bytes of an instruction's result lie in those of its first operand, if they are a part of them.
pub fn place_in_operand(inst: Inst, target: &Target) -> Option<u32> {
    let layout = target.layout;
    let whole_bytes = |value: Value| layout.size_in_bits(value.ty()).filter(|bits| bits % 8 == 0).map(|bits| bits / 8);
    let place = match inst.opcode() {
        Opcode::BitCast => whole_bytes(inst.value()).map(|_| 0)?,
        Opcode::ExtractElement => {
            let place = whole_bytes(inst.value())?.checked_mul(inst.operand(1).as_int()?.try_into().ok()?)?;
            (place < whole_bytes(inst.operand(0))?).then_some(place)?
        }
        Opcode::ExtractValue => {
            let member = |(ty, place): (Type, u64), index: u32| {
                Some((ty.member(index.into())?, place + layout.member_offset(ty, index.into())?))
            };
            inst.indices().into_iter().try_fold((inst.operand(0).ty(), 0), member)?.1
        }
        _ => return None,
    };
    place.try_into().ok()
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
            let Bytes::Read { from, .. } = fill.bytes else {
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
