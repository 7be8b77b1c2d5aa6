// The original has lost this file's call to a copy. If the link took the other file's call for its only one, LLVM would
// compare in shared memory, where the place before the tile lies above it, and the loop would never end.
// RUN: %hip -I%S/../../cases --cuda-device-only -O3 -fgpu-rdc -c -emit-llvm %s -o %t.1.bc
// RUN: %hip -I%S/../../cases --cuda-device-only -O3 -fgpu-rdc -c -emit-llvm -DOTHER %s -o %t.2.bc
// RUN: ld.lld -shared -mllvm -amdgpu-internalize-symbols --plugin-opt=mcpu=gfx942 --lto-O3 %t.1.bc %t.2.bc --save-temps -o %t
// RUN: llvm-dis %t.0.5.precodegen.bc -o - | FileCheck %s

// CHECK-LABEL: define {{.*}} @_Z3sumPKfi(ptr
// CHECK-NOT: define
// CHECK: icmp {{.*}} ptr %

#include "gpu.h"
__device__ float sum(const float *first, int n);
#ifdef OTHER
extern "C" __global__ void second(float *out, int n) { __shared__ float tile[256]; tile[TID] = out[TID]; SYNC(); out[TID] = sum(tile, n); }
#else
__device__ NOINLINE float sum(const float *first, int n) {
  float s = 0;
  for (const float *p = first + n - 1; p >= first; --p) s = s * 0.5f + *p;
  return s;
}
extern "C" __global__ void first(float *out, float *in, int n) { out[TID] = sum(in, n); }
#endif
