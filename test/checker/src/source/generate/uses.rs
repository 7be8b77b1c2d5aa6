//! Reads, writes and atomics through a pointer.

use super::writer::{Home, Pointer, Writer, when};
use crate::Target;
use crate::llvm::Plugins;
use crate::source::Way;

impl Writer {
    pub fn use_pointer(&mut self, pointer: &Pointer) {
        let is_nvptx = self.build.target == Target::Nvptx;
        let has_atomics = !pointer.stack || !is_nvptx;
        // NVPTX's back end and a stock link both lose the place before the first row of a space.
        let can_count_from_1 = !is_nvptx && self.build.way != Way::Lto(Plugins::Stock);
        self.pick::<fn(&mut Self, &Pointer)>(&[
            (30, Self::read),
            (6, Self::read_all),
            (4, Self::read_as_other_type),
            (3, Self::read_backwards),
            (2, Self::search),
            (when(has_atomics, 3), Self::read_atomically),
            (1, Self::with_assembly),
            (22, Self::use_with_scratch),
            (6, Self::stores_in_arms),
            (if is_nvptx { 5 } else { 1 }, Self::read_of_a_choice),
            (if is_nvptx { 6 } else { 1 }, Self::read_at_an_index_of_a_choice),
            (when(!is_nvptx, 8), Self::record_in_a_union),
            (2, Self::frames_in_turn),
            (when(is_nvptx && self.in_kernel(), 11), Self::idle_addresses),
            (when(can_count_from_1, 7), Self::one_based),
            (if pointer.constant { 1 } else { 8 }, Self::guarded_write),
            (when(pointer.writable, 12), Self::write),
            (when(pointer.writable, 3), Self::overwrite),
            (when(pointer.writable && has_atomics, 6), Self::update_atomically),
        ])(self, pointer);
    }

    pub fn add(&mut self, value: &str) {
        line!(self, "sum = sum * 31 + {value};");
    }

    pub fn read(&mut self, pointer: &Pointer) {
        let index = self.index();
        self.add(&format!("{}[{index}]", pointer.name));
    }

    pub fn read_all(&mut self, Pointer { name, .. }: &Pointer) {
        if self.chance(50) {
            line!(self, "{} sum = sum * 3 + {name}[i];", self.each_word());
        } else {
            let unrolling = self.unrolling();
            line!(self, "{unrolling}for (const unsigned *q = {name}; q < {name} + WORDS; ++q) sum = sum * 3 + *q;");
        }
    }

    fn read_as_other_type(&mut self, pointer: &Pointer) {
        let (name, index) = (&pointer.name, self.index());
        let value = match self.rng.u32(..3) {
            0 => format!("((const unsigned char *){name})[x % sizeof(Row)]"),
            1 if !pointer.constant => format!("((const volatile unsigned *){name})[{index}]"),
            _ => format!("__builtin_reduce_xor(((const Quad *){name})[x % (WORDS / 4)])"),
        };
        self.add(&value);
    }

    /// The loop ends with the pointer one before the row.
    fn read_backwards(&mut self, pointer: &Pointer) {
        self.leaves_objects = true;
        let walk = |start: &str| {
            format!("NOUNROLL for (const unsigned *q = {start} + x % WORDS; q >= {start}; --q) sum = sum * 3 + *q;")
        };
        // Stock LLVM gets it wrong where it sees that the row is in a space that starts at 0.
        if pointer.stack && !pointer.constant && self.build.target == Target::Nvptx {
            self.line(&walk(&pointer.name));
        } else {
            self.out_of_sight(pointer, &format!("unsigned sum = 0; {} return sum;", walk("p")));
        }
    }

    /// A helper counts from 1, and so is given the place before a row, directly or in a struct.
    fn one_based(&mut self, pointer: &Pointer) {
        self.leaves_objects = true;
        let (name, row) = (self.name("ranked"), self.empty_row(12));
        let own = self.bind(&row, &format!("{} - 1", row.name)).name;
        line!(self, "NOUNROLL for (int i = 1; i <= WORDS; ++i) {own}[i] = x * i;");
        let (parameter, before, argument) = self.any(&[
            ("const unsigned *p", "p", "PLACE"),
            ("const View<const unsigned> &view", "view.data", "{PLACE, WORDS}"),
        ]);
        let head = format!("inline __device__ NOINLINE unsigned {name}({parameter}, unsigned rank)");
        self.define(Home::Header, &format!("{head} {{ return {before}[rank]; }}"));
        for place in [own, format!("{} - 1", pointer.name)] {
            self.add(&format!("{name}({}, 1 + x % WORDS)", argument.replace("PLACE", &place)));
        }
    }

