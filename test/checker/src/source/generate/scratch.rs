//! Small stack objects that could be registers, copies of any length, and accesses in assembly.

use super::writer::{ALL_THREADS, Home, Pointer, Writer, when};
use crate::Target;
use crate::job::Data;

impl Writer {
    pub fn use_with_scratch(&mut self, pointer: &Pointer) {
        let is_nvptx = self.build.target == Target::Nvptx;
        self.pick::<fn(&mut Self, &Pointer)>(&[
            (5, Self::indexed_scratch),
            (4, Self::record_with_an_array),
            (3, Self::long_loop),
            (3, Self::long_callee),
            (4, Self::long_closure),
            (4, Self::fields_in_branches),
            (4, Self::value_or_fallback),
            (3, Self::staged_quads),
            (3, Self::few_pointers),
            (when(pointer.writable, 6), Self::bytes_of_any_length),
            (when(is_nvptx, 4), Self::access_in_assembly),
            (2, Self::tested_space),
            (3, Self::restricted_callee),
            (when(self.in_kernel(), 2), Self::input_read_by_a_callee),
            (when(self.in_kernel(), 4), Self::space_by_argument),
            (when(self.in_kernel(), 2), Self::method_of_an_earlier_kernel),
        ])(self, pointer);
    }

    fn indexed_scratch(&mut self, Pointer { name, .. }: &Pointer) {
        let (array, count) = (self.name("few"), self.rng.u32(2..=8));
        let ty = self.any(&["unsigned", "unsigned char", "unsigned short", "unsigned long", "float"]);
        line!(self, "{ty} {array}[{count}]; for (int i = 0; i < {count}; ++i) {array}[i] = {name}[i % WORDS] & 63;");
        let repeats = self.any(&["", "NOUNROLL for (unsigned i = 0; i < (x & 3); ++i) "]);
        line!(self, "{repeats}{array}[(sum = sum * 5 + x) % {count}] += 3;");
        self.add(&format!("(unsigned)({array}[x % {count}] + {array}[0])"));
    }

    fn record_with_an_array(&mut self, Pointer { name, .. }: &Pointer) {
        let (record, before, after) = (self.name("record"), self.rng.u32(1..7), self.rng.u32(1..40));
        line!(self, "struct {{ unsigned head[{before}], bins[16], tail[{after}]; }} {record} = {{}};");
        line!(self, "{record}.head[0] = {name}[0], {record}.tail[{}] = x;", after - 1);
        if self.chance(50) {
            line!(self, "__builtin_memcpy({record}.bins + 14, {name}, 8);");
        }
        line!(
            self,
            "NOUNROLL for (unsigned i = 0; i < WORDS; ++i) {record}.bins[{name}[i] & 15] += {record}.head[0]++;"
        );
        let bins = self.any(&["", "+ RECORD.bins[x & 15]", "+ RECORD.bins[15]"]).replace("RECORD", &record);
        self.add(&format!("{record}.head[0] + {record}.tail[{}] + {record}.tail[0] {bins}", after - 1));
    }

    /// Arithmetic on `a` and `b` that is too long for LLVM's unroller and inliner.
    fn mixing(count: usize) -> String {
        "a = (a ^ b >> 3) * 5, b += a >> 7; ".repeat(count)
    }

    fn long_loop(&mut self, Pointer { name, .. }: &Pointer) {
        let (array, mixing) = (self.name("corner"), Self::mixing(14));
        let barrier = if self.in_kernel() && self.chance(30) { "SYNC();" } else { "" };
        let index = self.any(&["i", "11 - i", "i * 5 % 12"]);
        line!(self, "unsigned {array}[12];");
        line!(
            self,
            "for (int i = 0; i < 12; ++i) {{ unsigned a = {name}[i % WORDS], b = x; {mixing}{array}[{index}] = a + b; {barrier} }}"
        );
        self.add(&format!("{array}[0] + {array}[5] * {array}[11]"));
    }

    fn long_callee(&mut self, Pointer { name, .. }: &Pointer) {
        let (step, state, mixing) = (self.name("step"), self.name("state"), Self::mixing(130));
        let (linkage, index) = (self.any(&["static", "inline"]), self.any(&["1", "x & 3"]));
        let head = format!("{linkage} __device__ void {step}(unsigned *y, const unsigned *p, unsigned x)");
        self.define(
            Home::Header,
            &format!("{head} {{ unsigned a = y[0], b = p[x % WORDS]; {mixing}y[{index}] += a, y[2] = b; }}"),
        );
        line!(self, "unsigned {state}[4] = {{sum, x, 3, 4}}; {step}({state}, {name}, x); {state}[0] += {state}[1];");
        line!(self, "{step}({state}, {name}, x + 1);");
        self.add(&format!("{state}[1] + {state}[2] + {state}[3]"));
    }

