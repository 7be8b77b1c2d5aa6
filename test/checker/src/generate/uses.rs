//! What is done with a pointer.

use super::writer::{Pointer, Writer, when};

type Use = fn(&mut Writer, &Pointer);

impl Writer {
    pub fn use_pointer(&mut self, pointer: &Pointer) {
        let may_call = self.depth < 2;
        self.pick::<Use>(&[
            (20, Self::access),
            (when(may_call, 12), Self::use_in_helper),
            (when(may_call, 3), Self::pass_by_value),
            (when(may_call && self.simulated && self.open_world, 2), Self::use_from_outside),
            (when(self.simulated, 1), Self::use_in_library),
            (4, Self::walk),
            (when(pointer.writable, 8), Self::stores_in_arms),
            (if self.nvptx() { 10 } else { 1 }, Self::load_of_a_choice),
            (if self.nvptx() { 12 } else { 1 }, Self::load_at_an_index_of_a_choice),
            (3, Self::move_bytes),
            (3, Self::use_unless_null),
            (2, Self::compare),
            (2, Self::use_if_shared),
            (3, Self::load_and_cast),
            (when(pointer.writable, 5), Self::own_atomic),
            (3, Self::volatile_access),
            (1, Self::write_that_never_runs),
            (2, Self::harmless_call),
        ])(self, pointer);
    }

    /// One plain load or store.
    pub fn access(&mut self, pointer: &Pointer) {
        if pointer.writable && self.chance(50) { self.write(pointer) } else { self.read(pointer) }
    }

    pub fn word(&mut self, pointer: &Pointer) -> String {
        let index = self.some_index(4);
        self.element("i32", &pointer.name, &index)
    }

    pub fn read_word(&mut self, pointer: &Pointer) {
        let place = self.word(pointer);
        let word = value!(self, "load i32, ptr {place}, align 4");
        self.absorb(&word);
    }

    /// A place for an integer of some width. Returns its address, width and alignment.
    fn field(&mut self, pointer: &Pointer) -> (String, u32, u32) {
        let bits = self.pick(&[(8, 32), (1, 8), (1, 16), (1, 64)]);
        let align = (bits / 8).min(4);
        let index = self.some_index(if bits == 64 { 2 } else { 16 / align });
        (self.element(&format!("i{}", 8 * align), &pointer.name, &index), bits, align)
    }

    pub fn read(&mut self, pointer: &Pointer) {
        let (place, bits, align) = self.field(pointer);
        let loaded = value!(self, "load i{bits}, ptr {place}, align {align}");
        match bits {
            64 => self.absorb_wide(&loaded),
            32 => self.absorb(&loaded),
            _ => {
                let word = value!(self, "zext i{bits} {loaded} to i32");
                self.absorb(&word);
            }
        }
    }

    pub fn write(&mut self, pointer: &Pointer) {
        let (place, bits, align) = self.field(pointer);
        let stored = match bits {
            32 if self.chance(50) => value!(self, "xor i32 {}, %x", self.body.sum),
            _ => self.pick(&[(1, 0), (1, 90), (3, self.size % 128)]).to_string(),
        };
        line!(self, "store i{bits} {stored}, ptr {place}, align {align}");
    }

    /// A loop cursor, counted or compared with its end.
    fn walk(&mut self, pointer: &Pointer) {
        let (rounds, writes) = (self.rounds(), pointer.writable && self.chance(50));
        let last = self.repeat(&rounds, &pointer.name, |writer, round, cursor| {
            let word = value!(writer, "load i32, ptr {cursor}, align 4");
            writer.absorb(&word);
            if writes {
                line!(writer, "store i32 {}, ptr {cursor}, align 4", writer.any(&[round, "55"]));
            }
            writer.element("i32", cursor, "1")
        });
        if self.chance(50) {
            let middle = self.element("i32", &pointer.name, "2");
            let test = value!(self, "icmp {} ptr {last}, {middle}", self.any(&["ult", "eq", "ugt"]));
            self.absorb_truth(&test);
        }
    }

    pub fn absorb_truth(&mut self, truth: &str) {
        let word = value!(self, "zext i1 {truth} to i32");
        self.absorb(&word);
    }

