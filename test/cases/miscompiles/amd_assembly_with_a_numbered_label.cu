// Must NOT copy a function whose assembly defines a label, whose name ends in a constant operand.
// CHECK: spin_${0:c}:
// CHECK-NOT: spin_${0:c}:
// GOAL: phantom=0
#include "gpu.h"
static __device__ NOINLINE void pause_then_bump(int *p, int n) {
  asm volatile("s_mov_b32 s20, 100\nspin_%c0:\n s_sub_u32 s20, s20, 1\n s_cmp_lg_u32 s20, 0\n s_cbranch_scc1 spin_%c0" :: "i"(3) : "s20", "scc");
  p[n]++;
}
extern "C" __global__ void k(int *out, int i) { __shared__ int s[64]; s[TID] = 0; pause_then_bump(s, TID); pause_then_bump(out, i); out[1] = s[i]; }
