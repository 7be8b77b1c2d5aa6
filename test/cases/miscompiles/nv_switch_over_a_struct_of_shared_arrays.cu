// Must NOT end with shared addresses in an initialiser after a later -O3, which ptxas refuses.
// CHECK-NOT: {{^@switch.table.*addrspace\(3\)}}
// GOAL: static_casts=0
#include "gpu.h"
struct Bufs { float *a, *b, *c, *d; };
__device__ float get(Bufs s, int which, int i) { float *p; switch (which) { case 0: p = s.a; break; case 1: p = s.b; break; case 2: p = s.c; break; default: p = s.d; } return p[i]; }
__device__ float none(Bufs s, int which, int i) { return s.a[0]; }
extern "C" __global__ void k(float *out, int which, int i, int mode) {
  __shared__ float a[64], b[64], c[64], d[64];
  int t = TID;
  a[t] = out[t], b[t] = out[t + 64], c[t] = out[t + 128], d[t] = out[t + 192];
  SYNC();
  out[t] = (mode ? get : none)(Bufs{a, b, c, d}, which, i);
}
