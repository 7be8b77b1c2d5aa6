// Must NOT leave `find` to IPSCCP with only the call that cannot be sealed: the atomic would move to constant memory.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
static __device__ NOINLINE int find(int *counts, int key, bool add) {
  if (add) __atomic_fetch_add(counts + key, 1, __ATOMIC_RELAXED);
  return counts[key];
}
extern "C" __global__ __attribute__((optnone)) void debugged(int *out, bool add) { out[TID] = find(table, TID, add); }
extern "C" __global__ void k(int *out, int *counts, bool add) { __shared__ int s[64]; s[TID] = counts[TID]; SYNC(); out[TID] = find(s, TID, add); }
