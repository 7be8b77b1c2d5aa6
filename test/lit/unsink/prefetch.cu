// The results of this assembly arrive only at the wait.
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
#include "gpu.h"

// CHECK-NOT: v_add_f32
// CHECK:     s_waitcnt vmcnt(0)
// CHECK:     v_add_f32
__global__ void prefetch(const float *in, float *out, float *other, int n) {
  float x[48], sum = 0;
#pragma unroll
  for (int i = 0; i < 48; i++)
    asm volatile("global_load_dword %0, %1, off offset:%2" : "=v"(x[i]) : "v"(in + TID * 48), "n"(4 * i) : "memory");
  for (int j = 0; j < n; j++) other[j * 256 + TID] = j;
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
  __builtin_amdgcn_sched_barrier(0);
#pragma unroll
  for (int i = 0; i < 48; i++) sum += x[i];
  out[TID] = sum;
}