    fn move_bytes(&mut self, pointer: &Pointer) {
        let size = if self.chance(30) { self.index(16) } else { self.any(&["4", "8", "12", "16"]).into() };
        if pointer.writable && self.chance(30) {
            return line!(
                self,
                "call void @llvm.memset.p0.i32(ptr align 4 {pointer}, i8 {}, i32 {size}, i1 false)",
                self.rng.u8(..3)
            );
        }
        let other = self.another();
        let (to, from) = match (pointer.writable, other.writable) {
            (true, _) if self.chance(50) => (pointer.clone(), &other),
            (_, true) => (other.clone(), pointer),
            _ => (self.stack_object(), pointer),
        };
        line!(self, "call void @llvm.memmove.p0.p0.i32(ptr align 4 {to}, ptr align 4 {from}, i32 {size}, i1 false)");
        self.read_word(&to);
    }

    /// Null is not 0 in every space, and 0 is not always null.
    fn use_unless_null(&mut self, pointer: &Pointer) {
        let condition = self.condition();
        let mut optional = value!(self, "select i1 {condition}, ptr {pointer}, ptr null");
        let test = |writer: &mut Self, optional: &str| {
            let present = value!(writer, "icmp ne ptr {optional}, null");
            writer.only_if(&present, |writer| writer.access(&pointer.renamed(optional.to_owned())));
            writer.absorb_truth(&present);
            writer.body.sum.clone()
        };
        match self.rng.u32(..5) {
            0 | 1 if self.depth < 2 => {
                let helper = self.function("i32", "ptr %p", |writer| test(writer, "%p"));
                let result = value!(self, "call i32 {helper}(ptr {optional}, i32 %x)");
                return self.absorb(&result);
            }
            2 => {
                let cells = self.cells();
                line!(self, "store ptr {optional}, ptr {}, align 8", cells.written);
                optional = value!(self, "load ptr, ptr {}, align 8", cells.read);
            }
            3 if self.chance(50) => optional = value!(self, "call ptr @llvm.ptrmask.p0.i64(ptr {optional}, i64 -4)"),
            _ => {}
        }
        test(self, &optional);
    }

    /// Objects of two spaces can have the same address within their spaces.
    fn compare(&mut self, pointer: &Pointer) {
        let other = self.another();
        let either = self.select(pointer, &other);
        let same = value!(self, "icmp eq ptr {either}, {other}");
        self.absorb_truth(&same);
    }

    fn use_if_shared(&mut self, pointer: &Pointer) {
        let test = if self.nvptx() { "nvvm.isspacep.shared" } else { "amdgcn.is.shared" };
        let shared = value!(self, "call i1 @llvm.{test}(ptr {pointer})");
        self.only_if(&shared, |writer| {
            if writer.chance(50) {
                line!(writer, "call void @llvm.assume(i1 {shared})");
            }
            writer.access(pointer);
        });
        self.absorb_truth(&shared);
        self.access(pointer);
    }

    /// A load whose users are casts, usually all alike.
    fn load_and_cast(&mut self, pointer: &Pointer) {
        let place = self.word(pointer);
        let atomic = pointer.writable && !pointer.private;
        let (kind, order) =
            self.pick(&[(5, ("", "")), (1, ("volatile ", "")), (when(atomic, 1), ("atomic ", " monotonic"))]);
        let bits = value!(self, "load {kind}i32, ptr {place}{order}, align 4");
        let usual = self.any(&["float", "<2 x i16>"]);
        let cast = |writer: &mut Self| {
            let ty = if writer.chance(90) { usual } else { "float" };
            let cast = value!(writer, "bitcast i32 {bits} to {ty}");
            let test = if ty == "float" {
                value!(writer, "fcmp olt float {cast}, 1.0")
            } else {
                let lane = value!(writer, "extractelement {ty} {cast}, i32 {}", writer.rng.u32(..2));
                value!(writer, "trunc i16 {lane} to i1")
            };
            writer.absorb_truth(&test);
        };
        self.access(pointer);
        self.sometimes(cast);
        cast(self);
    }

    pub fn volatile_access(&mut self, pointer: &Pointer) {
        let place = self.word(pointer);
        if pointer.writable && self.chance(50) {
            line!(self, "store volatile i32 %x, ptr {place}, align 4");
        } else {
            let word = value!(self, "load volatile i32, ptr {place}, align 4");
            self.absorb(&word);
        }
    }

