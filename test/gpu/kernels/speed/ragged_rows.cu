// Pads rows of floats, with a copy and a fill whose lengths are known only at run time.
#include "device.h"

KERNEL ragged_rows(float *padded, const float *packed, const unsigned *starts, unsigned width) {
  const unsigned *start = starts + (blockIdx.x * (Threads + 1)) + threadIdx.x;
  const unsigned long used = start[1] - start[0], wide = width;
  float *row = padded + (threadInGrid() * wide);
  __builtin_memcpy(row, packed + (blockIdx.x * Threads * wide) + start[0], used * sizeof(float));
  __builtin_memset(row + used, 0, (wide - used) * sizeof(float));
}