    /// It captures by reference, and does what its caller's addresses must stay hidden from.
    fn long_closure(&mut self, pointer: &Pointer) {
        let (step, state, name, mixing) = (self.name("step"), self.name("state"), &pointer.name, Self::mixing(130));
        let effect = match self.rng.u32(..4) {
            0 if pointer.writable && !pointer.stack => format!("b += __scoped_atomic_fetch_add({name}, a, RELAXED);"),
            1 if pointer.writable => format!("{name}[1] = a;"),
            2 if self.in_kernel() => "SYNC();".into(),
            _ => String::new(),
        };
        let found = self.any(&["ROW + 1", "OWN + 1", "a & 1 ? ROW : OWN"]).replace("ROW", name).replace("OWN", &state);
        line!(self, "unsigned {state}[2] = {{sum, 3}};");
        line!(
            self,
            "auto {step} = [&](unsigned b) -> const unsigned * {{ unsigned a = {state}[0] + {name}[x % WORDS]; {mixing}{effect} {state}[0] = a + b; return {found}; }};"
        );
        line!(self, "sum += *{step}(x); sum += *{step}(sum);");
        self.add(&format!("{state}[0]"));
    }

    fn fields_in_branches(&mut self, pointer: &Pointer) {
        let (held, name) = (self.name("held"), &pointer.name);
        let [tag, first, second] = [0; 3].map(|_| format!("{held}.v[{}]", self.rng.u32(..4)));
        let write = if pointer.writable && self.chance(30) { format!("{name}[2] = x;") } else { String::new() };
        line!(self, "Four {held} = *(const Four *){name};");
        line!(
            self,
            "if ({tag} & 1) {{ {write} sum += (x ^ x >> 5) * {first}; }} else if (x & 2) sum = (sum ^ sum >> 3) * {second} + (sum >> 9);"
        );
    }

    fn value_or_fallback(&mut self, pointer: &Pointer) {
        let (fallback, chosen, condition) = (self.name("fallback"), self.name("chosen"), self.condition());
        line!(self, "Four {fallback} = {{{{x, sum, 1, 2}}}};");
        line!(self, "{}Four &{chosen} = {condition} ? *({0}Four *){} : {fallback};", pointer.qualifier(), pointer.name);
        if pointer.writable && self.chance(50) {
            line!(self, "{chosen}.v[1] += x;");
        }
        let value = match self.rng.u32(..3) {
            0 => format!("{chosen}.v[1] + {fallback}.v[1]"),
            1 => format!("{chosen}.v[x & 3]"),
            _ => {
                let row = self.empty_row(0);
                line!(self, "*(Four *){} = {chosen};", row.name);
                format!("{}[x & 3]", row.name)
            }
        };
        self.add(&value);
    }

    fn staged_quads(&mut self, pointer: &Pointer) {
        let (held, row) = (self.name("held"), self.filled_row());
        line!(self, "Four {held} = *(const Four *){};", pointer.name);
        if pointer.writable {
            self.write(pointer);
        }
        line!(self, "*(Four *){} = {held};", row.name);
        self.read(&row);
    }

    fn few_pointers(&mut self, pointer: &Pointer) {
        let (list, other) = (self.name("list"), self.source());
        let either = pointer.or(&other);
        line!(self, "{} *{list}[3] = {{{}, {}, {1}}};", either.word(), pointer.name, other.name);
        let chosen = self.bind(&either, &format!("{list}[x % 3]"));
        self.use_pointer(&chosen);
    }

    fn bytes_of_any_length(&mut self, pointer: &Pointer) {
        let (ty, size) = self.any(&[("char", 1), ("unsigned short", 2), ("unsigned", 4), ("Four", 16)]);
        let (count, name) = (4 * self.words / size, &pointer.name);
        let [to, from] = [0, 1].map(|_| if count > 1 { self.any(&["0", "1", "(x >> 2 & 1)"]) } else { "0" });
        let unit = self.any(&[1, size]);
        let length = format!("(unsigned long)(x % {}) * {unit}", (count - usize::from(count > 1)) * size / unit + 1);
        let start = format!("({ty} *){name} + {to}");
        match self.rng.u32(..3) {
            0 => line!(self, "__builtin_memset({start}, {}, {length});", self.any(&["0", "x", "255"])),
            1 => line!(self, "__builtin_memmove({start}, ({ty} *){name} + {from}, {length});"),
            _ => {
                let source = self.source();
                line!(self, "__builtin_memcpy({start}, (const {ty} *){} + {from}, {length});", source.name);
            }
        }
        self.read_all(pointer);
    }

