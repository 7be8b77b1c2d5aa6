//! Pointers kept in memory, and every way in which an address can escape to there.

use super::sources::SLICE_BYTES;
use super::writer::{GLOBAL, Pointer, SHARED, STACK, Writer, when};
use crate::job::Data;

const CELLS: &str = "[2 x ptr]";

/// Room for two pointers, which belongs to the running thread.
pub struct Cells {
    pub written: String,
    /// The same address, though a pass may have no way to tell.
    pub read: String,
    private: bool,
    /// The host has put pointers to global memory in both.
    filled: bool,
}

impl Writer {
    pub fn cells(&mut self) -> Cells {
        let (address, private) = match self.rng.u32(..12) {
            0..3 if self.body.is_kernel => return self.host_cells(),
            3..6 => (self.own_shared(CELLS, 8), false),
            6 => (self.allocate(16), false),
            7 => {
                let (name, id) = (self.name("@cells"), self.grid_id());
                self.define(&format!(
                    "{name} = internal addrspace(1) global [{} x {CELLS}] zeroinitializer, align 8",
                    self.all_threads()
                ));
                let base = self.generic(GLOBAL, &name);
                (self.element(CELLS, &base, id), false)
            }
            _ => (self.alloca(CELLS, 8), true),
        };
        Cells { written: address.clone(), read: address, private, filled: false }
    }

    /// Cells in a buffer, which the kernel often gets twice.
    fn host_cells(&mut self) -> Cells {
        let words = self.data_buffer();
        let mut data = Data::plain(vec![0; 16 * self.all_threads()]);
        for cell in 0..2 * self.all_threads() {
            data = data.with_pointer(8 * cell, &words, (cell * SLICE_BYTES / 2) as u64);
        }
        let (table, id) = (self.buffer(data, false), self.grid_id());
        let view = |writer: &mut Self| {
            let base = writer.pass_buffer(&table);
            writer.element(CELLS, &base, id)
        };
        let written = view(self);
        let read = if self.chance(70) { view(self) } else { written.clone() };
        Cells { written, read, private: false, filled: true }
    }

    pub fn through_cell(&mut self, pointer: &Pointer) -> Pointer {
        let cells = self.cells();
        self.through(&cells, pointer)
    }

    /// Puts an address that is not global among pointers that the host left in global memory.
    pub fn escape(&mut self) {
        let origin = self.non_global_source();
        let cells = self.host_cells();
        let pointer = if self.chance(20) { self.route(&origin) } else { origin.clone() };
        let loaded = self.through(&cells, &pointer);
        self.access(&loaded);
        self.read_word(&origin);
    }

    pub fn through_global_memory(&mut self, pointer: &Pointer) -> Pointer {
        let cells = self.host_cells();
        self.through(&cells, pointer)
    }

    fn through(&mut self, cells: &Cells, pointer: &Pointer) -> Pointer {
        if !cells.filled && self.chance(35) {
            self.store_pointer(&cells.written, &pointer.name, !cells.private);
            return pointer.renamed(self.load_pointer(&cells.read, !cells.private));
        }
        let other = if cells.filled {
            Pointer::in_space(GLOBAL, String::new())
        } else {
            let other = self.another();
            let pair = self.pair(&other, &other);
            line!(self, "store {{ ptr, ptr }} {pair}, ptr {}, align 8", cells.written);
            other
        };
        let index = self.some_index(2);
        let cell = self.element("ptr", &cells.written, &index);
        let store = |writer: &mut Self| writer.store_pointer(&cell, &pointer.name, !cells.private);
        match self.rng.u32(..10) {
            0 | 1 => self.sometimes(store),
            // The load comes first in the text, and sees the store of the round before.
            2 => {
                let (rounds, read) = (self.rounds(), self.element("ptr", &cells.read, &index));
                self.repeat(&rounds, "null", |writer, _, _| {
                    let earlier = value!(writer, "load ptr, ptr {read}, align 8");
                    writer.read_word(&pointer.or(&other, earlier));
                    store(writer);
                    "null".into()
                });
            }
            _ => store(self),
        }
        let mut read = cells.read.clone();
        if self.chance(15) {
            let copy = self.cells();
            self.copy_bytes(&copy.written, &read, 16);
            read = copy.read;
        }
        let index = if self.chance(60) { index } else { self.some_index(2) };
        let cell = self.element("ptr", &read, &index);
        let loaded = self.load_pointer(&cell, false);
        pointer.or(&other, loaded)
    }

