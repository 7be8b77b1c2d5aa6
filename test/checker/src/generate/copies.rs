//! Stack copies that can go, and near misses that must stay.

use super::sources::{SLICE, SLICE_BYTES};
use super::writer::{CONSTANT, GLOBAL, Pointer, STACK, Writer, when};
use crate::job::Data;

/// A type with eight words in it.
#[derive(Clone, Copy)]
struct Record {
    ty: &'static str,
    size: u32,
    align: u32,
    /// The offset of the words.
    words: u32,
}

const PLAIN: Record = Record { ty: SLICE, size: SLICE_BYTES as u32, align: 4, words: 0 };
const RECORDS: [Record; 5] = [
    PLAIN,
    PLAIN,
    Record { ty: "{ i32, [7 x float] }", ..PLAIN },
    Record { ty: "{ i8, [8 x i32], i64 }", size: 48, align: 8, words: 4 },
    Record { ty: "{ i16, i64, [8 x i32], i8 }", size: 56, align: 8, words: 16 },
];

/// Memory to copy from, by a generic pointer.
#[derive(Clone)]
struct Original {
    record: Record,
    address: String,
    writable: bool,
}

impl Writer {
    fn words_of(&mut self, original: &Original) -> String {
        self.element("i8", &original.address, &original.record.words.to_string())
    }

    fn original(&mut self) -> Original {
        let record = self.any(&RECORDS);
        let data = Data::plain(self.random_bytes(record.size as usize));
        match self.rng.u32(..15) {
            0..3 => {
                let variable = self.constant_variable();
                Original { record, address: self.generic(CONSTANT, &variable), writable: false }
            }
            3..8 => {
                let align = self.any(&[record.align, record.align, 16]);
                Original { record, address: self.pass_indirectly(record.ty, align, data), writable: self.nvptx() }
            }
            8 => {
                let (buffer, id) = (self.data_buffer(), self.grid_id());
                let base = self.pass_buffer(&buffer);
                Original { record: PLAIN, address: self.element(SLICE, &base, id), writable: true }
            }
            9 => {
                let address = self.own_shared(SLICE, 4);
                self.fill(&address);
                Original { record: PLAIN, address, writable: true }
            }
            10 => {
                let (buffer, id) = (self.data_buffer(), self.grid_id());
                let lent = self.argument("ptr addrspace(1) noalias readonly", Data::address_of(&buffer));
                let base = self.generic(GLOBAL, &lent);
                Original { record: PLAIN, address: self.element(SLICE, &base, id), writable: false }
            }
            11 => {
                let (first, second, condition) = (self.original(), self.original(), self.condition());
                let (one, other) = (self.words_of(&first), self.words_of(&second));
                let address = value!(self, "select i1 {condition}, ptr {one}, ptr {other}");
                Original { record: PLAIN, address, writable: first.writable && second.writable }
            }
            12 => {
                let (variable, row) = (self.constant_variable(), self.index(2));
                let rows = self.generic(CONSTANT, &variable);
                Original { record: PLAIN, address: self.element(SLICE, &rows, &row), writable: false }
            }
            _ => self.fresh_copy(),
        }
    }

    /// A stack object that is filled without reading memory: from a parameter, or by literals.
    fn fresh_copy(&mut self) -> Original {
        if self.chance(50) {
            let record = self.any(&RECORDS);
            let data = Data::plain(self.random_bytes(record.size as usize));
            let (whole, align) = (self.argument(record.ty, data), self.any(&[8, 16]));
            let address = self.alloca(record.ty, align);
            if record.ty == SLICE && self.chance(50) {
                let exchanged = u32::from(self.chance(25));
                for index in 0..8 {
                    let word = value!(self, "extractvalue {SLICE} {whole}, {}", index ^ exchanged);
                    let place = self.element("i32", &address, &index.to_string());
                    line!(self, "store i32 {word}, ptr {place}, align 4");
                }
            } else {
                line!(self, "store {} {whole}, ptr {address}, align {}", record.ty, record.align);
            }
            return Original { record, address, writable: true };
        }
        // Few different tables, so that equal ones meet.
        let (address, step) = (self.alloca(SLICE, 16), self.rng.u32(1..3));
        let table = Original { record: PLAIN, address, writable: true };
        if self.chance(25) {
            self.fill(&table.address);
        } else {
            self.store_literals(&table.address, step);
        }
        // It is filled again, as when its loop is unrolled, but not always alike.
        if self.chance(25) {
            self.read_any_word(&table);
            let step = self.any(&[step, step, 5]);
            self.sometimes(|writer| writer.store_literals(&table.address, step));
        }
        table
    }

