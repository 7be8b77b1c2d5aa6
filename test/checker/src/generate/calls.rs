//! Helpers: shared between spaces and kernels, recursive, indirect, called from outside, and with large frames.

use super::writer::{Pointer, SHARED, STACK, Writer};

/// A function `i32 (ptr, ptr, i32)` that uses both pointers, and what it takes them to be.
#[derive(Clone)]
pub struct Helper {
    name: String,
    writes: bool,
    takes_private: bool,
}

impl Writer {
    /// Attributes that are true of every [`Pointer`], but not of all that it can be narrowed to.
    fn pointer_attributes(&mut self) -> &'static str {
        self.pick(&[(4, ""), (2, "noundef "), (2, "nonnull "), (2, "noundef nonnull align 4 dereferenceable(16) ")])
    }

    /// The function itself, or its address as loaded from memory.
    pub fn maybe_indirect(&mut self, function: &str) -> String {
        if self.chance(85) {
            return function.to_owned();
        }
        let (name, space) = (self.name("@hook"), self.any(&[1, 4]));
        let kind = self.any(&["internal addrspace(S) constant", "addrspace(S) externally_initialized global"]);
        self.define(&format!("{name} = {} ptr {function}, align 8", kind.replace('S', &space.to_string())));
        value!(self, "load ptr, ptr addrspace({space}) {name}, align 8")
    }

    /// A helper that can take `like`: often one that others already call.
    fn helper_for(&mut self, like: &Pointer) -> Helper {
        let fits = |helper: &&Helper| (like.writable || !helper.writes) && (helper.takes_private || !like.private);
        if let Some(helper) = self.helpers.iter().rfind(fits).cloned()
            && self.chance(70)
        {
            return helper;
        }
        let (writes, takes_private) = (like.writable && self.chance(70), like.private || self.chance(70));
        let parameter =
            |name: &str| Pointer { name: name.into(), writable: writes, private: takes_private, space: None };
        let parameters = format!("ptr {}%p, ptr {}%q", self.pointer_attributes(), self.pointer_attributes());
        let name = self.function("i32", &parameters, |writer| {
            let (first, second) = (parameter("%p"), parameter("%q"));
            writer.body.pointers = vec![first.clone(), second.clone()];
            let first = if writer.chance(25) { writer.route(&first) } else { first };
            writer.use_pointer(&first);
            writer.access(&second);
            writer.body.sum.clone()
        });
        self.helpers.push_mut(Helper { name, writes, takes_private }).clone()
    }

    pub fn use_in_helper(&mut self, pointer: &Pointer) {
        let other = if self.chance(50) { self.another() } else { pointer.clone() };
        let both = pointer.or(&other, String::new());
        let helper = self.helper_for(&both).name;
        let callee = if self.chance(15) {
            let (second, condition) = (self.helper_for(&both).name, self.condition());
            value!(self, "select i1 {condition}, ptr {helper}, ptr {second}")
        } else {
            self.maybe_indirect(&helper)
        };
        for (first, second) in [(pointer, &other), (&other, pointer)].into_iter().take(self.rng.usize(1..=2)) {
            let attributes = self.pointer_attributes();
            let result = value!(self, "call i32 {callee}(ptr {attributes}{first}, ptr {second}, i32 %x)");
            self.absorb(&result);
        }
    }

    /// The module calls a helper with one space, and the library calls it with another.
    pub fn use_from_outside(&mut self, pointer: &Pointer) {
        let (helper, by_name) = (self.name("@helper"), self.chance(50));
        let linkage = if by_name { self.any(&["dso_local", "weak_odr"]) } else { "internal" };
        self.function_named(&helper, linkage, "i32", "ptr %p", |writer| {
            writer.access(&Pointer { name: "%p".into(), private: true, space: None, ..pointer.clone() });
            writer.body.sum.clone()
        });
        let inside = value!(self, "call i32 {helper}(ptr {pointer}, i32 %x)");
        self.absorb(&inside);
        if by_name {
            self.add_to_library(&format!("declare i32 {helper}(ptr, i32)"));
        }
        let (callee, passed) = if by_name { (helper.as_str(), "null") } else { ("%callback", helper.as_str()) };
        let own = if self.nvptx() {
            "%own = alloca <4 x i32>"
        } else {
            "%raw = alloca <4 x i32>, addrspace(5); %own = addrspacecast ptr addrspace(5) %raw to ptr"
        };
        let caller = self.name("@caller");
        let body = format!(
            "{own}; store <4 x i32> <i32 2, i32 3, i32 5, i32 7>, ptr %own; %r = call i32 {callee}(ptr %own, i32 %x); ret i32 %r"
        );
        self.import(&format!("i32 {caller}(ptr %callback, i32 %x)"), &body);
        let outside = value!(self, "call i32 {caller}(ptr {passed}, i32 %x)");
        self.absorb(&outside);
    }

    pub fn through_helper(&mut self, pointer: &Pointer) -> Pointer {
        let other = if self.chance(60) { self.another() } else { pointer.clone() };
        let both = Pointer { space: None, ..pointer.or(&other, String::new()) };
        let (first, second) = (both.renamed("%p".into()), both.renamed("%q".into()));

        let name = match self.rng.u32(..7) {
            0 => self.swap_recursively(pointer, &other),
            1 => {
                let helper = self.function("{ ptr, ptr }", "{ ptr, ptr } %pair", |writer| {
                    let [first, second] =
                        [0, 1].map(|at| both.renamed(value!(writer, "extractvalue {{ ptr, ptr }} %pair, {at}")));
                    writer.access(&first);
                    writer.pair(&second, &first)
                });
                let pair = self.pair(pointer, &other);
                let pair = value!(self, "call {{ ptr, ptr }} {helper}({{ ptr, ptr }} {pair}, i32 %x)");
                value!(self, "extractvalue {{ ptr, ptr }} {pair}, {}", self.rng.u32(..2))
            }
            // A context struct on the stack, whose pointers the helper loads.
            2 => {
                let helper = self.function("ptr", "ptr %context", |writer| {
                    let index = writer.some_index(2);
                    let cell = writer.element("ptr", "%context", &index);
                    writer.load_pointer(&cell, false)
                });
                let (context, pair) = (self.alloca("{ ptr, ptr }", 8), self.pair(pointer, &other));
                line!(self, "store {{ ptr, ptr }} {pair}, ptr {context}, align 8");
                value!(self, "call ptr {helper}(ptr {context}, i32 %x)")
            }
            _ => {
                let parameters = format!("ptr {}%p, ptr {}%q", self.pointer_attributes(), self.pointer_attributes());
                let helper = self.function("ptr", &parameters, |writer| match writer.rng.u32(..4) {
                    0 => first.name.clone(),
                    1 => {
                        let global = writer.module_variable();
                        writer.select(&first, &global).name
                    }
                    _ => writer.select(&first, &second).name,
                });
                let (callee, attributes) = (self.maybe_indirect(&helper), self.pointer_attributes());
                if self.chance(30) {
                    let swapped = value!(self, "call ptr {callee}(ptr {other}, ptr {pointer}, i32 %x)");
                    self.access(&both.renamed(swapped));
                }
                value!(self, "call {attributes}ptr {callee}(ptr {pointer}, ptr {other}, i32 %x)")
            }
        };
        both.renamed(name)
    }

    /// Calls `inside` in a helper that then calls itself, up to three deep.
    fn recursion(
        &mut self,
        result: &str,
        first: &str,
        second: &str,
        inside: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let (name, linkage) = (self.name("@helper"), self.linkage());
        self.function_named(&name, linkage, result, "ptr %p, ptr %q, i32 %left", |writer| inside(writer, &name));
        let levels = self.index(4);
        value!(self, "call {result} {name}(ptr {first}, ptr {second}, i32 {levels}, i32 %x)")
    }

    /// The recursive call, which gives `bottom` when no levels are left.
    fn descend(&mut self, name: &str, result: &str, arguments: [&str; 2], bottom: &str) -> String {
        let more = value!(self, "icmp ne i32 %left, 0");
        let (deeper, [after, before]) = self.only_if(&more, |writer| {
            let left = value!(writer, "sub i32 %left, 1");
            value!(writer, "call {result} {name}(ptr {}, ptr {}, i32 {left}, i32 %x)", arguments[0], arguments[1])
        });
        value!(self, "phi {result} [ {deeper}, %{after} ], [ {bottom}, %{before} ]")
    }

    fn swap_recursively(&mut self, first: &Pointer, second: &Pointer) -> String {
        self.recursion("ptr", &first.name, &second.name, |writer, name| writer.descend(name, "ptr", ["%q", "%p"], "%p"))
    }

    /// One alloca stands for several live objects, and each level works on its callers' ones.
    pub fn recursive_frames(&mut self) {
        let origin = self.writable_source();
        let result = self.recursion("i32", &origin.name, &origin.name, |writer, name| {
            let own = writer.stack_object();
            let inherited = Pointer { space: None, ..own.renamed(writer.any(&["%p", "%q"]).into()) };
            for pointer in [&own, &inherited, &own] {
                writer.access(pointer);
            }
            let deeper = writer.descend(name, "i32", [&own.name, "%p"], "0");
            writer.absorb(&deeper);
            writer.read_word(&own);
            writer.body.sum.clone()
        });
        self.absorb(&result);
        self.read_word(&origin);
    }

    /// A large array that is written before `inside` and read after it.
    fn with_large_array(&mut self, has_markers: bool, inside: impl FnOnce(&mut Self, &str)) {
        let (words, align, space) = (self.any(&[32, 32, 40, 80]), self.any(&[4, 16]), self.alloca_space());
        let raw = self.raw_alloca(&format!("[{words} x i32]"), align);
        let mark = |writer: &mut Self, edge: &str| {
            if has_markers {
                line!(writer, "call void @llvm.lifetime.{edge}.p{space}(ptr addrspace({space}) {raw})");
            }
        };
        mark(self, "start");
        let (array, byte) = (self.generic(space, &raw), self.rng.u8(..));
        line!(self, "call void @llvm.memset.p0.i64(ptr align {align} {array}, i8 {byte}, i64 {}, i1 false)", 4 * words);
        let [written, read] = [32, 32].map(|limit| self.index(limit));
        let place = self.element("i32", &array, &written);
        line!(self, "store i32 %x, ptr {place}, align 4");
        inside(self, &array);
        for index in [written, read, (words - 1).to_string()] {
            self.absorb_at("i32", &array, &index);
        }
        mark(self, "end");
    }

    /// A helper has a large array. Its caller has one that is dead during the call, one that is live, or both.
    pub fn frames_in_turn(&mut self) {
        let (helper, linkage) = (self.name("@helper"), if self.chance(80) { "internal" } else { self.linkage() });
        self.function_named(&helper, linkage, "i32", "ptr %p", |writer| {
            let has_markers = writer.chance(60);
            writer.with_large_array(has_markers, |writer, _| writer.absorb_at("i32", "%p", "1"));
            if writer.depth < 2 && writer.chance(20) {
                writer.frames_in_turn();
            }
            writer.body.sum.clone()
        });
        let call = |writer: &mut Self, argument: &str| {
            let result = value!(writer, "call i32 {helper}(ptr {argument}, i32 %x)");
            writer.absorb(&result);
        };
        if self.chance(85) {
            self.with_large_array(true, |_, _| ());
        }
        let pointer = self.another();
        match self.rng.u32(..4) {
            0 => self.with_large_array(true, call),
            1 => {
                self.repeat("2", &pointer.name, |writer, _, cursor| {
                    call(writer, cursor);
                    cursor.to_owned()
                });
            }
            _ => call(self, &pointer.name),
        }
    }

    /// A helper counts from 1, and so is given the place before the words, directly or in memory.
    pub fn one_based(&mut self) {
        let (space, is_stored) = (self.any(&[STACK, SHARED]), self.chance(30));
        let origin = if space == STACK { self.stack_object() } else { self.static_shared() };
        let helper = self.function("i32", "ptr %p", |writer| {
            let before = if is_stored { value!(writer, "load ptr, ptr %p, align 8") } else { "%p".into() };
            let first = value!(writer, "getelementptr i32, ptr {before}, i32 1");
            writer.access(&origin.renamed(first));
            writer.body.sum.clone()
        });
        let mut start = origin.name.clone();
        // In 32 bits, only a step back that stays in the object has a meaning before any pass.
        if self.chance(65) {
            let (ty, index) = (format!("ptr addrspace({space})"), self.index(4));
            let ahead = self.element("i32", &start, &index);
            let (narrow, back) =
                (value!(self, "addrspacecast ptr {ahead} to {ty}"), value!(self, "sub i32 0, {index}"));
            let narrow = value!(self, "getelementptr i32, {ty} {narrow}, i32 {back}");
            start = self.generic(space, &narrow);
        }
        let mut argument = value!(self, "getelementptr i32, ptr {start}, i32 -1");
        if is_stored {
            let cell = self.alloca("ptr", 8);
            line!(self, "store ptr {argument}, ptr {cell}, align 8");
            argument = cell;
        }
        let result = value!(self, "call i32 {helper}(ptr {argument}, i32 %x)");
        self.absorb(&result);
        self.read_word(&origin);
    }
}
