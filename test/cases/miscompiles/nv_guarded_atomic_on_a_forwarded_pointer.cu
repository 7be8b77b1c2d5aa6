// Must NOT fail to build: `add` is false at run time. With the pointer forwarded, the back end makes an atomic on constant memory.
// GOAL: phantom=0
#include "gpu.h"
__constant__ int table[64];
extern "C" __global__ void k(int *out, bool add) { __shared__ int *counts; if (TID == 0) counts = table; SYNC();
 if (add) __atomic_fetch_add(counts + TID, 1, __ATOMIC_RELAXED);
 out[TID] = counts[TID]; }
