// Another file's kernel may call `smooth` under any launch bound, and nvlink refuses a callee with more registers.
// RUN: %cuda -I%S/../../cases --cuda-device-only -O3 -fgpu-rdc -S %s -o - | FileCheck %s --check-prefix=EXPORTED
// RUN: %cuda -I%S/../../cases --cuda-device-only -O3 -fgpu-rdc -S -DLINKAGE=static %s -o - | FileCheck %s --check-prefix=PRIVATE

// EXPORTED: ld.{{[bf]32}}
// PRIVATE-NOT: ld.{{[bf]32}}

#include "gpu.h"
#ifndef LINKAGE
#define LINKAGE
#endif
__shared__ float tile[4096];
__device__ float history[65536];
static __device__ NOINLINE void scale(float *to, const float *from, float by) {
#pragma unroll
  for (int i = 0; i < 64; i++) to[i * 33] = from[i * 1024] * by;
}
LINKAGE __device__ NOINLINE float smooth(int i) {
  scale(tile + i, history + i, i);
  SYNC();
  return tile[i ^ 1];
}
extern "C" __global__ __attribute__((launch_bounds(256))) void fill(float *a, float *b) {
  scale(a + TID, b + TID, smooth(TID));
}
