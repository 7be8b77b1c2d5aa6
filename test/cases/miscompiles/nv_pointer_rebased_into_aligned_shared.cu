// Must NOT read `w` as global: it was moved by `new - old` into an aligned part of the dynamic shared memory.
// GOAL: generic>=1
#include "gpu.h"
struct Model { float *weights; float storage[62]; };
extern __shared__ char raw[];
extern "C" __global__ void k(const Model *g, float *out) {
  Model *s = (Model *)(((unsigned long)raw + 127) & ~127ul);
  for (int i = TID; i < 62; i += 32) s->storage[i] = g->storage[i];
  float *w = (float *)((char *)g->weights + ((char *)s - (const char *)g));
  SYNC();
  out[TID] = w[TID];
}
