// Must NOT fail to build after a later -O3: `add` is false at run time, and the table's address is passed in a struct.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
struct View { int *counts; int n; };
__device__ int find(View v, int key, bool add) { if (add) __atomic_fetch_add(v.counts + key, 1, __ATOMIC_RELAXED); return v.counts[key]; }
__device__ int none(View v, int key, bool add) { return v.n; }
extern "C" __global__ void k(int *out, bool add, int mode) { out[TID] = (mode ? find : none)(View{table, 64}, TID, add); }
