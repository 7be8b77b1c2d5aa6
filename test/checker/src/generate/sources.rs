//! Where pointers come from: every kind of memory, and every place where the host leaves one.

use super::writer::{CONSTANT, GLOBAL, Pointer, SHARED, STACK, Writer, when};
use crate::job::Data;

/// Each thread's part of an object that threads divide among themselves.
pub const SLICE: &str = "[8 x i32]";
pub const SLICE_BYTES: usize = 32;

type Source = fn(&mut Writer) -> Pointer;

impl Writer {
    pub fn source(&mut self) -> Pointer {
        let kernel = self.body.is_kernel;
        let pointer = self.pick::<Source>(&[
            (when(kernel, 6), Self::buffer_argument),
            (when(kernel, 8), Self::left_by_host),
            // NVPTX's back end crashes on a parameter's address in an aggregate.
            (when(kernel && (self.simulated || !self.nvptx()), 3), Self::parameter_memory),
            (8, Self::stack_object),
            (8, Self::static_shared),
            (when(kernel, 3), Self::dynamic_shared),
            (2, Self::realigned),
            (4, Self::constant_table),
            (3, Self::module_variable),
            (2, Self::heap_block),
            (when(self.depth < 2, 2), Self::returned_by_helper),
            (1, Self::made_out_of_sight),
            (1, Self::left_by_initialiser),
        ])(self);
        self.body.pointers.push(pointer.clone());
        pointer
    }

    /// A source that is not global memory.
    pub fn non_global_source(&mut self) -> Pointer {
        self.pick::<Source>(&[
            (6, Self::static_shared),
            (6, Self::stack_object),
            (3, Self::dynamic_shared),
            (when(self.nvptx(), 3), Self::constant_table),
            (when(self.nvptx() && self.simulated, 3), Self::parameter_memory),
            (2, Self::returned_by_helper),
            (2, Self::made_out_of_sight),
        ])(self)
    }

    /// A second pointer: one that is at hand, or a new one.
    pub fn another(&mut self) -> Pointer {
        if self.body.pointers.len() > 1 && self.chance(60) {
            let index = self.rng.usize(..self.body.pointers.len());
            return self.body.pointers[index].clone();
        }
        self.source()
    }

    /// Initialises eight words.
    pub fn fill(&mut self, slice: &str) {
        if self.chance(30) {
            let byte = self.any(&[0, 0, 1, 90]);
            line!(self, "call void @llvm.memset.p0.i64(ptr align 4 {slice}, i8 {byte}, i64 32, i1 false)");
        } else {
            let words = self.literal_words(8);
            line!(self, "store <8 x i32> <{words}>, ptr {slice}, align 4");
        }
        if self.chance(50) {
            let index = self.rng.u32(..8).to_string();
            let word = self.element("i32", slice, &index);
            line!(self, "store i32 %x, ptr {word}, align 4");
        }
    }

    pub fn literal_words(&mut self, count: u32) -> String {
        (0..count).map(|_| format!("i32 {}", self.rng.u32(..1000))).collect::<Vec<_>>().join(", ")
    }

    /// Four of the eight words at `slice`.
    pub fn within(&mut self, space: u32, slice: &str) -> Pointer {
        let start = match self.rng.u32(..4) {
            0 => self.index(4),
            1 => self.rng.u32(1..=4).to_string(),
            _ => "0".into(),
        };
        Pointer::in_space(space, self.element("i32", slice, &start))
    }

    pub fn data_buffer(&mut self) -> String {
        let bytes = self.random_bytes(SLICE_BYTES * self.all_threads());
        self.buffer(Data::plain(bytes), true)
    }

    pub fn own_global_slice(&mut self, base: &str) -> Pointer {
        let id = self.grid_id();
        let slice = self.element(SLICE, base, id);
        self.within(GLOBAL, &slice)
    }

    /// Passes a buffer to the kernel, and returns a generic pointer to it.
    pub fn pass_buffer(&mut self, buffer: &str) -> String {
        let ty = self.global_pointer_type();
        let argument = self.argument(ty, Data::address_of(buffer));
        self.generic(if ty == "ptr" { 0 } else { GLOBAL }, &argument)
    }

    pub fn buffer_argument(&mut self) -> Pointer {
        let buffer = self.data_buffer();
        let base = self.pass_buffer(&buffer);
        self.own_global_slice(&base)
    }

