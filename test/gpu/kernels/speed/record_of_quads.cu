// Copies records of three 16-byte values from read-only memory.
#include "device.h"

struct alignas(16) Quad {
  float x, y, z, w;
};

struct Body {
  Quad place, speed, force;
};

KERNEL record_of_quads(Body *__restrict__ next, const Body *__restrict__ now) {
  next[threadInGrid()] = now[threadInGrid()];
}
