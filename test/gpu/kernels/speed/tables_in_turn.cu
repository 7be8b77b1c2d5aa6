// The kernel is done with its table before it calls a helper that has another.
#include "device.h"

constexpr unsigned Bins = 96, Samples = 8;

static HELPER unsigned repeatedHighBytes(const unsigned short *samples) {
  unsigned seen[Bins] = {}, repeats = 0;
  for (unsigned i = 0; i < Samples; ++i)
    repeats += seen[(samples[slot(i, Samples)] >> 8) % Bins]++;
  return repeats;
}

KERNEL tables_in_turn(unsigned *out, const unsigned short *samples) {
  unsigned repeats = 0;
  {
    unsigned seen[Bins] = {};
    for (unsigned i = 0; i < Samples; ++i)
      repeats += seen[(samples[slot(i, Samples)] & 255) % Bins]++;
  }
  out[threadInGrid()] = repeats + (100 * repeatedHighBytes(samples));
}
