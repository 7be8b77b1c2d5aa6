//! Address spaces, as windows into the generic space.
//!
//! Global addresses are generic addresses. Every other space starts at 0 and appears in a 4 GiB
//! window, whose contents depend on who looks: each block has its own shared memory there, and
//! each thread its own stack. Objects are kept apart by gaps, so an address names its object.

use super::value::{Byte, Val};
use super::{Rules, Run, fault};
use crate::Target;
use std::ops::Range;

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const STACK: u32 = 5;
pub const CLUSTER: u32 = 7;
pub const PARAMETER: u32 = 101;

const GLOBAL_START: u64 = 0x7e00_0000_0000;
const WINDOW: u64 = 1 << 32;
/// A generic address this little below a window still narrows, and wraps as it does in hardware.
const BELOW_WINDOW: u64 = 1 << 20;
/// The distance between blocks' shared memories in the cluster window.
const CLUSTER_STRIDE: u64 = 1 << 24;
const GAP: u64 = 64;
/// More than any block's shared memory.
const PINNED_BITS: u64 = 1 << 19;
const ALL_ONES: u64 = 0xffff_ffff;

fn window_start(space: u32) -> u64 {
    0x7f00_0000_0000 + 4 * WINDOW * u64::from(space)
}

/// Who is looking at memory.
#[derive(Clone, Copy, Default)]
pub struct Seat {
    pub block: usize,
    pub thread: usize,
}

#[derive(Clone)]
pub struct Object {
    pub start: u64,
    pub bytes: Vec<Byte>,
    pub what: &'static str,
    pub writable: bool,
    pub alive: bool,
    /// Hidden arguments that the kernel did not ask for.
    pub absent: Vec<Range<usize>>,
}

#[derive(Clone, Default)]
pub struct Arena {
    /// By rising address.
    pub objects: Vec<Object>,
    next: u64,
}

impl Arena {
    /// In a default arena the first object lies at 0. Others have exactly the alignment asked for, so that a claim
    /// of more is caught.
    pub fn add(&mut self, what: &'static str, bytes: Vec<Byte>, align: u64) -> &mut Object {
        let align = align.max(1);
        let start = if self.next == 0 { 0 } else { self.next.next_multiple_of(2 * align) + align };
        self.add_at(start, what, bytes)
    }

    /// Adds an object whose address has the low bits of `pinned`. Passes infer alignment from a fixed address.
    pub fn add_like(&mut self, pinned: u64, what: &'static str, bytes: Vec<Byte>) -> &mut Object {
        self.add_at(self.next.next_multiple_of(PINNED_BITS) + pinned, what, bytes)
    }

    fn add_at(&mut self, start: u64, what: &'static str, bytes: Vec<Byte>) -> &mut Object {
        self.next = start + bytes.len() as u64 + GAP;
        self.objects.push_mut(Object { start, bytes, what, writable: true, alive: true, absent: Vec::new() })
    }

    /// The index of the object that `address` is in, or just past.
    fn find(&self, address: u64) -> Option<usize> {
        let index = self.objects.partition_point(|object| object.start <= address).checked_sub(1)?;
        let object = &self.objects[index];
        (address - object.start <= object.bytes.len() as u64).then_some(index)
    }
}

/// An address, resolved to the space that really holds it.
#[derive(Clone, Copy)]
pub struct Location {
    pub space: u32,
    pub address: u64,
    seat: Seat,
}

pub struct Memory {
    pub target: Target,
    pub rules: Rules,
    pub global: Arena,
    pub constant: Arena,
    pub parameters: Arena,
    /// By block.
    pub shared: Vec<Arena>,
    /// By thread.
    pub stacks: Vec<Arena>,
    /// What memory holds before it is written.
    pub garbage: u8,
}

impl Memory {
    pub fn new(target: Target, rules: Rules, garbage: u8) -> Self {
        Self {
            target,
            rules,
            global: Arena { objects: Vec::new(), next: GLOBAL_START },
            // Address 0 would hide every wrong claim of alignment on the first object.
            constant: Arena { objects: Vec::new(), next: if rules.wrapping { 0 } else { GAP } },
            parameters: Arena { objects: Vec::new(), next: GAP },
            shared: vec![Arena::default()],
            stacks: vec![Arena::default()],
            garbage,
        }
    }

    /// A thread's stack at its start. In hardware, NVPTX's is far from address 0.
    pub fn empty_stack(&self) -> Arena {
        let is_raised = self.rules.wrapping && self.target == Target::Nvptx;
        Arena { objects: Vec::new(), next: if is_raised { BELOW_WINDOW } else { 0 } }
    }

    pub fn fresh(&self, size: u64) -> Vec<Byte> {
        vec![self.garbage.into(); size as usize]
    }

