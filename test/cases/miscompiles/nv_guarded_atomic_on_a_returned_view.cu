// Must NOT fail to build after a later -O3: `add` is false at run time, and the table's address is returned in a struct.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
struct View { int *counts; int n; };
__device__ View fixed(int *p) { return {table, p[0]}; }
__device__ View fixed2(int *p) { return {table + 8, p[1]}; }
extern "C" __global__ void k(int *out, bool add, int mode) {
  View v = (mode ? fixed : fixed2)(out);
  if (add) __atomic_fetch_add(v.counts + TID, 1, __ATOMIC_RELAXED);
  out[TID] = v.counts[TID % v.n];
}
