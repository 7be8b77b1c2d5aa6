// Reads through an address that another module gave out.
#include "device.h"

// Different contents at the same place, in case an address means "this module's constant memory".
__constant__ unsigned decoy[4] = {1, 2, 3, 4};

static __device__ unsigned loadGlobal(const unsigned *address) {
  unsigned value;
  asm volatile("{\n.reg .u64 a;\ncvta.to.global.u64 a, %1;\nld.global.u32 %0, [a];\n}"
               : "=r"(value)
               : "l"(address));
  return value;
}

KERNEL stored_as_generic(unsigned *out, const unsigned *const *stored) {
  asm volatile("ld.u32 %0, [%1];" : "=r"(out[threadIdx.x]) : "l"(*stored + threadIdx.x));
}

KERNEL stored_as_global(unsigned *out, const unsigned *const *stored) {
  out[threadIdx.x] = loadGlobal(*stored + threadIdx.x);
}

KERNEL argument_as_global(unsigned *out, const unsigned *table) {
  out[threadIdx.x] = loadGlobal(table + threadIdx.x);
}

KERNEL read_word(unsigned *out, const unsigned *words, unsigned index) { *out = words[index]; }
