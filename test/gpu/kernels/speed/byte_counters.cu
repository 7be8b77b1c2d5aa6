// Clears 32 byte counters on the stack, and counts into them.
#include "device.h"

KERNEL byte_counters(unsigned *out, const unsigned char *in, unsigned count) {
  unsigned char seen[32];
  for (unsigned i = 0; i < 32; ++i)
    seen[i] = 0;
#pragma unroll 1
  for (unsigned i = 0; i < count; ++i)
    ++seen[in[slot(i, count)] % 32];
  out[threadInGrid()] = seen[threadIdx.x % 32];
}
