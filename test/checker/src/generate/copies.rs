//! Stack copies that can go, and near misses that must stay.

use super::sources::{SLICE, SLICE_BYTES};
use super::writer::{CONSTANT, Pointer, STACK, Writer, when};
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
        match self.rng.u32(..12) {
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
            line!(self, "store {} {whole}, ptr {address}, align {}", record.ty, record.align);
            return Original { record, address, writable: true };
        }
        // Few different tables, so that equal ones meet.
        let (address, step) = (self.alloca(SLICE, 16), self.rng.u32(1..3));
        let odd_one = self.rng.u32(..40);
        for index in 0..8 {
            let place = self.element("i32", &address, &index.to_string());
            let word = if index == odd_one { "%x".into() } else { (index * index * step + 3).to_string() };
            line!(self, "store i32 {word}, ptr {place}, align 4");
        }
        Original { record: PLAIN, address, writable: true }
    }

    fn copy_of(&mut self, original: &Original) -> Original {
        let record = if self.chance(65) { original.record } else { PLAIN };
        let from = if record.ty == original.record.ty { original.address.clone() } else { self.words_of(original) };
        let Record { ty, size, .. } = record;
        let address = self.alloca(ty, 16);
        let copy = Original { record, address: address.clone(), writable: true };
        match self.rng.u32(..10) {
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

    fn some_words(&mut self, original: &Original) -> Pointer {
        let words = self.words_of(original);
        let pointer = self.within(STACK, &words);
        Pointer { writable: original.writable, space: None, ..pointer }
    }

    pub fn copied_uses(&mut self) {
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
        let (words, index) = (self.words_of(&copy), self.index(8));
        let place = self.element("i32", &words, &index);
        let word = value!(self, "load i32, ptr {place}, align 4");
        self.absorb(&word);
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
