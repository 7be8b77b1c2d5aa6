// Fills a table on the stack with constants, and reads one.
#include "device.h"

KERNEL filled_table(float *out, const unsigned *index) {
  float w[40];
#pragma unroll
  for (int j = 0; j < 40; ++j)
    w[j] = 1.0F / (j + 1);
  out[threadInGrid()] = w[index[threadInGrid()]];
}