    /// Runs `body` on `p` in a function into which stock LLVM does not carry the pointer's space.
    pub fn out_of_sight(&mut self, pointer: &Pointer, body: &str) {
        let name = self.name("peek");
        let head = format!("inline __device__ NOINLINE unsigned {name}(const unsigned *p, unsigned x)");
        self.define(Home::Header, &format!("{head} {{ {body} }}"));
        self.add(&format!("{name}({}, x)", pointer.name));
        // A link would pass a constant address in if every call had it.
        if pointer.constant || self.chance(40) {
            let initialiser = self.row_initialiser();
            let other = self.static_variable("__device__ Row {}", &initialiser);
            self.add(&format!("{name}({other}.v, x)"));
        }
    }

    fn search(&mut self, pointer: &Pointer) {
        let start = &pointer.name;
        let cursor = self.bind(pointer, start).name;
        line!(self, "NOUNROLL while ({cursor} != {start} + WORDS && (*{cursor} ^ x) & 3) ++{cursor};");
        self.add(&format!("({cursor} - {start})"));
    }

    fn read_atomically(&mut self, pointer: &Pointer) {
        // NVPTX's back end crashes on an atomic load of a `restrict` argument that it finds to be read-only.
        let index = self.index();
        self.out_of_sight(pointer, &format!("return __scoped_atomic_load_n(p + {index}, RELAXED);"));
    }

    /// A helper whose assembly defines a name, so that it can be neither copied nor inlined twice.
    fn with_assembly(&mut self, pointer: &Pointer) {
        let (name, other) = (self.name("pause"), self.source());
        let text =
            if self.build.target == Target::Nvptx { format!(".reg .pred {name}_p;") } else { format!("{name}_l:") };
        let head = format!("__device__ NOINLINE unsigned {name}(const unsigned *p, unsigned x)");
        let home = self.any_file();
        self.define(Home::Header, &format!("{head};"));
        self.define(home, &format!("{head} {{ asm volatile(\"{text}\"); return p[x % WORDS]; }}"));
        for argument in [pointer, &other] {
            self.add(&format!("{name}({}, x)", argument.name));
        }
    }

    /// A write behind a flag that is false.
    fn guarded_write(&mut self, pointer: &Pointer) {
        let (flag, index) = (self.body.flag.clone(), self.index());
        let place = format!("const_cast<unsigned *>({} + {index})", pointer.name);
        if pointer.stack || self.chance(70) {
            line!(self, "if ({flag}) *{place} = 0;");
        } else {
            line!(self, "if ({flag}) __scoped_atomic_fetch_add({place}, 1, RELAXED);");
        }
        self.read(pointer);
    }

    pub fn write(&mut self, pointer: &Pointer) {
        let (index, operator) = (self.index(), self.any(&["=", "+=", "^="]));
        let guard = if self.chance(30) { format!("if {} ", self.condition()) } else { String::new() };
        let value = self.any(&["sum + x", "x", "7"]);
        line!(self, "{guard}{}[{index}] {operator} {value};", pointer.name);
        if self.chance(50) {
            self.read(pointer);
        }
    }

    /// Gives every word a value.
    pub fn fill(&mut self, row: &Pointer) {
        match self.rng.u32(..6) {
            0 => line!(self, "{} = Row{{{}}};", row.row(), self.literal()),
            1 => line!(self, "__builtin_memset({}, {}, sizeof(Row));", row.name, self.any(&["0", "x"])),
            _ => line!(self, "{} {}[i] = x * {} + i;", self.each_word(), row.name, self.rng.u32(1..100)),
        }
    }

    /// The rows are not the same one.
    pub fn copy(&mut self, to: &Pointer, from: &Pointer) {
        match self.rng.u32(..8) {
            0 => line!(self, "{} {}[i] = {}[i];", self.each_word(), to.name, from.name),
            1 => line!(self, "__builtin_memcpy({}, {}, sizeof(Row));", to.name, from.name),
            2 => line!(self, "__builtin_memmove({}, {}, sizeof(Row));", to.name, from.name),
            _ => line!(self, "{} = {};", to.row(), from.row()),
        }
    }

    fn overwrite(&mut self, pointer: &Pointer) {
        match self.rng.u32(..4) {
            0 => self.fill(pointer),
            1 => line!(self, "__builtin_memmove({0} + 1, {0}, sizeof(Row) - 4);", pointer.name),
            _ => {
                let from = self.source();
                self.copy(pointer, &from);
            }
        }
        self.read(pointer);
    }

    fn update_atomically(&mut self, pointer: &Pointer) {
        let place = format!("{} + {}", pointer.name, self.index());
        let value = match self.rng.u32(..6) {
            0 => format!("__sync_val_compare_and_swap({place}, *({place}), x)"),
            1 => format!("__scoped_atomic_fetch_or((unsigned char *)({place}) + 1, 5, RELAXED)"),
            _ => {
                let operation = self.any(&["fetch_add", "fetch_max", "fetch_xor", "exchange_n"]);
                format!("__scoped_atomic_{operation}({place}, x, RELAXED)")
            }
        };
        self.add(&value);
    }
}
