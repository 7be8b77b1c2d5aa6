//! Ways to get from one pointer to another without touching memory.

use super::writer::{Pointer, Writer, when};

type Route = fn(&mut Writer, &Pointer) -> Pointer;

impl Writer {
    pub fn route(&mut self, pointer: &Pointer) -> Pointer {
        let may_call = self.depth < 2;
        self.pick::<Route>(&[
            (6, Self::selected),
            (4, Self::joined),
            (when(self.simulated, 1), Self::switched),
            (2, Self::swapped_in_loop),
            (when(self.simulated, 2), Self::out_and_back),
            (when(pointer.space.is_some(), 2), Self::narrowed_and_widened),
            (3, Self::wrapped),
            (6, Self::through_integer),
            (10, Self::through_cell),
            (when(may_call, 10), Self::through_helper),
            (2, Self::through_unknown_code),
        ])(self, pointer)
    }

    pub fn select(&mut self, first: &Pointer, second: &Pointer) -> Pointer {
        let condition = self.condition();
        first.or(second, value!(self, "select i1 {condition}, ptr {first}, ptr {second}"))
    }

    pub fn selected(&mut self, pointer: &Pointer) -> Pointer {
        let other = self.another();
        self.select(pointer, &other)
    }

    fn joined(&mut self, pointer: &Pointer) -> Pointer {
        let condition = self.condition();
        let (other, [after, before]) = self.only_if(&condition, Self::another);
        pointer.or(&other, value!(self, "phi ptr [ {other}, %{after} ], [ {pointer}, %{before} ]"))
    }

    /// A phi with two edges from one block, and one from dead code that uses itself.
    fn switched(&mut self, pointer: &Pointer) -> Pointer {
        let (other, index) = (self.another(), self.index(4));
        let (before, rest, dead, join) =
            (self.body.block.clone(), self.name("rest"), self.name("dead"), self.name("join"));
        line!(self, "switch i32 {index}, label %{rest} [ i32 1, label %{join} i32 2, label %{join} ]");
        self.label(&dead);
        line!(self, "%{dead}.self = getelementptr i8, ptr %{dead}.self, i64 4");
        line!(self, "br label %{join}");
        self.label(&rest);
        line!(self, "br label %{join}");
        self.label(&join);
        let twice = format!("[ {pointer}, %{before} ]");
        pointer.or(&other, value!(self, "phi ptr {twice}, {twice}, [ {other}, %{rest} ], [ %{dead}.self, %{dead} ]"))
    }

    /// A count from 1 to 4.
    pub fn rounds(&mut self) -> String {
        if self.chance(25) {
            return self.rng.u32(1..=4).to_string();
        }
        let index = self.index(4);
        value!(self, "add i32 {index}, 1")
    }

    /// The first round sees one pointer, and later rounds another.
    fn swapped_in_loop(&mut self, pointer: &Pointer) -> Pointer {
        let (other, rounds) = (self.another(), self.rounds());
        let last = self.repeat(&rounds, &pointer.name, |writer, _, current| {
            let current = pointer.or(&other, current.to_owned());
            writer.access(&current);
            writer.select(&current, &other).name
        });
        pointer.or(&other, last)
    }

    /// Leaves the object, as one-based indexing does, and comes back.
    fn out_and_back(&mut self, pointer: &Pointer) -> Pointer {
        let distance: i32 = self.any(&[-4, -64, 4096]);
        let mut outside = value!(self, "getelementptr i8, ptr {pointer}, i64 {distance}");
        if self.depth < 2 && self.chance(40) {
            let helper = self.function("ptr", "ptr %p", |_| "%p".into());
            outside = value!(self, "call ptr {helper}(ptr {outside}, i32 %x)");
        }
        pointer.renamed(value!(self, "getelementptr i8, ptr {outside}, i64 {}", -distance))
    }

    /// Casts to the pointer's own space and back, perhaps by way of an integer or of memory.
    fn narrowed_and_widened(&mut self, pointer: &Pointer) -> Pointer {
        let space = pointer.space.expect("the route is for pointers of one space");
        let ty = format!("ptr addrspace({space})");
        let mut narrow = value!(self, "addrspacecast ptr {pointer} to {ty}");
        match self.rng.u32(..3) {
            0 => {
                let address = value!(self, "ptrtoint {ty} {narrow} to i64");
                narrow = value!(self, "inttoptr i64 {address} to {ty}");
            }
            1 => {
                let cells = self.cells();
                line!(self, "store {ty} {narrow}, ptr {}, align 8", cells.written);
                narrow = value!(self, "load {ty}, ptr {}, align 8", cells.read);
            }
            _ => {}
        }
        pointer.renamed(self.generic(space, &narrow))
    }

