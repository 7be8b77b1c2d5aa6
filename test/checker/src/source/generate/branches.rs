//! Stores that end several paths, and reads of one of two rows.

use super::writer::{Pointer, Writer};

impl Writer {
    /// A chain of `else if`, most of whose arms end in the same stores.
    pub fn stores_in_arms(&mut self, pointer: &Pointer) {
        let pointer = &if pointer.writable { pointer.clone() } else { self.filled_row() };
        let (name, usual, is_pair) = (&pointer.name, self.index(), self.chance(40));
        let (arms, shift) = (self.rng.u32(3..=5), self.rng.u32(..3));
        for arm in 0..arms {
            let test = format!("if (x & {}) ", 1 << (arm + shift));
            let head = format!("{}{}", if arm > 0 { "else " } else { "" }, if arm + 1 < arms { &test } else { "" });
            let index = if self.chance(12) { self.index() } else { usual.clone() };
            let value = ["sum * x + 5", "x * x ^ sum", "(sum >> 3) + x", "sum - x % 3", "7"][arm as usize];
            let first = if is_pair { format!("{name}[{index} ^ 1] = x + {arm}; ") } else { String::new() };
            let last = match self.rng.u32(..16) {
                0 => format!("((volatile unsigned *){name})[{index}] = {value};"),
                1 => format!("*(unsigned char *)&{name}[{index}] = {value};"),
                2 => format!("{name}[{index}] = {value}; sum += {name}[{}];", self.index()),
                _ => format!("{name}[{index}] = {value};"),
            };
            line!(self, "{head}{{ {first}{last} }}");
        }
        self.read_all(pointer);
    }

    pub fn read_of_a_choice(&mut self, pointer: &Pointer) {
        let (other, condition, [left, right]) = (self.filled_row(), self.condition(), [(); 2].map(|()| self.index()));
        let either = pointer.or(&other);
        let first = self.bind(&either, &format!("{} + {left}", pointer.name)).name;
        let second = self.bind(&either, &format!("{} + {right}", other.name)).name;
        let chosen = self.bind(&either, &format!("{condition} ? {first} : {second}")).name;
        if self.chance(30) {
            line!(self, "{}[{right}] = sum;", other.name);
        }
        self.add(&format!("*{chosen}"));
    }

    /// LLVM makes one load of the two. A 64-bit index is the distance to the row that was not chosen.
    pub fn read_at_an_index_of_a_choice(&mut self, _: &Pointer) {
        let rows = [self.shared_row(), self.device_row()];
        rows.iter().for_each(|row| self.fill(row));
        let [tile, row] = rows.map(|row| self.bind(&row, &row.name).name);
        let (condition, at) = (self.condition(), self.name("at"));
        if self.chance(20) {
            self.leaves_objects = true;
            line!(self, "volatile long {at} = ((long){row} - (long){tile}) / ({condition} ? 4 : -4);");
            self.add(&format!("({condition} ? {tile} : {row})[{at}]"));
        } else {
            line!(self, "int {at} = (x + sum) % WORDS;");
            self.add(&format!("({condition} ? {tile}[{at}] : {row}[{at}])"));
        }
    }
}
