// A helper that needs more than 40 registers leaves no gaps among them, and spills nothing.
// DEFINE: %{build} = %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o -
// RUN: %{build} | FileCheck %s
// RUN: %{build} -Rpass=spacefold-register-gaps 2>&1 >/dev/null | FileCheck %s --check-prefix=REMARK

// REMARK: this helper keeps to the first 72 registers
// CHECK: .private_segment_fixed_size: 0
// CHECK: .vgpr_count: {{[1-6][0-9]$|7[0-2]$}}

// One that needs many, that another helper calls, or that has assembly or a matrix operation gets no limit.
// DEFINE: %{left} = -emit-llvm | not grep 'waves-per-eu"="[5-8]"'
// RUN: %{build} -DSUMS=90 %{left}
// RUN: %{build} -DNESTED %{left}
// RUN: %{build} -DMATRIX %{left}
// RUN: %{build} -DASSEMBLY='"v_mov_b32 v100, 0"' %{left}
// RUN: %{build} -DASSEMBLY='""' %{left}

#include "gpu.h"

#ifndef SUMS
#define SUMS 4
#endif

static __device__ NOINLINE float moments(const float *values, int count) {
  float sums[SUMS] = {}, total = 0;
  for (int i = 0; i < count; i++) {
#pragma unroll
    for (int k = 0; k < (SUMS > 64 ? SUMS : 64); k++)
      sums[k % SUMS] = sums[k % SUMS] * 0.5f + values[i + 64 * k];
  }
#ifdef MATRIX
  total = __builtin_amdgcn_mfma_f32_4x4x1f32(sums[0], sums[1], {}, 0, 0, 0)[0];
#endif
#ifdef ASSEMBLY
  asm volatile(ASSEMBLY ::: "v100");
#endif
#pragma unroll
  for (int k = 0; k < SUMS; k++)
    total = total * 0.5f + sums[k];
  return total;
}

#ifdef NESTED
static __device__ NOINLINE float twice(const float *values, int count) {
  return moments(values, count) + moments(values + 1, count);
}
#define moments twice
#endif

__global__ void kernel(float *data, int count) { data[TID] = moments(data + TID, count); }
