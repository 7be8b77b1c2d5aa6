// Must NOT read the weights as global: they were moved into the shared copy by a difference that is computed in integers.
// GOAL: generic>=1
#include "gpu.h"
struct Model { float *weights; float storage[62]; };
extern "C" __global__ void k(const Model *g, float *out, int b) {
  __shared__ Model s[4];
  int w = TID / 32;
  if (TID % 32 == 0) s[w] = g[b + w];
  long delta = (unsigned long)s + w * sizeof(Model) - (unsigned long)(g + b + w);
  SYNC();
  out[TID] = ((float *)((char *)s[w].weights + delta))[TID];
}
