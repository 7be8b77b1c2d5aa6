// Another kernel writes `total`, and then sets `ready`. The scalar cache has held its line since `gain` was read.
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
#include "gpu.h"

struct Box { float gain, total; };
__device__ Box box;
__device__ int ready;

// CHECK:     s_barrier
// CHECK-NOT: s_load_dword s{{[0-9]+}},
// CHECK:     .amdhsa_kernel
__global__ void consume(float *out, const float *in) {
  float v = in[TID] * box.gain;
  if (TID == 0)
    for (int one = 1; !__atomic_compare_exchange_n(&ready, &one, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE); one = 1) {}
  SYNC();
  if (v < 0) out[TID] = box.total / v;
  else if (v < 5) out[TID] = 1.0f / v;
  else if (v < 20) out[TID] = __builtin_sqrtf(v);
}
