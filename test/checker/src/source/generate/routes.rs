//! Ways to get one pointer from another: copies of its row, choices, and trips through memory.

use super::writer::{Home, Pointer, Writer};
use crate::Target;

impl Writer {
    /// `known` has the pointers that are at hand.
    pub fn route(&mut self, pointer: &Pointer, known: &[Pointer]) -> Pointer {
        self.pick::<fn(&mut Self, &Pointer, &[Pointer]) -> Pointer>(&[
            (14, |writer, pointer, _| writer.local_copy(pointer)),
            (5, |writer, pointer, _| writer.copy_elsewhere(pointer)),
            (2, |writer, pointer, _| writer.returned_copy(pointer)),
            (6, Self::choose),
            (2, Self::switch),
            (2, Self::array_of_pointers),
            (2, Self::ping_pong),
            (5, |writer, pointer, _| writer.through_memory(pointer)),
            (3, |writer, pointer, _| writer.through_arithmetic(pointer)),
            (2, |writer, pointer, _| writer.through_accessor(pointer)),
        ])(self, pointer, known)
    }

    /// Defines a small function beside the current one, or in the header, and returns its name.
    fn utility(&mut self, result: &str, parameters: &str, body: &str) -> String {
        let (name, inlining) = (self.name("get"), self.any(&["", "NOINLINE ", "NOINLINE "]));
        let (home, linkage) = self.any(&[(self.body.home, "static"), (Home::Header, "inline")]);
        self.define(home, &format!("{linkage} __device__ {inlining}{result} {name}({parameters}) {{ {body} }}"));
        name
    }

    fn local_copy(&mut self, from: &Pointer) -> Pointer {
        let name = self.name("copy");
        line!(self, "Row {name} = {};", from.row());
        // A copy that is never written may be replaced by its original.
        Pointer { writable: self.chance(35), ..Pointer::on_stack(format!("{name}.v")) }
    }

    fn copy_elsewhere(&mut self, from: &Pointer) -> Pointer {
        let to = self.empty_row(4);
        self.copy(&to, from);
        to
    }

    fn returned_copy(&mut self, from: &Pointer) -> Pointer {
        let (get, name) = (self.utility("Row", "const unsigned *p", "return *(const Row *)p;"), self.name("copy"));
        line!(self, "Row {name} = {get}({});", from.name);
        Pointer::on_stack(format!("{name}.v"))
    }

    fn choose(&mut self, pointer: &Pointer, known: &[Pointer]) -> Pointer {
        let other = self.companion(known);
        let (either, [a, b]) = (pointer.or(&other), [&pointer.name, &other.name]);
        let condition = if self.chance(25) { format!("!{}", self.body.flag) } else { self.condition() };
        let choice = match self.rng.u32(..4) {
            0 => {
                let ty = format!("{} *", either.word());
                let get = self.utility(&ty, &format!("bool first, {ty}a, {ty}b"), "return first ? a : b;");
                format!("{get}({condition}, {a}, {b})")
            }
            1 => {
                let optional = self.bind(pointer, &format!("{condition} ? {a} : nullptr")).name;
                format!("{optional} ? {optional} : {b}")
            }
            _ => format!("{condition} ? {a} : {b}"),
        };
        self.bind(&either, &choice)
    }

    fn switch(&mut self, pointer: &Pointer, known: &[Pointer]) -> Pointer {
        let [second, third] = [(); 2].map(|()| self.companion(known));
        self.switch_among(&[pointer.clone(), second, third])
    }

    /// A `switch` picks one of `pointers`, here or in a helper.
    pub fn switch_among(&mut self, pointers: &[Pointer]) -> Pointer {
        let either = pointers.iter().fold(pointers[0].clone(), |all, next| all.or(next));
        let (ty, name) = (format!("{} *", either.word()), self.name("p"));
        let switch = |choices: &[String]| {
            let (last, rest) = choices.split_last().expect("there is a choice");
            let cases =
                rest.iter().enumerate().map(|(case, choice)| format!("case {case}: {name} = {choice}; break; "));
            format!("{ty}{name}; switch (x % 5) {{ {}default: {name} = {last}; }}", cases.collect::<String>())
        };
        let actual: Vec<_> = pointers.iter().map(|pointer| pointer.name.clone()).collect();
        // Stock clang makes a table of shared addresses out of a switch that it can see, so most are in helpers.
        if self.chance(15) {
            self.line(&switch(&actual));
            return either.named(name);
        }
        let formal: Vec<_> = (0..pointers.len()).map(|index| format!("a{index}")).collect();
        let parameters: String = formal.iter().map(|name| format!("{ty}{name}, ")).collect();
        let (get, home) = (self.name("get"), self.any_file());
        let head = format!("__device__ NOINLINE {ty}{get}({parameters}unsigned x)");
        let body = format!("{{ {} return {name}; }}", switch(&formal));
        if self.chance(50) {
            self.define(Home::Header, &format!("inline {head} {body}"));
        } else {
            self.define(Home::Header, &format!("{head};"));
            self.define(home, &format!("{head} {body}"));
        }
        self.bind(&either, &format!("{get}({}, x)", actual.join(", ")))
    }