    fn access_in_assembly(&mut self, pointer: &Pointer) {
        let (seen, index) = (self.name("seen"), self.index());
        let address = format!("\"l\"({}({} + {index}))", self.any(&["", "(unsigned long)"]), pointer.name);
        if pointer.writable && !pointer.stack && self.chance(50) {
            line!(
                self,
                "unsigned {seen}; asm volatile(\"atom.add.u32 %0, [%1], %2;\" : \"=r\"({seen}) : {address}, \"r\"(x) : \"memory\");"
            );
        } else {
            line!(
                self,
                "unsigned {seen}; asm volatile(\"ld.u32 %0, [%1];\" : \"=r\"({seen}) : {address} : \"memory\");"
            );
        }
        self.add(&seen);
    }

    fn tested_space(&mut self, pointer: &Pointer) {
        let test =
            if self.build.target == Target::Nvptx { "__nvvm_isspacep_shared" } else { "__builtin_amdgcn_is_shared" };
        let argument = if self.chance(30) { format!("{} ? p : nullptr", self.condition()) } else { "p".into() };
        self.out_of_sight(pointer, &format!("return {test}({argument}) ? 1 : 2;"));
    }

    fn restricted_callee(&mut self, pointer: &Pointer) {
        let (name, restrict) = (self.name("look"), self.any(&["", "__restrict__"]));
        let head = format!("static __device__ NOINLINE unsigned {name}(const unsigned *{restrict} p, unsigned x)");
        self.define(Home::Header, &format!("{head} {{ return p[x % WORDS] + p[0]; }}"));
        self.add(&format!("{name}({}, x)", pointer.name));
    }

    fn input_read_by_a_callee(&mut self, _: &Pointer) {
        let rows = self.random_rows(ALL_THREADS);
        let buffer = self.buffer(rows, false);
        self.kernel(|writer| {
            let input = writer.parameter("const unsigned *__restrict__", Data::address_of(&buffer));
            writer.restricted_callee(&Pointer::read_only(format!("({input} + ME * WORDS)")));
        });
    }

    fn space_by_argument(&mut self, pointer: &Pointer) {
        let (near, far) = (self.empty_row(0), self.empty_row(0));
        let flag = Data::plain(self.rng.u32(..2).to_le_bytes());
        let condition = if self.chance(75) { self.parameter("unsigned", flag) } else { self.condition() };
        let work = self.bind(&near, &format!("{condition} ? {} : {}", near.name, far.name)).name;
        let either = self.bind(&pointer.or(&near), &format!("{condition} ? {} : {work}", pointer.name));
        let barrier = self.any(&["", "SYNC();"]);
        line!(
            self,
            "NOUNROLL for (unsigned i = 0; i < WORDS; ++i) {{ {work}[i] = {}[i] + sum; {barrier} sum += {work}[i / 2]; }}",
            pointer.name
        );
        line!(self, "NOUNROLL for (unsigned i = 0; i < WORDS; ++i) sum = 3 * sum + {}[i];", either.name);
        self.use_pointer(&either);
    }

    fn method_of_an_earlier_kernel(&mut self, pointer: &Pointer) {
        let (base, pool) = (self.name("Solid"), self.buffer(Data::plain([0; 16 * ALL_THREADS]), false));
        let method = |name: &str, value: &str| {
            format!("__device__ virtual unsigned {name}(const unsigned *p) const {{ return {value}; }}")
        };
        let methods = |step: u32| {
            format!(
                "{} {}",
                method("area", &format!("p[1] + size * {step}")),
                method("mass", &format!("p[2] ^ {step}"))
            )
        };
        self.define(Home::Header, &format!("struct {base} {{ unsigned size; {} }};", methods(2)));
        self.define(Home::Header, &format!("struct {base}a : {base} {{ {} }};", methods(3)));
        self.kernel(|writer| {
            let (place, condition) = (writer.parameter("char *", Data::address_of(&pool)), writer.condition());
            line!(
                writer,
                "({condition} ? new ({place} + 16 * ME) {base} : new ({place} + 16 * ME) {base}a)->size = x;"
            );
        });
        let (objects, name) =
            (self.parameter(&format!("const {base} *"), Data::address_of(&pool)), self.any(&["area", "mass"]));
        self.add(&format!("({objects} + ME)->{name}({})", pointer.name));
    }
}
