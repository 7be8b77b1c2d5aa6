//! What a function holds while it does something else: large arrays across calls, and addresses across loops.

use super::writer::{ALL_THREADS, Home, Pointer, Writer};
use crate::job::Data;

impl Writer {
    /// A block with a large array, which is written before `inside` and read after it.
    fn with_large_array(&mut self, row: &str, inside: &str) -> String {
        let (array, words) = (self.name("large"), self.any(&[40, 72, 80]));
        let fill = format!("NOUNROLL for (unsigned i = 0; i < {words}; ++i) {array}[i] = {row}[i % WORDS] + i;");
        let inside = inside.replace("ARRAY", &array);
        format!("{{ unsigned {array}[{words}]; {fill} {inside} sum = sum * 31 + {array}[(sum + x) % {words}]; }}")
    }

    /// A helper has a large array. Its caller has one that is dead during the call, one that is live, or both.
    pub fn frames_in_turn(&mut self, Pointer { name, .. }: &Pointer) {
        let (helper, body) = (self.name("spread"), self.with_large_array("p", ""));
        let head = format!("static __device__ NOINLINE unsigned {helper}(const unsigned *p, unsigned x)");
        self.define(Home::Header, &format!("{head} {{ unsigned sum = 0; {body} return sum; }}"));
        if self.chance(85) {
            line!(self, "{}", self.with_large_array(name, ""));
        }
        match self.rng.u32(..4) {
            0 => line!(self, "{}", self.with_large_array(name, &format!("sum += {helper}(ARRAY, x);"))),
            1 => line!(self, "NOUNROLL for (unsigned i = 0; i <= (x & 1); ++i) sum += {helper}({name}, x + i);"),
            _ => self.add(&format!("{helper}({name}, x)")),
        }
    }

    /// A kernel uses many addresses before and after a loop of float atomics, which changes the word they come from.
    pub fn idle_addresses(&mut self, _: &Pointer) {
        let bytes = Vec::from_iter((0..4 * 16 * ALL_THREADS).map(|_| self.rng.u8(..)));
        let cells = self.buffer(Data::plain(bytes), true);
        self.kernel(|writer| {
            let (cells, total) =
                (writer.parameter("unsigned *", Data::address_of(&cells)), writer.shared("float {}[THREADS]"));
            let places = Vec::from_iter((0..writer.rng.u32(16..20)).map(|shift| format!("own[key >> {shift} & 15]")));
            line!(writer, "unsigned *own = {cells} + 16 * ME, key = *own; {total}[TID] = 0;");
            line!(writer, "sum = {};", places.join(" ^ "));
            line!(writer, "NOUNROLL for (unsigned i = 0; i <= (x & 3); ++i) {{");
            line!(writer, "  unsigned a = own[i], b = own[i + 4], c = own[i + 8], d = own[i + 12];");
            line!(
                writer,
                "  *own = sum += (unsigned)__nvvm_atom_cta_add_gen_f({total} + TID, sum & 7) * a + b * c + d;"
            );
            line!(writer, "}}");
            places.iter().for_each(|place| line!(writer, "{place} = ++sum;"));
        });
    }
}
