// Must NOT rename or copy a function whose assembly names its parameter: ptxas refuses the copy.
// CHECK-NOT: define {{.*}}bump.private
// GOAL: phantom=0
#include "gpu.h"
extern "C" __device__ NOINLINE void bump(int *p, int n) { int v; asm volatile("ld.param.u32 %0, [bump_param_1];" : "=r"(v)); p[v]++; }
extern "C" __global__ void k(int *out, int i) { __shared__ int s[64]; s[TID] = 0; bump(s, TID); bump(out, i); out[1] = s[i]; }
