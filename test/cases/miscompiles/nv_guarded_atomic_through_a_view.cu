// Must NOT fail to build: `add` is false at run time. With the member forwarded, the back end makes an atomic on constant memory.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
struct View { int *counts; int pad[8]; };
static __device__ NOINLINE int find(const View &v, int key, bool add) {
  if (add) __atomic_fetch_add(v.counts + key, 1, __ATOMIC_RELAXED);
  return v.counts[key] + v.pad[key & 7];
}
extern "C" __global__ void k(int *out, bool add) { View v{table}; v.pad[out[0]&7] = 1; out[TID] = find(v, TID, add); }
