//! The one way to cut an object into parts: by the members of its type, and by the bytes that accesses touch.

use std::ops::Range;

use smallvec::SmallVec;

use crate::OrderedMap;
use crate::ir::{Inst, Layout, Opcode, Type, TypeKind, Value, aligned_at};

/// The scalar or vector members of a type, with their offsets, if there are at most so many.
pub fn members(ty: Type, layout: Layout, most: usize) -> Option<SmallVec<[(Type, i64); 2]>> {
    let (mut members, mut work) = (SmallVec::new(), SmallVec::<[_; 2]>::from_iter([(ty, 0)]));
    for _ in 0..8 * most {
        let Some((ty, offset)) = work.pop() else { return (members.len() <= most).then_some(members) };
        members.extend((!ty.is_aggregate()).then_some((ty, offset)));
        for index in (0..Some(ty.member_count()).filter(|&count| count <= most as u64)?).rev() {
            work.push((ty.member(index)?, offset + layout.member_offset(ty, index)? as i64));
        }
    }
    None
}

/// The parts of a constant, in order and with their offsets. Past so many, an aggregate stays whole.
pub fn constant_members(whole: Value, layout: Layout, most: usize) -> Vec<(u64, Value)> {
    let (mut members, mut work) = (Vec::new(), vec![(0, whole)]);
    while let Some((offset, part)) = work.pop() {
        if part.is_constant_aggregate()
            && part.ty().is_aggregate()
            && members.len() + work.len() + part.operand_count() < most
        {
            let start = |index| offset + layout.member_offset(part.ty(), index as u64).expect("a sized member");
            work.extend(part.operands().enumerate().rev().map(|(index, member)| (start(index), member)));
        } else {
            members.push((offset, part));
        }
    }
    members
}

/// Where the bytes of an instruction's result lie in those of its first operand, if they are a part of them.
pub fn place_in_operand(inst: Inst, layout: Layout) -> Option<u32> {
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

/// The bytes of an object that are accessed, each with the type that they are accessed as, if they have one.
#[derive(Default)]
pub struct Slices(pub OrderedMap<Range<u64>, Option<Type>>);

impl Slices {
    /// The first accessed bytes from `at` on, up to where any access starts or ends.
    pub fn next(&self, at: u64) -> Option<Range<u64>> {
        let start = self.0.keys().filter(|bytes| bytes.end > at).map(|bytes| bytes.start.max(at)).min()?;
        Some(start..self.0.keys().flat_map(|bytes| [bytes.start, bytes.end]).filter(|&cut| cut > start).min()?)
    }

    /// At most so many scalars that cover the accessed bytes of a `ty`, with their offsets. They are also cut at every
    /// end of a member, so that poison in one spreads to no other.
    pub fn scalars(&self, ty: Type, layout: Layout, most: usize) -> Option<Vec<(u64, Type)>> {
        let (mut scalars, mut at) = (Vec::new(), 0);
        while let Some(Range { start, end }) = self.next(at) {
            let (member, member_type) = member_around(ty, start, layout)?;
            let size = end.min(member.end) - start;
            let is_whole_scalar = |ty: &Type| {
                matches!(ty.kind(), TypeKind::Integer(_) | TypeKind::Float | TypeKind::Pointer(_))
                    && layout.size_in_bits(*ty) == Some(8 * size)
                    && matches!(size, 1 | 2 | 4 | 8)
            };
            let mut known = self.0.get(&(start..start + size)).copied().flatten().into_iter().chain(member_type);
            let bytes = aligned_at(8, start as i64).min(1 << size.ilog2());
            let scalar = known.find(is_whole_scalar).unwrap_or_else(|| ty.scalar().with_int_bits(8 * bytes as u32));
            at = start + layout.store_size(scalar)?;
            scalars.push((start, scalar));
            (scalars.len() <= most).then_some(())?;
        }
        Some(scalars)
    }
}

/// The bytes and type of the scalar member of `ty` that holds `offset`. Padding has no type.
fn member_around(mut ty: Type, offset: u64, layout: Layout) -> Option<(Range<u64>, Option<Type>)> {
    let mut bytes = 0..layout.alloc_size(ty)?;
    while ty.is_aggregate() {
        let index = layout.member_at(ty, offset - bytes.start)?;
        let start = bytes.start + layout.member_offset(ty, index)?;
        let end = layout.member_offset(ty, index + 1).map_or(bytes.end, |next| bytes.end.min(bytes.start + next));
        (ty, bytes) = (ty.member(index)?, start..end);
        if offset >= start + layout.store_size(ty)? {
            return Some((offset..end, None));
        }
    }
    let lane = layout.store_size(ty.scalar()).filter(|&lane| lane > 0)?;
    let start = offset - (offset - bytes.start) % lane;
    Some((start..bytes.end.min(start + lane), Some(ty.scalar())))
}
