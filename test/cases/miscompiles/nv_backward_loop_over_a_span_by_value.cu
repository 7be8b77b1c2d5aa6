// Must NOT let a later -O3 see that `s.first` is the tile: the back end then compares in the shared space, where the tile is at 0.
// CHECK: define {{.*}} @k(
// CHECK-NOT: icmp u{{[lg][te]}} ptr {{.*}}addrspace(3)
// GOAL: generic>=1
#include "gpu.h"
struct Span { const float *first; int n; };
__device__ float down(Span s, float x) { float sum = 0; for (const float *p = s.first + s.n; p >= s.first; --p) sum = sum * x + *p; return sum; }
__device__ float head(Span s, float x) { return x * s.first[0]; }
extern "C" __global__ void k(float *out, int n, int mode) { __shared__ float tile[64];
 tile[TID] = out[TID]; SYNC();
 out[TID] = (mode ? down : head)(Span{tile, n}, out[TID]); }
