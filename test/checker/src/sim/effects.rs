//! The instructions and built-in functions that touch memory or the machine.

use super::builtins::{Builtin, Register};
use super::code::{Access, Update};
use super::machine::{Machine, State};
use super::memory::{GENERIC, GLOBAL, Location, Memory, SHARED, STACK, Seat};
use super::value::{Byte, Val, truncate};
use super::{Run, Stop, fault, numbers};

const HEAP_BLOCK: &str = "a heap block";
const LARGEST_HEAP_BLOCK: u64 = 1 << 23;

/// The number, access and address of each lane that `mask` has set.
fn active_lanes(first: &Access, start: &Val, mask: &Val) -> Run<Vec<(usize, Access, Val)>> {
    let mut lanes = Vec::new();
    for (lane, is_set) in mask.members().iter().enumerate() {
        if is_set.used()? != 0 {
            let offset = (lane * first.shape.size()) as u64;
            let align = 1 << (first.align | offset).trailing_zeros();
            let access = Access { align, shape: first.shape.clone(), ..*first };
            lanes.push((lane, access, start.address()?.wrapping_add(offset).into()));
        }
    }
    Ok(lanes)
}

impl Machine<'_, '_> {
    /// Resolves an access, and records what of it can be seen from outside.
    fn begin(&mut self, access: &Access, pointer: &Val, seat: Seat) -> Run<Location> {
        let at = self.memory.locate(seat, access.space, pointer.address()?);
        self.effects.volatile_accesses += u64::from(access.volatile);
        if let Some(scope) = access.atomic.filter(|_| at.space == GLOBAL) {
            let narrowest = self.effects.scopes.entry(at.address).or_insert(scope);
            *narrowest = scope.min(*narrowest);
        }
        Ok(at)
    }

    pub fn load(&mut self, access: &Access, pointer: &Val, seat: Seat) -> Run<Val> {
        let at = self.begin(access, pointer, seat)?;
        let (object, range) = self.memory.touch(at, access.shape.size(), access.align)?;
        let bytes = &object.bytes[range];
        if access.unchanging && bytes.iter().any(|byte| byte.written) {
            return fault(format!("stale read: {} is read as unchanging, but this launch wrote it", object.what));
        }
        Ok(access.shape.read(bytes))
    }

    pub fn store(&mut self, access: &Access, pointer: &Val, value: &Val, seat: Seat) -> Run<()> {
        let at = self.begin(access, pointer, seat)?;
        access.shape.write(value, self.memory.bytes_to_write(at, access.shape.size(), access.align)?);
        Ok(())
    }

    pub fn update(&mut self, access: &Access, update: Update, operands: &[Val], seat: Seat) -> Run<Val> {
        let at = self.begin(access, &operands[0], seat)?;
        let shape = &access.shape;
        let bytes = self.memory.bytes_to_write(at, shape.size(), access.align)?;
        let old = shape.read(bytes);
        if let Update::Rmw(op) = update {
            let new = numbers::updated(op, old.used()?, operands[1].used()?, shape);
            let new = new.ok_or_else(|| Stop::Unsupported(format!("{op:?}")))?;
            shape.write(&Val::Bits(truncate(new, shape.bits)), bytes);
            return Ok(old);
        }
        let matched = old.used()? == operands[1].used()?;
        if matched {
            shape.write(&operands[2], bytes);
        }
        Ok(match update {
            Update::CompareExchange => Val::List([old, Val::Bits(matched.into())].into()),
            _ => old,
        })
    }

    fn read(&mut self, at: Location, size: usize, align: u64) -> Run<Vec<Byte>> {
        let (object, range) = self.memory.touch(at, size, align)?;
        Ok(object.bytes[range].to_vec())
    }

    /// Makes the copy that `byval` asks for, and returns its address in `space`.
    pub fn copy_to_stack(&mut self, address: u64, space: u32, size: u64, align: u64, seat: Seat) -> Run<Val> {
        let mut bytes = self.read(self.memory.locate(seat, space, address), size as usize, 1)?;
        bytes.iter_mut().for_each(|byte| byte.written = false);
        let start = self.memory.stacks[seat.thread].add("a byval copy", bytes, align).start;
        Ok(self.memory.cast(start, STACK, space))
    }

    fn copy(&mut self, [to, from]: [Location; 2], size: usize, aligns: [u64; 2], may_overlap: bool) -> Run<()> {
        let distance = to.address.abs_diff(from.address);
        if !may_overlap && to.space == from.space && (1..size as u64).contains(&distance) {
            return fault("overlap: memcpy's source and destination share bytes");
        }
        let source = self.read(from, size, aligns[1])?;
        for (byte, source) in self.memory.bytes_to_write(to, size, aligns[0])?.iter_mut().zip(source) {
            *byte = Byte { written: true, ..source };
        }
        Ok(())
    }

