//! Values and addresses that pass between threads, blocks and launches.

use super::writer::{CONSTANT, GLOBAL, Pointer, SHARED, Writer};
use crate::job::Data;

impl Writer {
    pub fn in_thread(&mut self, thread: u32, inside: impl FnOnce(&mut Self)) {
        let id = self.thread_id();
        let chosen = value!(self, "icmp eq i32 {id}, {thread}");
        self.only_if(&chosen, inside);
    }

    /// Memory for `count` values of 8 bytes that one block shares.
    fn block_memory(&mut self, count: u32) -> String {
        let ty = format!("[{count} x i64]");
        let base = match self.rng.u32(..4) {
            0 => {
                let buffer = self.buffer(Data::plain(vec![0; (8 * count * self.blocks) as usize]), false);
                self.pass_buffer(&buffer)
            }
            1 => {
                let name = self.name("@board");
                self.define(&format!(
                    "{name} = internal addrspace(1) global [{} x {ty}] zeroinitializer, align 8",
                    self.blocks
                ));
                self.generic(GLOBAL, &name)
            }
            _ => {
                let variable = self.shared_variable(&ty, 8);
                return self.generic(SHARED, &variable);
            }
        };
        self.element(&ty, &base, "%block")
    }

    fn lendable(&mut self) -> Pointer {
        self.pick::<fn(&mut Self) -> Pointer>(&[
            (4, Self::static_shared),
            (2, Self::buffer_argument),
            (1, Self::constant_table),
        ])(self)
    }

    /// Between two barriers, each thread works on its neighbour's words.
    pub fn lend_to_neighbour(&mut self) {
        let mut own = self.lendable();
        if self.chance(50) {
            let other = self.lendable();
            own = self.select(&own, &other);
        }
        let (board, id) = (self.block_memory(self.threads), self.thread_id());
        let mine = self.element("ptr", &board, id);
        self.store_pointer(&mine, &own.name, true);
        self.barrier();
        // Stock AMDGPU proves that `id ^ 1` is not `id`, and then calls the load unclobbered.
        let neighbour = if self.nvptx() {
            value!(self, "xor i32 {id}, 1")
        } else {
            let next = value!(self, "add i32 {id}, 1");
            value!(self, "and i32 {next}, {}", self.threads - 1)
        };
        let theirs = self.element("ptr", &board, &neighbour);
        let borrowed = own.renamed(self.load_pointer(&theirs, true));
        self.access(&borrowed);
        self.access(&borrowed);
        self.barrier();
        self.read_word(&own);
    }

    /// A thread's own store is not what it reads back after a barrier.
    pub fn shared_cell(&mut self) {
        let cell = self.block_memory(1);
        let store = |writer: &mut Self| {
            let stored = writer.any(&["10", "20", "%x"]);
            line!(writer, "store i32 {stored}, ptr {cell}, align 4");
        };
        if self.chance(50) {
            // Every thread stores to its own cell, so the store dominates the load.
            let (cells, id) = (self.block_memory(self.threads), self.thread_id());
            let mine = self.element("i64", &cells, id);
            line!(self, "store i32 10, ptr {mine}, align 4");
            self.barrier();
            self.in_thread(1, |writer| line!(writer, "store i32 {}, ptr {cells}, align 4", writer.any(&["20", "%x"])));
            self.barrier();
            let word = value!(self, "load i32, ptr {mine}, align 4");
            return self.absorb(&word);
        }
        for thread in 0..self.rng.u32(1..=2) {
            self.in_thread(thread, store);
            self.barrier();
            let word = value!(self, "load i32, ptr {cell}, align 4");
            self.absorb(&word);
            self.barrier();
        }
    }

