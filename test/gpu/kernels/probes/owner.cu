// Gives out the generic address of a constant table, and says where each window lies.
#include "device.h"

using Word = unsigned long;

__constant__ unsigned table[4] = {11, 22, 33, 44};

KERNEL publish(const unsigned **address) { *address = table; }

// Writes the generic address, the address in the space, and whether the address one word before
// compares as not below it: generic, and in the space. Assembly keeps LLVM from folding any of it.
#define DESCRIBE(space, object)                                                                    \
  Word inSpace;                                                                                    \
  asm volatile("cvta.to." space ".u64 %0, %1;" : "=l"(inSpace) : "l"(object) : "memory");          \
  out[0] = reinterpret_cast<Word>(object), out[1] = inSpace;                                       \
  out[2] = notBelow(out[0], step), out[3] = notBelow(inSpace, step)

static __device__ Word notBelow(Word base, Word step) {
  Word result;
  asm volatile("{\n.reg .pred p;\n.reg .u64 before;\nsub.u64 before, %1, %2;\n"
               "setp.ge.u64 p, before, %1;\nselp.u64 %0, 1, 0, p;\n}"
               : "=l"(result)
               : "l"(base), "l"(step));
  return result;
}

KERNEL global_window(Word *out, Word step) { DESCRIBE("global", out); }
KERNEL constant_window(Word *out, Word step) { DESCRIBE("const", table); }

KERNEL shared_window(Word *out, Word step) {
  __shared__ unsigned tile[4];
  DESCRIBE("shared", tile);
}

KERNEL local_window(Word *out, Word step) {
  unsigned frame[4];
  DESCRIBE("local", frame);
}
