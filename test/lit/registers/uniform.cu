// Unrolled, the first round would read one address in all lanes, and so through the scalar cache, which the barrier leaves stale.
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
#include "gpu.h"

#define TEN(x) x x x x x x x x x x

// CHECK-LABEL: strides:
// CHECK:       s_barrier
// CHECK-NOT:   s_load_dword s{{[0-9]+}}, s[{{.*}}], 0x1234
extern "C" __global__ void strides(const float *__restrict__ in, float *__restrict__ out, float t) {
  float y[36];
  out[TID] = t;
  SYNC();
  for (int i = 0; i < 36; ++i) {
    float x = in[1165 + i * TID];
    TEN(TEN(x = t / x;))
    y[i] = x;
  }
  out[TID] = y[0] + y[1] + y[36 - 1];
}
