// Must NOT read `get()[i]` as global: the self-relative pointer lies in global memory, and names the shared tile.
// CHECK-NOT: load float, ptr addrspace(1)
// GOAL: phantom=0
#include "gpu.h"
struct Rel { long off;
  __device__ void set(float *p) { off = (char *)p - (char *)this; }
  __device__ float *get() { return (float *)((char *)this + off); } };
__device__ NOINLINE float at(Rel *r, int i) { return r->get()[i]; }
extern "C" __global__ void k(Rel *r, float *out) {
  __shared__ float tile[64];
  tile[TID] = out[TID];
  if (TID == 0) r->set(tile);
  SYNC();
  out[TID] = at(r, TID ^ 1);
}