    fn array_of_pointers(&mut self, pointer: &Pointer, known: &[Pointer]) -> Pointer {
        let (other, name) = (self.companion(known), self.name("planes"));
        let either = pointer.or(&other);
        line!(self, "{} *{name}[3] = {{{}, {}, {}}};", either.word(), pointer.name, other.name, pointer.name);
        self.bind(&either, &format!("{name}[x % 3]"))
    }

    fn ping_pong(&mut self, pointer: &Pointer, known: &[Pointer]) -> Pointer {
        let other = self.companion(known);
        let either = pointer.or(&other);
        let [front, back] = [pointer, &other].map(|first| self.bind(&either, &first.name).name);
        let work = if either.writable { format!("{back}[i] += {front}[i];") } else { format!("sum += {front}[i];") };
        let swap = format!("auto *t = {front}; {front} = {back}; {back} = t;");
        line!(self, "NOUNROLL for (unsigned i = 0; i < (x & 3); ++i) {{ {work} {swap} }}");
        either.named(front)
    }

    /// The pointer is kept in a struct, in any space, and read back.
    fn through_memory(&mut self, pointer: &Pointer) -> Pointer {
        let view = format!("View<{}>", pointer.word());
        let cell = match self.rng.u32(..4) {
            0 => format!("{}[TID]", self.shared(&format!("{view} {{}}[THREADS]"))),
            1 => format!("{}[ME]", self.variable(&format!("__device__ {view} {{}}[ALL]"), "")),
            _ => {
                let name = self.name("views");
                line!(self, "{view} {name}[2];");
                format!("{name}[x & 1]")
            }
        };
        if self.chance(50) {
            let set = self.utility("void", &format!("{view} &view, {} *p", pointer.word()), "view = {p, WORDS};");
            line!(self, "{set}({cell}, {});", pointer.name);
        } else {
            line!(self, "{cell} = {{{}, WORDS}};", pointer.name);
        }
        if self.in_kernel() && self.chance(40) {
            self.line("SYNC();");
        }
        if self.chance(50) {
            return self.bind(pointer, &format!("{cell}.data"));
        }
        let get = self.utility(&format!("{} *", pointer.word()), &format!("const {view} &view"), "return view.data;");
        self.bind(pointer, &format!("{get}({cell})"))
    }

    fn through_arithmetic(&mut self, pointer: &Pointer) -> Pointer {
        let (word, name, zero) = (pointer.word(), &pointer.name, self.body.flag.clone());
        let value = match self.rng.u32(..5) {
            0 => format!("({word} *)((unsigned long){name} + 16 * {zero})"),
            1 => format!("({word} *)(((unsigned long){name} + 3) & ~3ul)"),
            2 => format!("__builtin_align_up(&{name}[0], alignof(Row))"),
            3 => format!("({word} *)__builtin_assume_aligned({name}, alignof(Row))"),
            _ => {
                let hidden = self.bind(pointer, name);
                let register = if self.build.target == Target::Nvptx { 'l' } else { 'v' };
                line!(self, "asm(\"\" : \"+{register}\"({}));", hidden.name);
                return hidden;
            }
        };
        self.bind(pointer, &value)
    }

    fn through_accessor(&mut self, pointer: &Pointer) -> Pointer {
        let view = format!("View<{}>", pointer.word());
        let get = self.utility(&view, &format!("{} *p, unsigned x", pointer.word()), "return {p + x % 4, x % 4};");
        let name = self.name("view");
        line!(self, "{view} {name} = {get}({}, x);", pointer.name);
        self.bind(pointer, &format!("{name}.data - {name}.size"))
    }
}