    fn store_literals(&mut self, address: &str, step: u32) {
        let odd_one = self.rng.u32(..40);
        for index in 0..8 {
            let place = self.element("i32", address, &index.to_string());
            let word = if index == odd_one { "%x".into() } else { (index * index * step + 3).to_string() };
            line!(self, "store i32 {word}, ptr {place}, align 4");
        }
    }

    fn copy_of(&mut self, original: &Original) -> Original {
        let record = if self.chance(65) { original.record } else { PLAIN };
        let from = if record.ty == original.record.ty { original.address.clone() } else { self.words_of(original) };
        let Record { ty, size, .. } = record;
        let address = self.alloca(ty, 16);
        let copy = Original { record, address: address.clone(), writable: true };
        match self.rng.u32(..11) {
            0 | 1 => {
                let whole = value!(self, "load {ty}, ptr {from}, align 4");
                line!(self, "store {ty} {whole}, ptr {address}, align 4");
            }
            2 | 3 => self.copy_in_pieces(&copy, original),
            4 => line!(
                self,
                "call void @llvm.memmove.p0.p0.i64(ptr align 4 {address}, ptr align 4 {from}, i64 {size}, i1 false)"
            ),
            // Only part of the object is a copy, or is one only on some paths.
            5 => {
                let (to, from) = (self.words_of(&copy), self.words_of(original));
                self.fill(&to);
                self.read(&Pointer::in_space(STACK, to.clone()));
                if self.chance(50) {
                    self.sometimes(|writer| writer.copy_bytes(&to, &from, 32));
                } else {
                    let (to, size) = (self.element("i32", &to, "1"), self.any(&[8, 16, 28]));
                    self.copy_bytes(&to, &from, size);
                }
            }
            6 => self.copy_in_a_loop(&copy, original),
            _ => self.copy_bytes(&address, &from, size),
        }
        copy
    }

    /// The run of loads and stores that SROA leaves, now and then with two pieces exchanged.
    fn copy_in_pieces(&mut self, copy: &Original, original: &Original) {
        let (ty, count) = self.any(&[("i32", 8), ("i64", 4), ("i64", 4), ("<4 x i32>", 2)]);
        let (to, from) = (self.words_of(copy), self.words_of(original));
        let mut order: Vec<u32> = (0..count).collect();
        if self.chance(25) {
            order.swap(0, 1);
        }
        for (index, source) in order.into_iter().enumerate() {
            let source = self.element(ty, &from, &source.to_string());
            let piece = value!(self, "load {ty}, ptr {source}, align 4");
            let place = self.element(ty, &to, &index.to_string());
            line!(self, "store {ty} {piece}, ptr {place}, align 4");
        }
    }

    /// Word by word, now and then from each word's neighbour.
    fn copy_in_a_loop(&mut self, copy: &Original, original: &Original) {
        let (to, from, exchanges) = (self.words_of(copy), self.words_of(original), self.chance(25));
        self.repeat("8", "null", |writer, round, _| {
            let index = if exchanges { value!(writer, "xor i32 {round}, 1") } else { round.to_owned() };
            let (source, place) = (writer.element("i32", &from, &index), writer.element("i32", &to, round));
            let word = value!(writer, "load i32, ptr {source}, align 4");
            line!(writer, "store i32 {word}, ptr {place}, align 4");
            "null".into()
        });
    }

    fn read_any_word(&mut self, copy: &Original) {
        let (words, index) = (self.words_of(copy), self.index(8));
        let place = self.element("i32", &words, &index);
        let word = value!(self, "load i32, ptr {place}, align 4");
        self.absorb(&word);
    }

    fn some_words(&mut self, original: &Original) -> Pointer {
        let words = self.words_of(original);
        let pointer = self.within(STACK, &words);
        Pointer { writable: original.writable, space: None, ..pointer }
    }

    pub fn copied_uses(&mut self) {
        self.pick::<fn(&mut Self)>(&[
            (10, Self::copy_among_other_uses),
            (3, Self::changed_fields),
            (3, Self::two_copies_for_a_helper),
            (2, Self::copy_in_each_round),
            (1, Self::table_of_addresses),
            (4, Self::record_by_value),
        ])(self);
    }

    /// A few words are changed, in a copy or in the parameter itself. A read may see all, part or none of one.
    fn changed_fields(&mut self) {
        let original = self.original();
        let copy = if original.writable && self.chance(30) { original } else { self.copy_of(&original) };
        let words = self.words_of(&copy);
        for _ in 0..self.rng.u32(1..=2) {
            let (index, word) = (self.rng.u32(..8).to_string(), self.any(&["%x", "%x", "77"]));
            let place = self.element("i32", &words, &index);
            let change = |writer: &mut Self| line!(writer, "store i32 {word}, ptr {place}, align 4");
            if self.chance(30) {
                self.sometimes(change)
            } else {
                change(self)
            }
            self.read_any_word(&copy);
        }
        let pointer = self.some_words(&copy);
        self.read(&pointer);
    }

