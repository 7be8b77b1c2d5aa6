// Must NOT let a later -O3 put the tile's address in the comparison: the back end then compares in the shared space, where it is at 0.
// CHECK-NOT: icmp u{{[lg][te]}} ptr {{.*}}addrspace(3)
// GOAL: phantom=0
#include "gpu.h"
extern "C" __global__ void k(float *out, int n) { __shared__ float tile[64]; __shared__ float *first; 
 tile[TID] = out[TID]; if (TID == 0) first = tile; SYNC();
 float sum = 0, x = out[TID];
 for (const float *p = first + n; p >= first; --p) sum = sum * x + *p;
 out[TID] = sum; }