    /// Passes a struct in memory, and returns a generic pointer to it.
    pub fn pass_indirectly(&mut self, ty: &str, align: u32, data: Data) -> String {
        if self.nvptx() {
            return self.argument(&format!("ptr byval({ty}) align {align}"), data);
        }
        let argument = self.argument(&format!("ptr addrspace(4) byref({ty}) align {align}"), data);
        self.generic(CONSTANT, &argument)
    }

    /// A buffer whose address the host put in a parameter or in memory.
    pub fn left_by_host(&mut self) -> Pointer {
        const VIEW: &str = "{ i32, ptr, ptr }";
        let (first, second) = (self.data_buffer(), self.data_buffer());
        let view = Data::plain([0; 24]).with_pointer(8, &first, 0).with_pointer(16, &second, 0);
        let holder = match self.rng.u32(..8) {
            0 => {
                let handle = self.argument("i64", Data::address_of(&first));
                let base = value!(self, "inttoptr i64 {handle} to ptr");
                return self.own_global_slice(&base);
            }
            1 => {
                let whole = self.argument(VIEW, view);
                let base = value!(self, "extractvalue {VIEW} {whole}, {}", self.rng.u32(1..=2));
                return self.own_global_slice(&base);
            }
            2 | 3 => self.pass_indirectly(VIEW, 8, view),
            4 | 5 => {
                let space = self.any(&[CONSTANT, CONSTANT, GLOBAL]);
                let variable = self.host_variable(space, VIEW, view, false);
                self.generic(space, &variable)
            }
            6 => {
                let table = self.buffer(view, false);
                self.pass_buffer(&table)
            }
            _ => {
                let table = self.buffer(view, false);
                let root = self.buffer(Data::address_of(&table), false);
                let root = self.pass_buffer(&root);
                value!(self, "load ptr, ptr {root}, align 8")
            }
        };
        let (cells, which) = (self.element("ptr", &holder, "1"), self.some_index(2));
        let cell = self.element("ptr", &cells, &which);
        let base = self.load_pointer(&cell, false);
        self.own_global_slice(&base)
    }

    /// The words of a struct parameter itself. NVPTX lets each thread write its own.
    pub fn parameter_memory(&mut self) -> Pointer {
        let data = Data::plain(self.random_bytes(SLICE_BYTES));
        let slice = self.pass_indirectly(SLICE, 4, data);
        let pointer = self.within(CONSTANT, &slice);
        if self.nvptx() {
            Pointer { writable: self.chance(40), private: true, space: None, ..pointer }
        } else {
            pointer
        }
    }

    pub fn stack_object(&mut self) -> Pointer {
        let align = self.any(&[4, 8, 16]);
        let slice = self.alloca(SLICE, align);
        self.fill(&slice);
        self.within(STACK, &slice)
    }

    pub fn shared_variable(&mut self, ty: &str, align: u32) -> String {
        let name = self.name("@shared");
        let initial = if self.nvptx() { "undef" } else { "poison" };
        self.define(&format!("{name} = internal addrspace(3) global {ty} {initial}, align {align}"));
        name
    }

    /// A generic pointer to this thread's element of a new shared array.
    pub fn own_shared(&mut self, ty: &str, align: u32) -> String {
        let variable = self.shared_variable(&format!("[{} x {ty}]", self.threads), align);
        let (base, id) = (self.generic(SHARED, &variable), self.thread_id());
        self.element(ty, &base, id)
    }

    pub fn static_shared(&mut self) -> Pointer {
        let slice = if self.chance(75) {
            self.own_shared(SLICE, 4)
        } else {
            let variable = self.shared_variable(&format!("[{} x {SLICE}]", self.threads + 1), 4);
            let base = self.constant_offset(SHARED, &variable);
            let id = self.thread_id();
            self.element(SLICE, &base, id)
        };
        self.fill(&slice);
        self.within(SHARED, &slice)
    }

    /// A constant expression for the generic address of `variable`, plus 0 to 32 bytes.
    fn constant_offset(&mut self, space: u32, variable: &str) -> String {
        let ty = format!("ptr addrspace({space})");
        let (inner, outer) = (4 * self.rng.u32(..=4), 4 * self.rng.u32(..=4));
        let (flags, index) = (self.any(&["", "inbounds "]), self.any(&["i8", "i32", "i64"]));
        let cast = |pointer: &str| format!("addrspacecast ({ty} {pointer} to ptr)");
        let step =
            |ty: &str, pointer: &str, by: u32| format!("getelementptr {flags}(i8, {ty} {pointer}, {index} {by})");
        // Stock inference crashes on the last form, and runs in AMDGPU's -O3 and in both back ends.
        match self.rng.u32(..if self.nvptx() && self.simulated { 4 } else { 3 }) {
            0 => cast(&step(&ty, variable, inner)),
            1 => step("ptr", &cast(&step(&ty, variable, inner)), outer),
            2 => {
                cast(&step(&ty, &format!("addrspacecast (ptr {} to {ty})", step("ptr", &cast(variable), inner)), outer))
            }
            _ => format!("inttoptr (i64 add (i64 ptrtoint (ptr {} to i64), i64 {inner}) to ptr)", cast(variable)),
        }
    }

