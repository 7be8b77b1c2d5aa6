// Must NOT end with two definitions of SPIN in the kernel after a later -O3, which ptxas refuses.
// CHECK: define {{.*}} @k(
// CHECK-NOT: SPIN:
// CHECK: ret void
// GOAL: phantom=0
#include "gpu.h"
__device__ void wait(int *p) { asm volatile("{ .reg .pred p; setp.eq.u32 p, 1, 1; } SPIN: nanosleep.u32 1;" ::: "memory"); p[0]++; }
__device__ void none(int *p) { p[1]++; }
extern "C" __global__ void k(int *out, int mode) { (mode ? wait : none)(out); (out[5] ? wait : none)(out + 8); }
