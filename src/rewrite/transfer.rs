//! Makes loads and stores of a `memcpy`, `memmove` or `memset`, each as wide as its alignment allows.
//!
//! A `memmove` either reads all its bytes before it writes one, or runs in the direction that reads each byte first.

use super::opaque::{Purpose, hide_operand};
use crate::analysis::{Exposure, Linear, addresses, roots, visible_alignment};
use crate::gpu::{MemIntrinsic, Memory, Target, WIDEST};
use crate::ir::{Builder, Call, Inst, IntPredicate, Opcode, Space, Type, Value, aligned_at};

/// With more accesses than this, a loop is shorter.
const MOST_IN_LINE: u64 = 16;
/// So many bytes of a copy are read before they are written, which hides the latency and holds few registers.
const IN_FLIGHT: u64 = 32;
/// A longer `memmove` is not held in registers.
const MOST_MOVED_AT_ONCE: u64 = 128;

/// The type of an access of so many bytes.
pub fn word(bytes: u64, like: Value) -> Type {
    let byte = like.ty().scalar().with_int_bits(8);
    if bytes == WIDEST { byte.with_int_bits(32).vector_of(4) } else { byte.with_int_bits(8 * bytes as u32) }
}

/// The offset and size of each access that covers these bytes, of which the first is aligned to `width`.
pub fn pieces(bytes: std::ops::Range<u64>, width: u64) -> impl Iterator<Item = (u64, u64)> {
    let piece = move |at: u64| (at < bytes.end).then(|| (at, width.min(1 << (bytes.end - at).ilog2())));
    std::iter::successors(piece(bytes.start), move |&(at, size)| piece(at + size))
}

#[derive(Clone, Copy)]
pub struct Transfer {
    pub call: Call,
    kind: MemIntrinsic,
    pub length: Option<u64>,
    /// The bytes of the widest access.
    pub width: u64,
}

impl Transfer {
    /// There is none of a volatile call. `is_free` knows the addresses whose alignment does not matter.
    pub fn of(inst: Inst, target: &Target, is_free: impl Fn(Value) -> bool) -> Option<Self> {
        let kind = MemIntrinsic::of(inst)
            .filter(|it| matches!(it, MemIntrinsic::Copy | MemIntrinsic::Move | MemIntrinsic::Fill))?;
        let call = inst.as_call().filter(|call| !call.is_volatile())?;
        let bound = addresses(inst).into_iter().map(|it| inst.slot(it.index)).filter(|at| !is_free(at.get()));
        let widest = if kind == MemIntrinsic::Fill && !call.operand(1).is_zero() { 8 } else { WIDEST };
        let width = bound.map(|at| visible_alignment(at, widest, target)).min().unwrap_or(widest);
        Some(Self { call, kind, length: call.operand(2).as_size(), width })
    }

    pub fn at_most(self, width: u64) -> Self {
        Self { width: self.width.min(width), ..self }
    }

    pub fn is_fill(&self) -> bool {
        self.kind == MemIntrinsic::Fill
    }

    /// Whether it needs no loop.
    fn is_short(&self) -> bool {
        self.fits_in(MOST_IN_LINE)
    }

    /// Whether so many accesses in a line can do it.
    pub fn fits_in(&self, accesses: u64) -> bool {
        let fits = |length| self.kind != MemIntrinsic::Move || length <= MOST_MOVED_AT_ONCE;
        self.length.is_some_and(|length| length <= accesses * self.width && fits(length))
    }

    /// The registers that the accesses hold at once.
    pub fn registers(&self) -> u64 {
        match self.length.filter(|_| self.is_short()) {
            _ if self.is_fill() => 0,
            Some(length) if self.kind == MemIntrinsic::Move => length.div_ceil(4),
            Some(length) => length.min(IN_FLIGHT).div_ceil(4),
            None => self.width.div_ceil(4),
        }
    }

    /// Whether LLVM could make [stale](Exposure) loads of it. Ask before any edit of the function.
    pub fn needs_hiding(&self, exposure: &Exposure) -> bool {
        !self.is_fill() && exposure.may_be_stale(self.call.slot(1))
    }

    /// Hides where the source comes from. One that the back end would have found to be global still says so.
    pub fn hide_source(&self, target: &Target) {
        let source = self.call.operand(1);
        let is_passed = |root: &Value| root.as_argument().is_some_and(|it| !target.gpu.is_in_parameter_memory(it));
        let is_global = source.space() == target.flat
            && target.is_in_kernel()
            && roots(source, target).is_some_and(|roots| roots.iter().all(is_passed));
        if let Some(global) = target.gpu.space(Memory::Global).filter(|_| is_global) {
            let narrow = Builder::before(self.call.inst()).cast_to_space(source, global);
            super::access::set_address(self.call.inst(), 1, narrow, target);
        }
        hide_operand(self.call.slot(1), Purpose::Pin);
    }