    /// `extern __shared__` arrays, which are all one object, and OpenCL's `__local` arguments.
    pub fn dynamic_shared(&mut self) -> Pointer {
        let start = self.dynamic_shared as u32;
        self.dynamic_shared += SLICE_BYTES as u64 * u64::from(self.threads);
        let id = self.thread_id();
        if !self.nvptx() && self.chance(50) {
            let argument = self.argument("ptr addrspace(3)", Data::plain(start.to_le_bytes()));
            let base = self.generic(SHARED, &argument);
            let slice = self.element(SLICE, &base, id);
            self.fill(&slice);
            return self.within(SHARED, &slice);
        }
        let slice_of = |writer: &mut Self, name: &str| {
            writer.declare(&format!("{name} = external addrspace(3) global [0 x i8], align 16"));
            let pool = writer.generic(SHARED, name);
            let base = writer.element("i8", &pool, &start.to_string());
            writer.element(SLICE, &base, id)
        };
        let mut slice = slice_of(self, "@pool");
        self.fill(&slice);
        // Stock LLVM takes the two names for two objects, unless a barrier parts their uses.
        if self.body.nesting == 0 && self.chance(30) {
            self.barrier();
            slice = slice_of(self, "@same_pool");
            self.fill(&slice);
            self.barrier();
            slice = slice_of(self, "@pool");
        }
        self.within(SHARED, &slice)
    }

    /// Rounds an address up, or swizzles it, within an object that has room for that.
    fn realigned(&mut self) -> Pointer {
        const ROOMY: &str = "[16 x i32]";
        let swizzled = self.chance(40);
        let align = if swizzled { 64 } else { 4 };
        let space = self.any(&[SHARED, SHARED, STACK]);
        let start = if space == SHARED { self.own_shared(ROOMY, align) } else { self.alloca(ROOMY, align) };
        let slice = if swizzled || self.chance(60) {
            let address = value!(self, "ptrtoint ptr {start} to i64");
            let moved = if swizzled {
                let bits = value!(self, "and i32 %x, 32");
                let bits = value!(self, "zext i32 {bits} to i64");
                value!(self, "xor i64 {address}, {bits}")
            } else {
                let beyond = value!(self, "add i64 {address}, 31");
                value!(self, "and i64 {beyond}, -32")
            };
            value!(self, "inttoptr i64 {moved} to ptr")
        } else {
            let beyond = self.element("i8", &start, "31");
            value!(self, "call ptr @llvm.ptrmask.p0.i64(ptr {beyond}, i64 -32)")
        };
        self.fill(&slice);
        self.within(space, &slice)
    }

    /// Sixteen words of constant memory. Returns the name with the `@`.
    pub fn constant_variable(&mut self) -> String {
        if self.chance(50) {
            let data = Data::plain(self.random_bytes(64));
            return self.host_variable(CONSTANT, "[16 x i32]", data, false);
        }
        let (name, words) = (self.name("@table"), self.literal_words(16));
        self.define(&format!("{name} = internal addrspace(4) constant [16 x i32] [{words}], align 4"));
        name
    }

    pub fn constant_table(&mut self) -> Pointer {
        let variable = self.constant_variable();
        let slice =
            if self.chance(30) { self.constant_offset(CONSTANT, &variable) } else { self.generic(CONSTANT, &variable) };
        self.within(CONSTANT, &slice)
    }

    /// A variable in global memory, with a slice for each thread. Returns the name with the `@`.
    pub fn global_variable(&mut self) -> String {
        let ty = format!("[{} x {SLICE}]", self.all_threads());
        if self.chance(40) {
            let data = Data::plain(self.random_bytes(SLICE_BYTES * self.all_threads()));
            return self.host_variable(GLOBAL, &ty, data, true);
        }
        let name = self.name("@state");
        self.define(&format!("{name} = internal addrspace(1) global {ty} zeroinitializer, align 4"));
        name
    }

