// Each lane indexes a const table for itself. Clang puts the table in constant memory.
#include "device.h"

static const __device__ unsigned short squares[32] = {
    0,   1,   4,   9,   16,  25,  36,  49,  64,  81,  100, 121, 144, 169, 196, 225,
    256, 289, 324, 361, 400, 441, 484, 529, 576, 625, 676, 729, 784, 841, 900, 961};

KERNEL table_by_lane(unsigned *out, const unsigned *codes) {
  unsigned code = codes[threadInGrid()], sum = 0;
  for (unsigned i = 0; i < 6; ++i, code /= 32)
    sum += squares[code % 32];
  out[threadInGrid()] = sum;
}