    /// Replaces the call. This adds blocks unless it [is short](Self::is_short).
    pub fn expand(self, target: &Target) {
        if self.is_short() {
            return self.expand_in_line();
        }
        self.in_loops(&Builder::before(self.call.inst()), target);
        self.call.erase();
    }

    /// Replaces a call that [fits in](Self::fits_in) a line.
    pub fn expand_in_line(self) {
        let (builder, length) = (&Builder::before(self.call.inst()), self.length.expect("a constant length"));
        let at_once = if self.kind == MemIntrinsic::Move { length.max(1) } else { IN_FLIGHT };
        let pieces: Vec<_> = pieces(0..length, self.width).collect();
        for batch in pieces.chunk_by(|a, b| a.0 / at_once == b.0 / at_once) {
            let at = |index, offset| builder.offset_by(self.call.operand(index), offset as i64, true);
            let values = Vec::from_iter(batch.iter().map(|&(offset, size)| self.read(builder, size, || at(1, offset))));
            batch
                .iter()
                .zip(values)
                .for_each(|(&(offset, size), value)| self.write(builder, value, at(0, offset), size));
        }
        self.call.erase();
    }

    /// A stack object is accessed with the alignment that it has, as it is about to be split.
    fn alignment(builder: &Builder, address: Value, size: u64) -> u64 {
        let place = Linear::constant(address, builder.layout());
        let object = place.base.as_inst().filter(|base| base.is(Opcode::Alloca));
        object.map_or(size, |object| size.min(aligned_at(object.alignment(), place.offset)))
    }

    fn read(&self, builder: &Builder, size: u64, address: impl FnOnce() -> Value) -> Value {
        let (source, ty) = (self.call.operand(1), word(size, self.call.operand(2)));
        match self.kind {
            MemIntrinsic::Fill if source.is_zero() => ty.zero(),
            MemIntrinsic::Fill => {
                builder.binary(Opcode::Mul, builder.cast(Opcode::ZExt, source, ty), ty.int(0x0101_0101_0101_0101))
            }
            _ => {
                let address = address();
                builder.load(ty, address, Self::alignment(builder, address, size)).value()
            }
        }
    }

    fn write(&self, builder: &Builder, value: Value, address: Value, size: u64) {
        builder.store(value, address, Self::alignment(builder, address, size));
    }

    /// One loop takes the whole words, and another the rest, in the widest unit that divides the length.
    fn in_loops(&self, builder: &Builder, target: &Target) {
        let wide = self.call.operand(2).ty().with_int_bits(64);
        let known = target.analyses.known_bits(self.call.operand(2)).map_or(0, |bits| bits.zero.trailing_ones());
        let (unit, length) =
            (self.width.min(1 << known.min(8)), builder.cast(Opcode::ZExt, self.call.operand(2), wide));
        let whole = if unit == self.width {
            length
        } else {
            builder.binary(Opcode::And, length, wide.int(-(self.width as i64)))
        };
        let mut runs = vec![(wide.zero(), whole, self.width)];
        runs.extend((unit < self.width).then_some((whole, length, unit)));

        let head = self.call.block();
        let is_forward = (self.kind == MemIntrinsic::Move).then(|| {
            let [to, from] = [0, 1].map(|index| self.call.operand(index));
            let space = to.space().filter(|_| to.space() == from.space()).unwrap_or(Space::GENERIC);
            let [to, from] =
                [to, from].map(|side| builder.cast(Opcode::PtrToInt, builder.cast_to_space(side, space), wide));
            builder.compare(IntPredicate::ULE, to, from)
        });
        let end = self.call.split_block("transfer.end");
        builder.move_to(head);
        if let Some(is_forward) = is_forward {
            let [forward, backward] = ["transfer.forward", "transfer.backward"].map(|name| builder.block(name, end));
            builder.branch(is_forward, forward, backward);
            builder.move_to(backward);
            runs.iter().rev().for_each(|&(start, stop, size)| self.one_loop(builder, stop, start, -(size as i64)));
            builder.jump(end);
            builder.move_to(forward);
        }
        runs.iter().for_each(|&(start, stop, size)| self.one_loop(builder, start, stop, size as i64));
        builder.jump(end);
    }

    /// Goes from one offset to another, and leaves the builder after the loop.
    fn one_loop(&self, builder: &Builder, start: Value, stop: Value, step: i64) {
        let (before, size) = (builder.current_block(), step.unsigned_abs());
        let [body, after] = ["transfer.loop", "transfer.next"].map(|name| builder.block(name, self.call.block()));
        builder.branch(builder.compare(IntPredicate::EQ, start, stop), after, body);
        builder.move_to(body);
        let offset = builder.open_phi(start, before);
        let next = builder.binary(Opcode::Add, offset.value(), start.ty().int(step));
        let at = |index| builder.offset(self.call.operand(index), if step < 0 { next } else { offset.value() }, true);
        let value = self.read(builder, size, || at(1));
        self.write(builder, value, at(0), size);
        builder.branch(builder.compare(IntPredicate::EQ, next, stop), after, body);
        offset.add_incoming(next, body);
        builder.move_to(after);
    }
}
