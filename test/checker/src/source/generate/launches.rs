//! Rows that only a kernel can come by: from the host, from other threads across a barrier, and from earlier launches.

use super::writer::{ALL_THREADS, Pointer, Writer, when};
use crate::job::Data;
use crate::llvm::Plugins;
use crate::source::Way;

impl Writer {
    pub fn launch_source(&mut self) -> Pointer {
        // A stock link makes a table of the tiles' addresses, which no assembler takes.
        let can_choose = self.build.way != Way::Lto(Plugins::Stock);
        self.pick::<fn(&mut Self) -> Pointer>(&[
            (10, Self::argument_row),
            (6, Self::row_by_value),
            (4, Self::view_by_value),
            (6, Self::pointer_in_buffer),
            (6, Self::block_tile),
            (when(can_choose, 3), Self::choice_of_tiles),
            (3, Self::neighbours_row),
            (2, Self::histogram),
            (2, Self::launched_in_place),
            (1, Self::rebased_model),
            (4, Self::published_row),
        ])(self)
    }

    /// A buffer with a row for each thread, and whether the kernel may write it.
    fn rows(&mut self) -> (String, Pointer) {
        let (data, writable) = (self.random_rows(ALL_THREADS), self.chance(60));
        (self.buffer(data, writable), Pointer { writable, ..Pointer::own(String::new()) })
    }

    fn argument_row(&mut self) -> Pointer {
        let ((buffer, row), restrict) = (self.rows(), self.any(&["", "__restrict__"]));
        let rows = self.parameter(&format!("{}Row *{restrict}", row.qualifier()), Data::address_of(&buffer));
        let index = if row.writable { "ME" } else { self.any(&["ME", "BID", "0"]) };
        row.named(format!("{rows}[{index}].v"))
    }

    fn row_by_value(&mut self) -> Pointer {
        let data = self.random_rows(1);
        let name = self.parameter("Row", data);
        Pointer { writable: self.chance(30), ..Pointer::on_stack(format!("{name}.v")) }
    }

    fn view_by_value(&mut self) -> Pointer {
        let (buffer, row) = self.rows();
        let view = self.parameter(&format!("View<{}>", row.word()), Data::plain([0; 16]).with_pointer(0, &buffer, 0));
        self.bind(&row, &format!("{view}.data + ME * WORDS"))
    }

    fn pointer_in_buffer(&mut self) -> Pointer {
        let (buffer, row) = self.rows();
        let views = self.buffer(Data::plain([0; 16]).with_pointer(0, &buffer, 0), false);
        let restrict = self.any(&["", "__restrict__"]);
        let views = self.parameter(&format!("const View<{}> *{restrict}", row.word()), Data::address_of(&views));
        self.bind(&row, &format!("{views}->data + ME * WORDS"))
    }

    /// Shared rows that the block fills together, and then only reads.
    fn block_tiles(&mut self, count: usize) -> Vec<Pointer> {
        let names: Vec<_> = (0..count).map(|_| self.shared("Row {}")).collect();
        let stores = names.iter().map(|name| format!("{name}.v[i] = x * {} + i", self.rng.u32(1..100)));
        let stores = stores.collect::<Vec<_>>().join(", ");
        line!(self, "NOUNROLL for (unsigned i = TID; i < WORDS; i += THREADS) {stores};");
        self.line("SYNC();");
        names.iter().map(|name| Pointer::read_only(format!("{name}.v"))).collect()
    }

    fn block_tile(&mut self) -> Pointer {
        if self.chance(60) {
            return self.block_tiles(1).remove(0);
        }
        let (from, tile) = (self.source(), self.shared("Row {}"));
        line!(self, "if (TID == 0) {tile} = {};", from.row());
        self.line("SYNC();");
        Pointer::read_only(format!("{tile}.v"))
    }

    fn choice_of_tiles(&mut self) -> Pointer {
        let tiles = self.block_tiles(4);
        self.switch_among(&tiles)
    }

    /// The other thread's row, by its index or by an address that it left.
    fn neighbours_row(&mut self) -> Pointer {
        let mine = if self.chance(50) {
            Pointer::own(format!("{}[TID].v", self.shared("Row {}[THREADS]")))
        } else {
            self.empty_row(0)
        };
        self.fill(&mine);
        if mine.name.contains("TID") && self.chance(50) {
            self.line("SYNC();");
            return Pointer::read_only(mine.name.replace("TID]", "(TID ^ 1)]"));
        }
        let slots = self.shared("const unsigned *{}[THREADS]");
        line!(self, "{slots}[TID] = {};", mine.name);
        self.line("SYNC();");
        self.bind(&Pointer::read_only(String::new()), &format!("{slots}[TID ^ 1]"))
    }