    fn two_copies_for_a_helper(&mut self) {
        let originals = [self.original(), self.original()];
        let [first, second] = originals.map(|original| {
            let copy = self.copy_of(&original);
            self.some_words(&copy)
        });
        let reader = |name: &str| Pointer { writable: false, ..first.renamed(name.into()) };
        let inner = self.function("i32", "ptr %p", |writer| {
            writer.use_pointer(&reader("%p"));
            writer.body.sum.clone()
        });
        let outer = self.function("i32", "ptr %p, ptr %q", |writer| {
            let (p, q) = (reader("%p"), reader("%q"));
            let either = if writer.chance(30) { writer.select(&p, &q) } else { p };
            writer.read(&either);
            if writer.chance(20) {
                writer.write(&either);
            }
            let result = value!(writer, "call i32 {inner}(ptr %q, i32 %x)");
            writer.absorb(&result);
            writer.body.sum.clone()
        });
        for _ in 0..self.rng.u32(1..=2) {
            let (p, q) = self.any(&[(&first, &second), (&second, &first), (&first, &first)]);
            let result = value!(self, "call i32 {outer}(ptr {p}, ptr {q}, i32 %x)");
            self.absorb(&result);
        }
        self.read(&first);
    }

    /// Each round copies another row. A read may see the row of the round before, or use that round's pointer.
    fn copy_in_each_round(&mut self) {
        let variable = self.constant_variable();
        let (rows, rounds) = (self.generic(CONSTANT, &variable), self.rounds());
        let copy = Original { record: PLAIN, address: self.alloca(SLICE, 4), writable: true };
        let (reads_early, carries) = (self.chance(25), self.chance(25));
        self.repeat(&rounds, if carries { &copy.address } else { "null" }, |writer, round, carried| {
            let row = writer.element("i32", &rows, round);
            if reads_early {
                let is_later = value!(writer, "icmp ne i32 {round}, 0");
                writer.only_if(&is_later, |writer| writer.read_any_word(&copy));
            }
            writer.copy_bytes(&copy.address, &row, 32);
            writer.read_any_word(&copy);
            if !carries {
                return "null".into();
            }
            writer.read_word(&Pointer::in_space(STACK, carried.into()));
            writer.element("i32", &copy.address, "1")
        });
        self.read_any_word(&copy);
    }

    /// Two addresses of constant memory are literals. A stack address is not.
    fn table_of_addresses(&mut self) {
        let table = self.alloca("[2 x ptr]", 8);
        for index in ["0", "1"] {
            let entry = if self.chance(15) {
                self.stack_object().name
            } else {
                format!("addrspacecast (ptr addrspace({CONSTANT}) {} to ptr)", self.constant_variable())
            };
            let cell = self.element("ptr", &table, index);
            line!(self, "store ptr {entry}, ptr {cell}, align 8");
        }
        let which = self.index(2);
        let cell = self.element("ptr", &table, &which);
        let entry = value!(self, "load ptr, ptr {cell}, align 8");
        self.read(&Pointer::in_space(STACK, entry));
    }

    /// A helper takes a whole record, and reads a few words of it or any. It may hand it on, or change it.
    fn record_by_value(&mut self) {
        let (original, space) = (self.original(), self.alloca_space());
        let Record { ty, size, .. } = original.record;
        let by_value = format!("ptr addrspace({space}) byval({ty}) align 4");
        let mut helper = None;
        for _ in 0..self.rng.u32(1..=2) {
            let inner: Option<String> = helper.take();
            helper = Some(self.function("i32", &format!("{by_value} %copy"), |writer| {
                let copy = Original { address: writer.generic(space, "%copy"), ..original };
                let words = writer.some_words(&copy);
                if writer.chance(15) {
                    writer.write(&words);
                }
                if let Some(inner) = inner {
                    let result = value!(writer, "call i32 {inner}({by_value} %copy, i32 %x)");
                    writer.absorb(&result);
                }
                writer.read(&words);
                writer.body.sum.clone()
            }));
        }
        let mut passed = original.address.clone();
        if space != 0 || self.chance(40) {
            passed = self.raw_alloca(ty, 4);
            let temporary = self.generic(space, &passed);
            self.copy_bytes(&temporary, &original.address, size);
        }
        let result = value!(self, "call i32 {}({by_value} {passed}, i32 %x)", helper.expect("one was made"));
        self.absorb(&result);
        self.read_any_word(&original);
    }