    /// Stores `pointer` in `cell`, in one of the forms that an address can take.
    pub fn store_pointer(&mut self, cell: &str, pointer: &str, may_be_atomic: bool) {
        self.pick::<fn(&mut Self, &str, &str)>(&[
            (8, |writer, cell, pointer| line!(writer, "store ptr {pointer}, ptr {cell}, align 8")),
            (4, Self::store_as_number),
            (3, Self::store_recomputed),
            (2, Self::store_in_wrapper),
            (3, Self::store_by_copying),
            (when(self.depth < 2, 2), Self::store_from_lost_object),
            (when(may_be_atomic, 3), Self::store_atomically),
            (2, Self::store_by_assembly),
            (when(self.depth < 2, 3), Self::store_in_helper),
            (when(self.simulated, 2), Self::store_in_library),
        ])(self, cell, pointer);
    }

    fn store_as_number(&mut self, cell: &str, pointer: &str) {
        let address = value!(self, "ptrtoint ptr {pointer} to i64");
        match self.any(&["i64", "i64", "halves", "halves", "double", "<2 x i32>", "<8 x i8>"]) {
            "i64" => line!(self, "store i64 {address}, ptr {cell}, align 8"),
            "halves" => {
                for half in 0..2 {
                    let shifted = value!(self, "lshr i64 {address}, {}", 32 * half);
                    let word = value!(self, "trunc i64 {shifted} to i32");
                    let place = self.element("i32", cell, &half.to_string());
                    line!(self, "store i32 {word}, ptr {place}, align 4");
                }
            }
            ty => {
                let bits = value!(self, "bitcast i64 {address} to {ty}");
                line!(self, "store {ty} {bits}, ptr {cell}, align 8");
            }
        }
    }

    /// What is stored has the address's bits, by way of operations that are not meant for addresses.
    fn store_recomputed(&mut self, cell: &str, pointer: &str) {
        let address = value!(self, "ptrtoint ptr {pointer} to i64");
        let bits = match self.rng.u32(..4) {
            // A double holds either half exactly.
            0 => {
                let [low, high] = [0, 32].map(|shift| {
                    let shifted = value!(self, "lshr i64 {address}, {shift}");
                    let half = value!(self, "trunc i64 {shifted} to i32");
                    let real = value!(self, "uitofp i32 {half} to double");
                    value!(self, "fptoui double {real} to i64")
                });
                let high = value!(self, "shl i64 {high}, 32");
                value!(self, "or i64 {high}, {low}")
            }
            1 => {
                let swapped = value!(self, "call i64 @llvm.bswap.i64(i64 {address})");
                value!(self, "call i64 @llvm.bswap.i64(i64 {swapped})")
            }
            2 => {
                let masked = value!(self, "call ptr @llvm.ptrmask.p0.i64(ptr inttoptr (i64 -1 to ptr), i64 {address})");
                value!(self, "ptrtoint ptr {masked} to i64")
            }
            _ => {
                let base = value!(self, "ptrtoint ptr {cell} to i64");
                let distance = value!(self, "sub i64 {address}, {base}");
                value!(self, "add i64 {distance}, {base}")
            }
        };
        line!(self, "store i64 {bits}, ptr {cell}, align 8");
    }

    /// The address is read back from an object in a way that names no pointer to it: by an offset, or by assembly.
    fn store_from_lost_object(&mut self, cell: &str, pointer: &str) {
        let space = self.any(&[SHARED, SHARED, STACK]);
        let holder = if space == SHARED { self.own_shared("ptr", 8) } else { self.alloca("ptr", 8) };
        line!(self, "store ptr {pointer}, ptr {holder}, align 8");
        let bits = if space == SHARED && self.nvptx() && self.chance(40) {
            value!(
                self,
                "call i64 asm sideeffect \"atom.exch.b64 $0, [$1], $2;\", \"=l,l,l,~{{memory}}\"(ptr {holder}, i64 0)"
            )
        } else {
            let ty = format!("ptr addrspace({space})");
            let narrow = value!(self, "addrspacecast ptr {holder} to {ty}");
            let offset = value!(self, "ptrtoint {ty} {narrow} to i64");
            let offset = self.through_assembly("i64", &offset);
            let again = value!(self, "inttoptr i64 {offset} to {ty}");
            value!(self, "load i64, {ty} {again}, align 8")
        };
        line!(self, "store i64 {bits}, ptr {cell}, align 8");
    }

    fn store_in_wrapper(&mut self, cell: &str, pointer: &str) {
        let (ty, insert, at) = self.any(&[
            ("{ ptr }", "insertvalue", "0"),
            ("[1 x ptr]", "insertvalue", "0"),
            ("<1 x ptr>", "insertelement", "i32 0"),
        ]);
        let wrapper = value!(self, "{insert} {ty} poison, ptr {pointer}, {at}");
        line!(self, "store {ty} {wrapper}, ptr {cell}, align 8");
    }