    fn histogram(&mut self) -> Pointer {
        let bins = self.shared("Row {}");
        line!(self, "NOUNROLL for (unsigned i = TID; i < WORDS; i += THREADS) {bins}.v[i] = 0;");
        self.line("SYNC();");
        let (name, inlining) = (self.name("count"), self.any(&["", "NOINLINE "]));
        let add = "__scoped_atomic_fetch_add(bins + x % WORDS, x, RELAXED);";
        let head = format!("static __device__ {inlining}void {name}(unsigned *bins, unsigned x)");
        self.define(self.body.home, &format!("{head} {{ {add} }}"));
        line!(self, "{name}({bins}.v, x & ~1u);");
        if self.chance(50) {
            let data = self.random_rows(1);
            let totals = self.buffer(data, true);
            let totals = self.parameter("unsigned *", Data::address_of(&totals));
            line!(self, "{name}({totals}, x);");
        }
        self.line("SYNC();");
        Pointer::read_only(format!("{bins}.v"))
    }

    /// Two `restrict` parameters get one buffer, and the kernel copies its row before it writes.
    fn launched_in_place(&mut self) -> Pointer {
        let data = self.random_rows(ALL_THREADS);
        let buffer = self.buffer(data, true);
        let from = self.parameter("const Row *__restrict__", Data::address_of(&buffer));
        let to = self.parameter("Row *__restrict__", Data::address_of(&buffer));
        let copy = self.name("saved");
        line!(self, "Row {copy} = {from}[ME];");
        let unrolling = self.any(&["NOUNROLL", ""]);
        line!(self, "{unrolling} for (unsigned i = 0; i < WORDS; ++i) {to}[ME].v[i] = {copy}.v[(x - i) % WORDS] + 1;");
        // Stock LLVM would take a later copy of the saved row from the buffer.
        self.read(&Pointer::on_stack(format!("{copy}.v")));
        Pointer::own(format!("{to}[ME].v"))
    }

    /// A struct that points into itself is copied, and its pointer is moved by the distance between the two.
    fn rebased_model(&mut self) -> Pointer {
        self.leaves_objects = true;
        let (start, mut data) = (self.align.max(8), self.random_rows(1));
        data.bytes.splice(0..0, vec![0; start]);
        let buffer = self.buffer(data, false);
        let region = self.job.buffers.last_mut().expect("it was just added");
        region.data = std::mem::take(&mut region.data).with_pointer(0, &buffer, start as u64);
        let (old, new) = (self.parameter("const Model *", Data::address_of(&buffer)), self.shared("Model {}"));
        let moved = self.any(&[
            "(unsigned *)((char *)NEW.data + ((char *)&NEW - (const char *)OLD))",
            "(unsigned *)((unsigned long)NEW.data - (unsigned long)OLD + (unsigned long)&NEW)",
        ]);
        line!(self, "if (TID == 0) {new} = *{old}, {new}.data = {};", moved.replace("NEW", &new).replace("OLD", &old));
        self.line("SYNC();");
        self.bind(&Pointer::read_only(String::new()), &format!("{new}.data"))
    }

    /// An earlier kernel, perhaps of the other file, leaves the address of a table in a buffer.
    fn published_row(&mut self) -> Pointer {
        let (mailbox, reader) = (self.buffer(Data::plain([0; 16]), false), self.body.home);
        self.kernel(|writer| {
            // The launch contract rules out a `__constant__` address from a module that the compiler never sees.
            let is_seen = writer.build.way != Way::Separate || writer.body.home == reader;
            let space = writer.pick(&[(when(is_seen, 2), "__constant__"), (2, "const __device__"), (1, "__device__")]);
            let initialiser = writer.row_initialiser();
            let table = writer.static_variable(&format!("{space} Row {{}}"), &initialiser);
            let view = writer.parameter("View<const unsigned> *", Data::address_of(&mailbox));
            line!(writer, "if (ME == 0) {view}->data = {table}.v;");
        });
        let view = self.parameter("const View<const unsigned> *", Data::address_of(&mailbox));
        self.bind(&Pointer::read_only(String::new()), &format!("{view}->data"))
    }
}
