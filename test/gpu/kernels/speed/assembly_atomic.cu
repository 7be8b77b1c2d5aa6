// Counts digits with an atomic in inline assembly, whose operand can only be shared.
#include "device.h"

constexpr unsigned Digits = 16;

static __device__ void bump(unsigned *counter) {
#ifdef ON_CPU
  atomicAdd(counter, 1);
#else
  unsigned before;
  asm volatile("atom.add.relaxed.cta.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
#endif
}

KERNEL assembly_atomic(unsigned *out, const unsigned char *digits) {
  __shared__ unsigned seen[Threads];
  seen[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = 0; i < Digits; ++i)
    bump(&seen[digits[slot(i, Digits)]]);
  __syncthreads();
  out[threadInGrid()] = seen[threadIdx.x];
}
