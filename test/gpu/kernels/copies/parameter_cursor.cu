// Walks a kernel parameter with a pointer, to count the keys below each value.
#include "device.h"

struct Keys {
  unsigned key[128];
};

KERNEL parameter_cursor(Keys keys, unsigned *out, const unsigned *values, unsigned count) {
  const unsigned value = values[threadInGrid()];
  unsigned below = 0;
#pragma unroll 1
  for (const unsigned *cursor = keys.key; cursor < keys.key + count; ++cursor)
    below += *cursor < value;
  out[threadInGrid()] = below;
}