    /// Thread 0 publishes an address and releases a flag, on which thread 1 spins.
    pub fn handshake(&mut self) {
        if !self.simulated {
            return self.lend_to_neighbour();
        }
        let (lent, flag, cell) = (self.static_shared(), self.block_memory(1), self.block_memory(1));
        let scope = self.scope();
        self.in_thread(0, |writer| line!(writer, "store i32 0, ptr {flag}, align 4"));
        self.barrier();
        self.in_thread(1, |writer| {
            let (spin, ready) = (writer.name("spin"), writer.name("ready"));
            line!(writer, "br label %{spin}");
            writer.label(&spin);
            let seen = value!(writer, "load atomic i32, ptr {flag}{scope} acquire, align 4");
            let is_set = value!(writer, "icmp ne i32 {seen}, 0");
            line!(writer, "br i1 {is_set}, label %{ready}, label %{spin}");
            writer.label(&ready);
            let borrowed = lent.renamed(value!(writer, "load ptr, ptr {cell}, align 8"));
            writer.read(&borrowed);
        });
        self.in_thread(0, |writer| {
            writer.write(&lent);
            line!(writer, "store ptr {lent}, ptr {cell}, align 8");
            line!(writer, "store atomic i32 1, ptr {flag}{scope} release, align 4");
        });
    }

    /// `mapa` reaches the same shared words in the other block.
    pub fn cluster_peer(&mut self) {
        let own = self.static_shared();
        let meet = |writer: &mut Self| {
            line!(writer, "call void @llvm.nvvm.barrier.cluster.arrive()");
            line!(writer, "call void @llvm.nvvm.barrier.cluster.wait()");
        };
        meet(self);
        let rank = value!(self, "xor i32 %block, 1");
        let peer = own.renamed(value!(self, "call ptr @llvm.nvvm.mapa(ptr {own}, i32 {rank})"));
        let used = if self.chance(50) {
            self.through_global_memory(&Pointer { space: None, ..peer.clone() })
        } else {
            peer.clone()
        };
        self.access(&used);
        self.read_word(&peer);
        meet(self);
        self.read_word(&own);
    }

    /// Memory in which one kernel leaves a pointer and a word for each thread of the next.
    pub fn handover_variable(&mut self) -> String {
        let (name, linkage) = (self.name("@handover"), self.any(&["internal ", ""]));
        self.define(&format!(
            "{name} = {linkage}addrspace(1) global [{} x [2 x ptr]] zeroinitializer, align 8",
            self.all_threads()
        ));
        name
    }

    fn handover_cells(&mut self, variable: &str) -> (String, String) {
        let (base, id) = (self.generic(GLOBAL, variable), self.grid_id());
        let cell = self.element("[2 x ptr]", &base, id);
        let word = self.element("ptr", &cell, "1");
        (cell, word)
    }

    /// Constant addresses, unlike shared and stack ones, outlive their launch.
    pub fn hand_over(&mut self, variable: &str) {
        let (cell, word) = self.handover_cells(variable);
        if self.simulated && self.chance(15) {
            // No instruction of this module stores or passes the address: it is only returned.
            let helper = self.function("ptr", "", |writer| writer.constant_table().name);
            self.import(
                "void @keep_result(ptr %cell, ptr %callback, i32 %x)",
                "%p = call ptr %callback(i32 %x); store ptr %p, ptr %cell; ret void",
            );
            line!(self, "call void @keep_result(ptr {cell}, ptr {helper}, i32 %x)");
        } else {
            let pointer = if self.chance(70) { self.constant_table() } else { self.buffer_argument() };
            self.store_pointer(&cell, &pointer.name, true);
        }
        line!(self, "store i32 {}, ptr {word}, align 4", self.any(&["%x", "6"]));
    }

    pub fn take_over(&mut self, variable: &str) {
        let (cell, word) = self.handover_cells(variable);
        let word = value!(self, "load i32, ptr {word}, align 4");
        self.absorb(&word);
        let pointer = Pointer { space: None, ..Pointer::in_space(CONSTANT, self.load_pointer(&cell, true)) };
        self.exercise(&pointer);
    }
}