    pub fn module_variable(&mut self) -> Pointer {
        let variable = self.global_variable();
        let base = self.generic(GLOBAL, &variable);
        self.own_global_slice(&base)
    }

    pub fn allocate(&mut self, size: usize) -> String {
        self.declare("declare noalias ptr @malloc(i64)");
        let block = value!(self, "call ptr @malloc(i64 {size})");
        if self.body.nesting == 0 && self.chance(40) {
            self.declare("declare void @free(ptr)");
            self.body.closing += &format!("  call void @free(ptr {block})\n");
        }
        block
    }

    pub fn heap_block(&mut self) -> Pointer {
        let slice = self.allocate(SLICE_BYTES);
        self.fill(&slice);
        self.within(GLOBAL, &slice)
    }

    fn returned_by_helper(&mut self) -> Pointer {
        let (source, space) =
            self.pick::<(Source, u32)>(&[(3, (Self::static_shared, SHARED)), (1, (Self::constant_table, CONSTANT))]);
        let helper = self.function("ptr", "", |writer| source(writer).name);
        Pointer::in_space(space, value!(self, "call ptr {helper}(i32 %x)"))
    }

    /// A shared address that no cast in this module makes: assembly or another module does.
    fn made_out_of_sight(&mut self) -> Pointer {
        let (ty, id) = (format!("[{} x {SLICE}]", self.threads), self.thread_id());
        let base = if self.nvptx() && self.chance(50) {
            let variable = self.shared_variable(&ty, 4);
            let address = value!(
                self,
                "call i64 asm \"cvta.shared.u64 $0, $1;\", \"=l,l\"(i64 ptrtoint (ptr addrspace(3) {variable} to i64))"
            );
            value!(self, "inttoptr i64 {address} to ptr")
        } else if self.simulated && self.body.is_kernel && self.body.nesting == 0 {
            // It has the attributes of `malloc`, as `__kmpc_alloc_shared` does.
            let name = self.name("@allocate");
            self.declare(&format!("declare noalias ptr {name}(i64) allocsize(0)"));
            self.add_to_library(&format!(
                "{name}.pool = internal addrspace(3) global {ty} undef, align 16\n\
                 define ptr {name}(i64 %size) {{\n  ret ptr addrspacecast (ptr addrspace(3) {name}.pool to ptr)\n}}"
            ));
            value!(self, "call ptr {name}(i64 {})", SLICE_BYTES * self.threads as usize)
        } else {
            return self.static_shared();
        };
        let slice = self.element(SLICE, &base, id);
        self.fill(&slice);
        self.within(SHARED, &slice)
    }

    /// An address that the module's own initialisers put in memory.
    fn left_by_initialiser(&mut self) -> Pointer {
        let space = self.pick(&[(3, CONSTANT), (2, GLOBAL), (when(self.simulated, 2), SHARED)]);
        let mut entry = || {
            let variable = match space {
                CONSTANT => self.constant_variable(),
                GLOBAL => self.global_variable(),
                _ => self.shared_variable(&format!("[{} x {SLICE}]", self.threads), 4),
            };
            format!("ptr addrspacecast (ptr addrspace({space}) {variable} to ptr)")
        };
        let entries = format!("[2 x ptr] [{}, {}]", entry(), entry());
        let name = self.name("@addresses");
        let table = if space == SHARED {
            // As Clang initialises a local array of shared addresses.
            self.define(&format!("{name} = private unnamed_addr addrspace(4) constant {entries}, align 8"));
            let copy = self.alloca("[2 x ptr]", 8);
            line!(
                self,
                "call void @llvm.memcpy.p0.p4.i64(ptr align 8 {copy}, ptr addrspace(4) align 8 {name}, i64 16, i1 false)"
            );
            copy
        } else {
            let home = self.any(&[GLOBAL, CONSTANT]);
            self.define(&format!("{name} = addrspace({home}) externally_initialized global {entries}, align 8"));
            self.generic(home, &name)
        };
        let which = self.index(2);
        let cell = self.element("ptr", &table, &which);
        let base = value!(self, "load ptr, ptr {cell}, align 8");
        match space {
            CONSTANT => self.within(CONSTANT, &base),
            GLOBAL => self.own_global_slice(&base),
            _ => {
                let id = self.thread_id();
                let slice = self.element(SLICE, &base, id);
                self.fill(&slice);
                self.within(SHARED, &slice)
            }
        }
    }
}