    pub fn builtin(&mut self, builtin: &Builtin, operands: &[Val], seat: Seat, state: &mut State) -> Run<Val> {
        let place = |memory: &Memory, index: usize, space| Ok(memory.locate(seat, space, operands[index].address()?));
        let garbage = self.memory.garbage;
        match *builtin {
            Builtin::Copy { .. } | Builtin::Fill { .. } if operands[2].used()? == 0 => {}
            Builtin::Copy { spaces, aligns, may_overlap } => {
                self.effects.volatile_accesses += operands[3].address()?;
                let places = [place(self.memory, 0, spaces[0])?, place(self.memory, 1, spaces[1])?];
                self.copy(places, operands[2].used()? as usize, aligns, may_overlap)?;
            }
            Builtin::Fill { space, align } => {
                let byte = Byte { bits: operands[1].used()? as u8, poison: false, written: true };
                let at = place(self.memory, 0, space)?;
                self.memory.bytes_to_write(at, operands[2].used()? as usize, align)?.fill(byte);
            }
            Builtin::MaskedLoad(ref first) => {
                let mut lanes = operands[2].members().to_vec();
                for (lane, access, address) in active_lanes(first, &operands[0], &operands[1])? {
                    lanes[lane] = self.load(&access, &address, seat)?;
                }
                return Ok(Val::List(lanes.into()));
            }
            Builtin::MaskedStore(ref first) => {
                for (lane, access, address) in active_lanes(first, &operands[1], &operands[2])? {
                    self.store(&access, &address, operands[0].lane(lane), seat)?;
                }
            }
            Builtin::Lifetime { .. } if matches!(operands[0], Val::Poison(_)) => {}
            Builtin::Lifetime { space, starts } => {
                let (object, _) = self.memory.touch(place(self.memory, 0, space)?, 0, 1)?;
                object.kill();
                if starts {
                    object.alive = true;
                    object.bytes.fill(garbage.into());
                }
            }
            Builtin::Assume if operands[0].used()? == 0 => return fault("false assumption"),
            Builtin::Assume => {}
            Builtin::Trap => return fault("trap: the kernel aborts"),
            Builtin::Barrier(scope) => *state = State::Waiting(scope),
            Builtin::Index(register, axis) => return Ok(self.index(register, axis, seat).into()),
            Builtin::HiddenArguments => return Ok(self.hidden_arguments.into()),
            Builtin::DispatchPacket => return Ok(self.dispatch_packet.into()),
            Builtin::ArgumentSegment => return Ok(self.argument_segment.into()),
            Builtin::KernelNumber => match self.kernel_number {
                Some(number) => return Ok(number.into()),
                None => return fault("out of bounds: the kernel has no row in the table of shared variables"),
            },
            Builtin::Wave(operation) => return operation.apply(operands),
            Builtin::IsIn(space) => {
                let Val::Bits(address) = operands[0] else { return Ok(operands[0].clone()) };
                return Ok(Val::Bits((self.memory.space_of(address as u64) == space).into()));
            }
            Builtin::MapToBlock => {
                let at = place(self.memory, 0, GENERIC)?;
                if at.space != SHARED {
                    return fault("wrong space: mapa of an address that is not shared");
                }
                return Ok(Memory::in_cluster(at.address, operands[1].address()?).into());
            }
            Builtin::Constant(value) => return Ok(value.into()),
            Builtin::SharedToGeneric => return Ok(self.memory.cast(operands[0].address()?, SHARED, GENERIC)),
            Builtin::Malloc if operands[0].address()? > LARGEST_HEAP_BLOCK => {}
            Builtin::Malloc => {
                let bytes = self.memory.fresh(operands[0].address()?);
                return Ok(self.memory.global.add(HEAP_BLOCK, bytes, 16).start.into());
            }
            Builtin::Free if operands[0].used()? == 0 => {}
            Builtin::Free => match self.memory.touch(place(self.memory, 0, GENERIC)?, 0, 1)? {
                (object, range) if object.what == HEAP_BLOCK && object.alive && range.start == 0 => object.kill(),
                _ => return fault("bad free: the address is not that of a live heap block"),
            },
            Builtin::Printf => self.print(operands[0].address()?, operands[1].address()?, seat)?,
        }
        Ok(Val::Bits(0))
    }

    fn index(&self, register: Register, axis: usize, seat: Seat) -> u64 {
        let along =
            |linear: usize, sizes: [u32; 3]| linear as u32 / sizes[..axis].iter().product::<u32>() % sizes[axis];
        u64::from(match register {
            Register::Thread => along(seat.thread % self.block_size(), self.launch.block),
            Register::Block => along(seat.block, self.launch.grid),
            Register::BlockSize => self.launch.block[axis],
            Register::GridSize => self.launch.grid[axis],
        })
    }

    /// Reads a little-endian number of `size` bytes, and moves `cursor` past it.
    fn next_number(&mut self, cursor: &mut u64, size: u64, seat: Seat) -> Run<u64> {
        let start = cursor.next_multiple_of(size);
        *cursor = start + size;
        let bytes = self.read(self.memory.locate(seat, GENERIC, start), size as usize, 1)?;
        if bytes.iter().any(|byte| byte.poison) {
            return fault("use of poison: it is printed");
        }
        Ok(bytes.iter().rfold(0, |high, byte| high << 8 | u64::from(byte.bits)))
    }

    /// `vprintf`, with `%d` and `%p`. Addresses may change, so they print as their space.
    fn print(&mut self, mut format: u64, mut values: u64, seat: Seat) -> Run<()> {
        let mut line = String::new();
        loop {
            match self.next_number(&mut format, 1, seat)? as u8 {
                0 => break,
                b'%' => match self.next_number(&mut format, 1, seat)? as u8 {
                    b'd' => line += &(self.next_number(&mut values, 4, seat)? as i32).to_string(),
                    b'p' => {
                        let address = self.next_number(&mut values, 8, seat)?;
                        line += if self.memory.space_of(address) == SHARED { "(shared)" } else { "(address)" };
                    }
                    other => return Err(Stop::Unsupported(format!("printf's %{}", char::from(other)))),
                },
                letter => line.push(letter.into()),
            }
        }
        self.effects.printed.push(line);
        Ok(())
    }
}