    /// Through a struct, a vector, a `freeze` or a mask.
    fn wrapped(&mut self, pointer: &Pointer) -> Pointer {
        match self.rng.u32(..5) {
            0 => pointer.renamed(value!(self, "freeze ptr {pointer}")),
            1 => pointer.renamed(value!(self, "call ptr @llvm.ptrmask.p0.i64(ptr {pointer}, i64 -4)")),
            2 => {
                let other = self.another();
                let pair = self.pair(&other, pointer);
                pointer.renamed(value!(self, "extractvalue {{ ptr, ptr }} {pair}, 1"))
            }
            _ => {
                let other = self.another();
                let lanes = value!(self, "insertelement <2 x ptr> poison, ptr {pointer}, i32 0");
                let mut lanes = value!(self, "insertelement <2 x ptr> {lanes}, ptr {other}, i32 1");
                if self.chance(40) {
                    let ahead = value!(self, "getelementptr i8, <2 x ptr> {lanes}, <2 x i64> <i64 4, i64 8>");
                    lanes = value!(self, "getelementptr i8, <2 x ptr> {ahead}, <2 x i64> <i64 -4, i64 -8>");
                }
                let lane = self.some_index(2);
                pointer.or(&other, value!(self, "extractelement <2 x ptr> {lanes}, i32 {lane}"))
            }
        }
    }

    pub fn pair(&mut self, first: &Pointer, second: &Pointer) -> String {
        let half = value!(self, "insertvalue {{ ptr, ptr }} poison, ptr {first}, 0");
        value!(self, "insertvalue {{ ptr, ptr }} {half}, ptr {second}, 1")
    }

    /// Returns an integer by a way that a pass may or may not see through.
    pub fn laundered(&mut self, integer: &str) -> String {
        match self.rng.u32(..5) {
            0 if self.depth < 2 => {
                let helper = self.function("i64", "i64 %n", |_| "%n".into());
                value!(self, "call i64 {helper}(i64 {integer}, i32 %x)")
            }
            1 => {
                let cells = self.cells();
                line!(self, "store i64 {integer}, ptr {}, align 8", cells.written);
                value!(self, "load i64, ptr {}, align 8", cells.read)
            }
            2 => self.through_assembly("i64", integer),
            _ => integer.to_owned(),
        }
    }

    fn through_integer(&mut self, pointer: &Pointer) -> Pointer {
        let address = value!(self, "ptrtoint ptr {pointer} to i64");
        let mut result = pointer.clone();
        let address = match self.rng.u32(..6) {
            0 => self.laundered(&address),
            1 => {
                let tagged = value!(self, "or i64 {address}, {}", self.any(&[1u64, 3, 1 << 60]));
                let tagged = self.laundered(&tagged);
                value!(self, "and i64 {tagged}, {}", (1i64 << 60) - 4)
            }
            2 => {
                let low = value!(self, "and i64 {address}, 4294967295");
                let high = value!(self, "lshr i64 {address}, 32");
                let high = self.laundered(&high);
                let high = value!(self, "shl i64 {high}, 32");
                value!(self, "or i64 {high}, {low}")
            }
            3 => {
                let other = self.another();
                let (second, condition) = (value!(self, "ptrtoint ptr {other} to i64"), self.condition());
                result = pointer.or(&other, String::new());
                value!(self, "select i1 {condition}, i64 {address}, i64 {second}")
            }
            // The arithmetic starts from one object and ends in another, in any space.
            _ => {
                let anchor = self.another();
                let anchor = value!(self, "ptrtoint ptr {anchor} to i64");
                let (away, back) = self.any(&[("sub", "add"), ("xor", "xor")]);
                let distance = value!(self, "{away} i64 {address}, {anchor}");
                let distance = self.laundered(&distance);
                value!(self, "{back} i64 {anchor}, {distance}")
            }
        };
        result.renamed(value!(self, "inttoptr i64 {address} to ptr"))
    }

    pub fn through_assembly(&mut self, ty: &str, value: &str) -> String {
        let (text, constraints) =
            if self.nvptx() { self.any(&[("mov.b64 $0, $1;", "=l,l"), ("", "=l,0")]) } else { ("", "=v,0") };
        value!(self, "call {ty} asm \"{text}\", \"{constraints}\"({ty} {value})")
    }

    /// Through assembly, another module, or a weak function that the linker replaces.
    fn through_unknown_code(&mut self, pointer: &Pointer) -> Pointer {
        if !self.simulated || self.chance(30) {
            return pointer.renamed(self.through_assembly("ptr", &pointer.name));
        }
        let other = self.another();
        let signature = |name| format!("ptr {name}(ptr %first, ptr %second)");
        let name = self.any(&["@second", "@replaced"]);
        if name == "@second" {
            self.import(&signature(name), "ret ptr %second");
        } else {
            self.declare(&format!("define weak {} #0 {{\n  ret ptr %first\n}}", signature(name)));
            self.add_to_library(&format!("define {} {{\n  ret ptr %second\n}}", signature(name)));
        }
        pointer.renamed(value!(self, "call ptr {name}(ptr {other}, ptr {pointer})"))
    }
}
