//! Tables of literals, as constant globals.

use super::fill::{Bytes, Fill, is_fixed_address};
use crate::Map;
use crate::gpu::Target;
use crate::ir::{Module, Space, TypeKind, Value, Variable};

const NAME: &str = "spacefold.table";

/// The largest table, in bytes.
const LARGEST: u64 = 1 << 16;
/// The shortest run of zeros that is kept apart.
const ZERO_RUN: usize = 128;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Byte(u8),
    /// That byte of an address.
    Address(Value, u8),
}

/// The initialiser for an object of `size` bytes after these writes, each at its offset, and whether one write changes
/// what another has left. Unwritten bytes are zero. Equal contents give the same constant, whatever types they were
/// stored as.
pub fn contents(size: u64, writes: &[(u64, Fill)], module: Module, target: &Target) -> Option<(Value, bool)> {
    let mut cells = vec![None; Some(size).filter(|&size| size <= LARGEST)? as usize];
    let mut overwrites = false;
    for &(start, fill) in writes {
        let place = cells.get_mut(start as usize..start.checked_add(fill.size?)? as usize)?;
        let mut written = vec![Cell::Byte(0); place.len()];
        match fill.bytes {
            Bytes::Repeated(byte) => written.fill(Cell::Byte(byte)),
            Bytes::Literal(value) => write(&mut written, value, module, target)?,
            Bytes::Read(..) => {
                let (initializer, offset) = initializer_read_by(&fill, target)?;
                copy_bytes(&mut written, initializer, offset, module)?;
            }
            Bytes::Unknown => return None,
        }
        for (cell, new) in place.iter_mut().zip(written) {
            overwrites |= cell.replace(new).is_some_and(|old| old != new);
        }
    }
    let cells: Vec<Cell> = cells.into_iter().map(|cell| cell.unwrap_or(Cell::Byte(0))).collect();
    Some((assemble(&cells, module, target)?, overwrites))
}

/// The known initialiser that a write copies from, and the offset in it.
pub fn initializer_read_by(fill: &Fill, target: &Target) -> Option<(Value, i64)> {
    let origin = fill.origin_at(0, target)?;
    let variable = origin.base.as_variable().filter(|variable| variable.is_immutable())?;
    Some((variable.definitive_initializer()?, origin.start))
}

fn write(cells: &mut [Cell], value: Value, module: Module, target: &Target) -> Option<()> {
    let layout = target.layout;
    let mut parts = vec![(0, value)];
    while let Some((start, part)) = parts.pop() {
        let ty = part.ty();
        let place = cells.get_mut(start as usize..(start + layout.store_size(ty)?) as usize)?;
        if part.is_zero() || part.is_undefined() {
            place.fill(Cell::Byte(0));
        } else if let TypeKind::Pointer(_) = ty.kind() {
            is_fixed_address(part, target).then_some(())?;
            (0..).zip(place).for_each(|(index, cell)| *cell = Cell::Address(part, index));
        } else if part.is_constant_aggregate() && (ty.is_aggregate() || ty.space().is_some()) {
            for (index, member) in (0..).zip(part.operands()) {
                let offset =
                    layout.member_offset(ty, index).or(layout.store_size(member.ty()).map(|size| size * index));
                parts.push((start + offset?, member));
            }
        } else if let (Some(1), Some(bit)) = (ty.int_bits(), part.as_int()) {
            place.fill(Cell::Byte(u8::from(bit != 0)));
        } else {
            copy_bytes(place, part, 0, module)?;
        }
    }
    Some(())
}

fn copy_bytes(cells: &mut [Cell], constant: Value, offset: i64, module: Module) -> Option<()> {
    let byte_type = module.int_type(8);
    for (at, cell) in (offset..).zip(cells) {
        let byte = module.fold_load(constant, byte_type, at)?;
        *cell = Cell::Byte(if byte.is_undefined() { 0 } else { byte.as_int()? as u8 });
    }
    Some(())
}

fn assemble(cells: &[Cell], module: Module, target: &Target) -> Option<Value> {
    let (mut members, mut bytes, mut at) = (Vec::new(), Vec::new(), 0);
    let mut unit = 1;
    while let Some(&cell) = cells.get(at) {
        match cell {
            Cell::Byte(byte) => {
                bytes.push(byte);
                at += 1;
            }
            Cell::Address(pointer, _) => {
                let size = target.layout.store_size(pointer.ty())? as usize;
                let is_intact =
                    (0..).zip(cells.get(at..at + size)?).all(|(index, &cell)| cell == Cell::Address(pointer, index));
                // PTX spells a table with addresses as an array of whole generic addresses.
                let is_aligned = at % size == 0 && 8 * size as u32 == target.layout.pointer_bits(Space::GENERIC);
                (is_intact && is_aligned).then_some(())?;
                members.extend(runs(&std::mem::take(&mut bytes), module));
                members.push(pointer);
                (at, unit) = (at + size, size);
            }
        }
    }
    bytes.resize(bytes.len().next_multiple_of(unit), 0);
    members.extend(runs(&bytes, module));
    Some(if let [only] = members[..] { only } else { module.packed(&members) })
}

/// Arrays with these bytes. Long runs of zeros are arrays of their own, which take no room in the IR.
fn runs(bytes: &[u8], module: Module) -> Vec<Value> {
    let blocks: Vec<&[u8]> = bytes.chunks(ZERO_RUN).collect();
    let is_zero = |block: &[u8]| block.iter().all(|&byte| byte == 0);
    blocks.chunk_by(|a, b| is_zero(a) == is_zero(b)).map(|run| module.bytes(&run.concat())).collect()
}

/// Where a table is fastest when threads read different entries.
pub fn space(target: &Target) -> Space {
    target.gpu.space(target.features.table_memory).unwrap_or(Space::GENERIC)
}

/// The module's tables, by their contents.
#[derive(Default)]
pub struct Tables(Option<Map<Value, Variable>>);

impl Tables {
    pub fn get(&mut self, contents: Value, alignment: u64, module: Module, target: &Target) -> Variable {
        let space = space(target);
        let is_ours = |variable: &Variable| {
            variable.is_local()
                && variable.is_immutable()
                && variable.has_unnamed_address()
                && variable.space() == Some(space)
                && variable.name().starts_with(NAME)
        };
        let earlier = || module.variables().filter(is_ours).filter_map(|table| Some((table.initializer()?, table)));
        let tables = self.0.get_or_insert_with(|| earlier().collect());
        let table = *tables.entry(contents).or_insert_with(|| module.add_constant(NAME, contents, space));
        let for_addresses = if contents.is_constant_aggregate() || contents.space().is_some() { 8 } else { 1 };
        table.set_alignment(alignment.max(table.alignment().unwrap_or(for_addresses)));
        table
    }
}