    /// False in all but one of 2^32 threads, which no pass can know.
    fn never(&mut self) -> String {
        value!(self, "icmp eq i32 %x, {}", self.rng.i32(..))
    }

    /// The pointer may be constant, where a store cannot even be compiled.
    fn write_that_never_runs(&mut self, pointer: &Pointer) {
        if self.simulated || pointer.writable {
            let never = self.never();
            self.only_if(&never, |writer| writer.write(pointer));
        }
        self.read(pointer);
    }

    fn use_in_library(&mut self, pointer: &Pointer) {
        let word = if pointer.writable {
            self.import(
                "i32 @bump(ptr %p)",
                "%old = load i32, ptr %p; %new = add i32 %old, 1; store i32 %new, ptr %p; ret i32 %old",
            );
            value!(self, "call i32 @bump(ptr {pointer})")
        } else {
            self.import("i32 @peek(ptr readonly captures(none) %p)", "%word = load i32, ptr %p; ret i32 %word");
            value!(self, "call i32 @peek(ptr {pointer})")
        };
        self.absorb(&word);
    }

    /// Printing, assertions and assembly that neither make nor leak an address.
    fn harmless_call(&mut self, pointer: &Pointer) {
        match self.rng.u32(..4) {
            0 | 1 if self.nvptx() && self.simulated => {
                self.declare("declare i32 @vprintf(ptr, ptr)");
                self.declare("@format = private unnamed_addr addrspace(1) constant [6 x i8] c\"%p %d\\00\"");
                let values = self.alloca("{ ptr, i32 }", 8);
                line!(self, "store ptr {pointer}, ptr {values}, align 8");
                let (number, format) = (self.element("ptr", &values, "1"), self.generic(1, "@format"));
                line!(self, "store i32 {}, ptr {number}, align 8", self.body.sum);
                value!(self, "call i32 @vprintf(ptr {format}, ptr {values})");
            }
            2 => {
                let never = self.never();
                self.only_if(&never, |writer| {
                    if writer.nvptx() {
                        writer.declare("declare void @__assertfail(ptr, ptr, i32, ptr, i64)");
                        line!(writer, "call void @__assertfail(ptr null, ptr null, i32 1, ptr null, i64 1)");
                    } else {
                        line!(writer, "call void @llvm.trap()");
                    }
                });
            }
            _ => {
                let (instruction, class) =
                    if self.nvptx() { ("mov.u32 $0, 7;", 'r') } else { ("v_mov_b32 $0, 7", 'v') };
                let word = value!(self, "call i32 asm sideeffect \"{instruction}\", \"={class}\"()");
                self.absorb(&word);
            }
        }
        self.access(pointer);
    }

    pub fn writable_source(&mut self) -> Pointer {
        self.pick::<fn(&mut Self) -> Pointer>(&[
            (8, Self::stack_object),
            (3, Self::static_shared),
            (2, Self::module_variable),
            (2, Self::heap_block),
            (1, Self::buffer_argument),
        ])(self)
    }

    /// Stores and loads of one object, of which only some can be forwarded.
    pub fn stores_then_loads(&mut self) {
        let origin = self.writable_source();
        self.body.pointers.push(origin.clone());
        let alias = if self.chance(40) { self.route(&origin) } else { origin.clone() };
        for _ in 0..self.rng.u32(2..=4) {
            let pointer = if alias.writable && self.chance(50) { &alias } else { &origin };
            self.pick::<Use>(&[
                (8, Self::write),
                (3, Self::read),
                (2, |writer, pointer| writer.sometimes(|writer| writer.write(pointer))),
                (2, Self::use_in_helper),
                (2, Self::use_pointer),
                (1, Self::read_then_write_in_loop),
            ])(self, pointer);
        }
        self.read(&alias);
        self.read(&origin);
    }

    fn read_then_write_in_loop(&mut self, pointer: &Pointer) {
        let (rounds, place) = (self.rounds(), self.word(pointer));
        self.repeat(&rounds, "null", |writer, round, _| {
            let word = value!(writer, "load i32, ptr {place}, align 4");
            writer.absorb(&word);
            line!(writer, "store i32 {}, ptr {place}, align 4", writer.any(&[round, "9"]));
            "null".into()
        });
    }
}
