// Must NOT fail to build after a later -O3: `add` is false at run time, and the table's address is passed as an integer.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
__device__ int find(unsigned long at, int key, bool add) { int *c = (int *)at; if (add) __atomic_fetch_add(c + key, 1, __ATOMIC_RELAXED); return c[key]; }
__device__ int none(unsigned long at, int key, bool add) { return key; }
extern "C" __global__ void k(int *out, bool add, int mode) { out[TID] = (mode ? find : none)((unsigned long)table, TID, add); }
