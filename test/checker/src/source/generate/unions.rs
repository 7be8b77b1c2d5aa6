//! Records that are reached through a tagged union of a pointer and numbers on the stack.

use super::writer::{Pointer, Writer};

impl Writer {
    /// The record is on the stack for some threads, and in shared or global memory for others.
    pub fn record_in_a_union(&mut self, Pointer { name, .. }: &Pointer) {
        let [own, chosen, unions, record] = ["own", "chosen", "closures", "record"].map(|stem| self.name(stem));
        let shared = self.shared("unsigned {}[THREADS][8]");
        let global = self.static_variable("__device__ unsigned {}[ALL][8]", "");
        let [first, second] = [(); 2].map(|()| self.condition());
        line!(self, "unsigned {own}[8], *{chosen} = {first} ? {own} : {second} ? {shared}[TID] : {global}[ME];");
        line!(self, "NOUNROLL for (unsigned i = 0; i < 8; ++i) {chosen}[i] = {name}[i % WORDS] + i;");
        line!(
            self,
            "struct {{ bool is_record; union {{ unsigned *record, halves[2]; float weight; }}; }} {unions}[2];"
        );
        line!(
            self,
            "{unions}[~x & 1].is_record = false, {unions}[~x & 1].weight = x, {unions}[x & 1].is_record = true;"
        );
        if self.chance(35) {
            line!(self, "{unions}[x & 1].halves[0] = (unsigned long){chosen};");
            line!(self, "{unions}[x & 1].halves[1] = (unsigned long){chosen} >> 32;");
        } else {
            line!(self, "{unions}[x & 1].record = {chosen};");
        }
        line!(self, "NOUNROLL for (auto &closure : {unions}) {{");
        line!(self, "  if (!closure.is_record) {{ sum += (unsigned)closure.weight; continue; }}");
        line!(self, "  unsigned *{record} = closure.record;");
        let stores = self.chance(50);
        self.access_fields(&record, &chosen, stores);
        line!(self, "}}");
        line!(self, "NOUNROLL for (unsigned i = 0; i < 8; ++i) sum = sum * 3 + {chosen}[i];");
    }

    /// Reads or writes adjacent words in any order. What comes between them may reach the record as `alias`.
    fn access_fields(&mut self, record: &str, alias: &str, stores: bool) {
        let mut fields = Vec::from_iter(self.rng.u32(..2)..self.rng.u32(6..=8));
        self.rng.shuffle(&mut fields);
        for field in fields {
            if stores {
                line!(self, "{record}[{field}] = sum + {field};");
            } else {
                self.add(&format!("{record}[{field}]"));
            }
            match self.rng.u32(..60) {
                0 => line!(self, "__atomic_thread_fence(__ATOMIC_SEQ_CST);"),
                1 => self.add(&format!("{alias}[x & 7]")),
                2 => line!(self, "{alias}[x & 7] = x;"),
                3 => line!(self, "((unsigned char *){record})[{}] = x;", 4 * field + 1),
                _ => {}
            }
        }
    }
}