    fn windows(&self) -> &'static [u32] {
        match self.target {
            Target::Nvptx => &[SHARED, STACK, CONSTANT, PARAMETER, CLUSTER],
            Target::Amdgpu => &[SHARED, STACK],
        }
    }

    /// Converts an address as `addrspacecast` does.
    pub fn cast(&self, address: u64, from: u32, to: u32) -> Val {
        if from == to {
            return address.into();
        }
        let amdgpu = self.target == Target::Amdgpu;
        // NVPTX's back end narrows null by subtraction, like any address, and compares the results.
        let narrow_null = |space| {
            (self.rules.lowered && !amdgpu && self.windows().contains(&space))
                .then(|| window_start(space).wrapping_neg())
        };
        match (from, address, narrow_null(to)) {
            (GENERIC, 0, Some(null)) => return null.into(),
            _ if narrow_null(from) == Some(address) => return 0.into(),
            _ => {}
        }
        let generic = if !self.windows().contains(&from) {
            address
        } else if amdgpu && address == ALL_ONES {
            0
        } else {
            window_start(from) + address % WINDOW
        };
        let outside = Val::Poison("a cast to a space that the address is not in");
        if !self.windows().contains(&to) {
            // The bits do not change, but later passes take the cast's word for where they point.
            return if to == GENERIC || self.space_of(generic) == GLOBAL { generic.into() } else { outside };
        }
        let offset = generic.wrapping_sub(window_start(to));
        if amdgpu && generic == 0 {
            ALL_ONES.into()
        } else if offset.wrapping_add(BELOW_WINDOW) >= WINDOW + BELOW_WINDOW {
            outside
        } else if amdgpu {
            (offset % WINDOW).into()
        } else {
            offset.into()
        }
    }

    /// The space whose window holds a generic address.
    pub fn space_of(&self, address: u64) -> u32 {
        let holds = |space: &u32| address.wrapping_sub(window_start(*space)) < WINDOW;
        self.windows().iter().copied().find(holds).unwrap_or(GLOBAL)
    }

    /// The generic address at which any block sees `shared` in block `rank`.
    pub fn in_cluster(shared: u64, rank: u64) -> u64 {
        window_start(CLUSTER) + rank * CLUSTER_STRIDE + shared % CLUSTER_STRIDE
    }

    pub fn locate(&self, seat: Seat, space: u32, address: u64) -> Location {
        let (space, address) = match space {
            GENERIC => match self.space_of(address) {
                GLOBAL => (GLOBAL, address),
                space => (space, address - window_start(space)),
            },
            _ if self.windows().contains(&space) => (space, address),
            _ => (GLOBAL, address),
        };
        let rank = (address / CLUSTER_STRIDE) as usize;
        if space == CLUSTER && rank < self.shared.len() {
            return Location { space: SHARED, address: address % CLUSTER_STRIDE, seat: Seat { block: rank, ..seat } };
        }
        Location { space, address, seat }
    }

    fn arena(&self, at: Location) -> &Arena {
        match at.space {
            SHARED => &self.shared[at.seat.block],
            STACK => &self.stacks[at.seat.thread],
            CONSTANT => &self.constant,
            PARAMETER => &self.parameters,
            _ => &self.global,
        }
    }

    pub fn arena_mut(&mut self, seat: Seat, space: u32) -> &mut Arena {
        match space {
            SHARED => &mut self.shared[seat.block],
            STACK => &mut self.stacks[seat.thread],
            CONSTANT if self.target == Target::Nvptx => &mut self.constant,
            PARAMETER => &mut self.parameters,
            _ => &mut self.global,
        }
    }

    pub fn object(&self, at: Location) -> Option<&Object> {
        let arena = self.arena(at);
        arena.find(at.address).map(|index| &arena.objects[index])
    }

    pub fn object_mut(&mut self, at: Location) -> Option<&mut Object> {
        let arena = self.arena_mut(at.seat, at.space);
        arena.find(at.address).map(|index| &mut arena.objects[index])
    }

    /// Whether `inbounds` allows a step of `offset` bytes.
    pub fn stays_in_bounds(&self, at: Location, offset: i128) -> bool {
        self.object(at).is_some_and(|object| {
            (0..=object.bytes.len() as i128).contains(&(i128::from(at.address - object.start) + offset))
        })
    }

    /// Whether `address` could have wrapped below 0, had its object been laid out first.
    pub fn might_wrap(&self, seat: Seat, space: u32, address: u64) -> bool {
        let starts_at_zero = space == SHARED || space == STACK && self.target == Target::Amdgpu;
        self.rules.any_layout && starts_at_zero && self.object(self.locate(seat, space, address)).is_none()
    }

    /// Checks an access, and returns its object with the range that it touches.
    pub fn touch(&mut self, at: Location, size: usize, align: u64) -> Run<(&mut Object, Range<usize>)> {
        let Location { space, address, .. } = at;
        let window = self.space_of(address);
        if space == GLOBAL && window != GLOBAL {
            return fault(format!("wrong space: an address of space {window} is used as a global one"));
        }
        let Some(object) = self.object_mut(at) else {
            return fault(format!("out of bounds: no object is at {address:#x} in space {space}"));
        };
        let start = (address - object.start) as usize;
        let (range, what, length) = (start..start.saturating_add(size), object.what, object.bytes.len());
        if range.end > length {
            return fault(format!("out of bounds: bytes {range:?} of {what} of {length} bytes"));
        }
        if address % align != 0 {
            return fault(format!("misaligned: {address:#x} in {what} is not a multiple of {align}"));
        }
        if object.absent.iter().any(|hole| hole.start < range.end && range.start < hole.end) {
            return fault(format!("dropped hidden argument: bytes {range:?} are read"));
        }
        Ok((object, range))
    }

    pub fn bytes_to_write(&mut self, at: Location, size: usize, align: u64) -> Run<&mut [Byte]> {
        let (object, range) = self.touch(at, size, align)?;
        if !object.writable {
            return fault(format!("write to read-only memory: {}", object.what));
        }
        if !object.alive {
            return fault(format!("write to a dead object: {}", object.what));
        }
        let bytes = &mut object.bytes[range];
        bytes.iter_mut().for_each(|byte| byte.written = true);
        Ok(bytes)
    }
}

impl Object {
    /// Ends its lifetime: reads give poison, and writes are faults.
    pub fn kill(&mut self) {
        self.alive = false;
        self.bytes.iter_mut().for_each(|byte| byte.poison = true);
    }
}