    fn copy_among_other_uses(&mut self) {
        let (original, copy) = if self.chance(25) {
            (self.fresh_copy(), self.fresh_copy())
        } else {
            let original = self.original();
            let mut copy = self.copy_of(&original);
            if self.chance(15) {
                copy = self.copy_of(&copy);
            }
            (original, copy)
        };
        let mut pointer = self.some_words(&copy);
        if self.chance(45) {
            self.near_miss(&original, &copy, &pointer);
        }
        pointer.writable = false;
        if self.chance(20) {
            let second = self.original();
            let second = self.copy_of(&second);
            let second = self.some_words(&second);
            pointer = self.select(&pointer, &second);
        }
        self.exercise(&pointer);
        self.read_any_word(&copy);
    }

    fn near_miss(&mut self, original: &Original, copy: &Original, pointer: &Pointer) {
        let choices = [
            (4, "write"),
            (2, "maybe"),
            (3, "use"),
            (2, "escape"),
            (3, "compare"),
            (4, "align"),
            (1, "volatile"),
            (1, "private"),
        ];
        match self.pick(&[&choices[..], &[(when(original.writable, 5), "source")]].concat()) {
            "write" => {
                self.read(pointer);
                self.write(pointer);
            }
            "maybe" => self.sometimes(|writer| writer.write(pointer)),
            "use" => self.use_pointer(pointer),
            "escape" => {
                let alias = self.route(pointer);
                if alias.writable {
                    self.write(&alias);
                }
            }
            "source" => {
                let source = self.some_words(original);
                self.write(&source);
                self.use_pointer(&source);
            }
            "compare" => {
                let (from, to) = (self.words_of(original), self.words_of(copy));
                let condition = self.condition();
                let either = value!(self, "select i1 {condition}, ptr {from}, ptr {to}");
                let same = value!(self, "icmp eq ptr {}, {to}", self.any(&[&either, &from]));
                self.absorb_truth(&same);
            }
            // The copy is better aligned than its source, and the load relies on it.
            "align" if copy.record.words.is_multiple_of(16) => {
                let (words, half) = (self.words_of(copy), self.index(2));
                let place = self.element("i64", &words, &half);
                let wide = value!(self, "load i64, ptr {place}, align 8");
                self.absorb_wide(&wide);
            }
            "private" if self.simulated && !self.nvptx() => {
                self.import(
                    "i32 @inspect(ptr addrspace(5) readonly captures(none) %p)",
                    "%word = load i32, ptr addrspace(5) %p; ret i32 %word",
                );
                let private = value!(self, "addrspacecast ptr {pointer} to ptr addrspace(5)");
                let word = value!(self, "call i32 @inspect(ptr addrspace(5) {private})");
                self.absorb(&word);
            }
            _ => self.volatile_access(pointer),
        }
    }

    /// A helper gets its own copy of the words, whatever it or others then do to them.
    pub fn pass_by_value(&mut self, pointer: &Pointer) {
        let space = self.alloca_space();
        let by_value = format!("ptr addrspace({space}) byval([4 x i32]) align 4");
        let mut original_argument = "null";
        let helper = self.function("i32", &format!("{by_value} %copy, ptr %original"), |writer| {
            let copy = Pointer::in_space(STACK, writer.generic(space, "%copy"));
            let copy = Pointer { space: None, writable: writer.chance(25), ..copy };
            let original = Pointer { space: None, ..pointer.renamed("%original".into()) };
            let variant = writer.rng.u32(..8);
            if variant <= 2 {
                original_argument = &pointer.name;
            }
            match variant {
                0 | 1 if original.writable => writer.write(&original),
                2 => {
                    let same = value!(writer, "icmp eq ptr {copy}, {original}");
                    writer.absorb_truth(&same);
                }
                _ => {}
            }
            writer.use_pointer(&copy);
            writer.read(&copy);
            writer.body.sum.clone()
        });
        let mut passed = pointer.name.clone();
        if space != 0 || self.chance(50) {
            passed = self.raw_alloca("[4 x i32]", 4);
            line!(
                self,
                "call void @llvm.memcpy.p{space}.p0.i64(ptr addrspace({space}) align 4 {passed}, ptr align 4 {pointer}, i64 16, i1 false)"
            );
        }
        let result = value!(self, "call i32 {helper}({by_value} {passed}, ptr {original_argument}, i32 %x)");
        self.absorb(&result);
    }
}
