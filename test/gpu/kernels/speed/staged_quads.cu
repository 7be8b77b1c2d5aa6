// A copy that keeps four 16-byte values in flight.
#include "device.h"

struct alignas(16) Words {
  unsigned a, b, c, d;
};

KERNEL staged_quads(Words *to, Words *from, int step, int rounds) {
  to += slot(0, 4 * rounds), from += slot(0, 4 * rounds);
  for (int round = 0; round < rounds; ++round, to += 4 * step, from += 4 * step) {
    Words p = from[0], q = from[step], s = from[2 * step], t = from[3 * step];
    to[0] = p, to[step] = q, to[2 * step] = s, to[3 * step] = t;
  }
}