    /// No `ptrtoint` appears: the address is read back from the stack as bytes or an integer.
    fn store_by_copying(&mut self, cell: &str, pointer: &str) {
        let temporary = self.alloca("ptr", 8);
        line!(self, "store ptr {pointer}, ptr {temporary}, align 8");
        if self.chance(40) {
            return self.copy_bytes(cell, &temporary, 8);
        }
        let (ty, count) = self.any(&[("i8", "8"), ("i32", "2"), ("i64", "1")]);
        self.repeat(count, cell, |writer, round, to| {
            let from = writer.element(ty, &temporary, round);
            let piece = value!(writer, "load {ty}, ptr {from}");
            if ty == "i8" && writer.chance(30) {
                line!(writer, "call void @llvm.memset.p0.i64(ptr {to}, i8 {piece}, i64 1, i1 false)");
            } else {
                line!(writer, "store {ty} {piece}, ptr {to}");
            }
            writer.element(ty, to, "1")
        });
    }

    fn store_atomically(&mut self, cell: &str, pointer: &str) {
        if self.chance(25) {
            return line!(self, "store atomic ptr {pointer}, ptr {cell} monotonic, align 8");
        }
        line!(self, "store i64 0, ptr {cell}, align 8");
        let form = self.rng.u32(..if self.nvptx() { 4 } else { 3 });
        let address = if form >= 2 { value!(self, "ptrtoint ptr {pointer} to i64") } else { String::new() };
        match form {
            0 => value!(self, "atomicrmw xchg ptr {cell}, ptr {pointer} monotonic, align 8"),
            1 => value!(self, "cmpxchg ptr {cell}, ptr null, ptr {pointer} monotonic monotonic, align 8"),
            2 => value!(self, "atomicrmw add ptr {cell}, i64 {address} monotonic, align 8"),
            _ => value!(self, "call i64 @llvm.nvvm.atomic.exch.gen.i.cta.i64.p0(ptr {cell}, i64 {address})"),
        };
    }

    fn store_by_assembly(&mut self, cell: &str, pointer: &str) {
        if self.chance(50) {
            let disguised = self.through_assembly("ptr", pointer);
            return line!(self, "store ptr {disguised}, ptr {cell}, align 8");
        }
        let (text, class) = if self.nvptx() { ("st.u64 [$0], $1;", 'l') } else { ("flat_store_dwordx2 $0, $1", 'v') };
        line!(self, "call void asm sideeffect \"{text}\", \"{class},{class},~{{memory}}\"(ptr {cell}, ptr {pointer})");
    }

    fn store_in_helper(&mut self, cell: &str, pointer: &str) {
        let helper = self.function("void", "ptr %cell, ptr %p", |writer| {
            writer.store_pointer("%cell", "%p", false);
            String::new()
        });
        let callee = self.maybe_indirect(&helper);
        line!(self, "call void {callee}(ptr {cell}, ptr {pointer}, i32 %x)");
    }

    fn store_in_library(&mut self, cell: &str, pointer: &str) {
        if self.chance(50) {
            self.import("void @put(ptr %cell, ptr %p)", "store ptr %p, ptr %cell; ret void");
            return line!(self, "call void @put(ptr {cell}, ptr {pointer})");
        }
        // The library is never handed the address itself, only memory that holds it.
        self.import("void @move(ptr %to, ptr %from)", "%p = load ptr, ptr %from; store ptr %p, ptr %to; ret void");
        let temporary = self.alloca("ptr", 8);
        line!(self, "store ptr {pointer}, ptr {temporary}, align 8");
        line!(self, "call void @move(ptr {cell}, ptr {temporary})");
    }

    pub fn load_pointer(&mut self, cell: &str, may_be_atomic: bool) -> String {
        match self.rng.u32(..14) {
            0 | 1 => {
                let address = value!(self, "load i64, ptr {cell}, align 8");
                value!(self, "inttoptr i64 {address} to ptr")
            }
            2 => {
                let halves = value!(self, "load <2 x i32>, ptr {cell}, align 8");
                let address = value!(self, "bitcast <2 x i32> {halves} to i64");
                value!(self, "inttoptr i64 {address} to ptr")
            }
            3 => {
                let wrapper = value!(self, "load {{ ptr }}, ptr {cell}, align 8");
                value!(self, "extractvalue {{ ptr }} {wrapper}, 0")
            }
            4 => {
                let temporary = self.alloca("ptr", 8);
                self.copy_bytes(&temporary, cell, 8);
                value!(self, "load ptr, ptr {temporary}, align 8")
            }
            5 | 6 if self.depth < 2 => {
                let helper = self.function("ptr", "ptr %cell", |writer| writer.load_pointer("%cell", false));
                value!(self, "call ptr {helper}(ptr {cell}, i32 %x)")
            }
            7 if may_be_atomic => value!(self, "load atomic ptr, ptr {cell} monotonic, align 8"),
            8 => value!(self, "load ptr, ptr {cell}, align 8, !nonnull !{{}}"),
            _ => value!(self, "load ptr, ptr {cell}, align 8"),
        }
    }
}
