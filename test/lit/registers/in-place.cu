// These kernels are launched with `out` over `in`. No read of `in` may come from a stale cache, or sink past a write.
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=PTX
#include "gpu.h"

struct Quad { float v[4]; };

// CHECK-LABEL: after_a_write:
// CHECK:       s_barrier
// CHECK:       global_load
// PTX-LABEL:   .entry after_a_write(
// PTX-NOT:     {{ld.global.nc|.local}}
extern "C" __global__ void after_a_write(const Quad *__restrict__ in, Quad *__restrict__ out, float *result, int i) {
  out[TID].v[0] = TID;
  SYNC();
  Quad copy = in[0];
  copy.v[i & 3] += 1;
  result[TID] = copy.v[TID & 3];
}

// CHECK-LABEL: before_a_write:
// CHECK:       global_load
// CHECK:       global_store
// CHECK:       s_endpgm
// PTX-LABEL:   .entry before_a_write(
// PTX:         ld.global
// PTX:         st.global
// PTX:         bra
extern "C" __global__ void before_a_write(const float *__restrict__ in, float *__restrict__ out, int i) {
  float row[2] = {in[2 * TID], in[2 * TID + 1]};
  out[2 * TID] = 0;
  if (i > 0) out[2 * TID + 1] = row[i & 1];
}

#define MIX(a, b) dy[a] = y[b] * dy[a] + __builtin_sqrt(y[a] * y[b] + t) / (y[a] + dy[b]);
#define TEN(x) x x x x x x x x x x
static __device__ void slope(const double *__restrict__ y, double *dy, double t, const double *in, double *out) {
  out[TID] = t;
  dy[0] += in[TID + 100];
  TEN(TEN(MIX(0, 1) MIX(1, 2) MIX(2, 3) MIX(3, 4) MIX(4, 5) MIX(5, 0)))
}

// PTX-LABEL:   .entry in_a_callee(
// PTX-NOT:     ld.global.nc{{.*}}+800]
extern "C" __global__ void in_a_callee(const double *__restrict__ in, double *__restrict__ out, double h, int c) {
  double y[6], dy[6];
  for (int i = 0; i < 6; ++i) y[i] = in[i], dy[i] = in[6 + i];
  c ? slope(y, dy, h, in, out + 100) : slope(dy, y, 1, in, out + 100);
  for (int i = 0; i < 6; ++i) out[i] = y[i] + h * dy[i];
}

// PTX-LABEL:   .entry only_out_is_restricted(
// PTX:         ld.global
// PTX:         st.global
// PTX-NOT:     ld.global
extern "C" __global__ void only_out_is_restricted(const float *in, float *__restrict__ out, int i, int clears) {
  float row[4] = {in[4 * TID], in[4 * TID + 1], in[4 * TID + 2], in[4 * TID + 3]};
  if (clears > 0) out[4 * TID] = 0;
  if (i > 0) out[4 * TID + 1] = row[i & 3];
}

static __device__ void fetch(double *y, double *dy, double t, const double *in) {
  TEN(TEN(MIX(0, 1) MIX(1, 0)))
  y[1] = in[TID];
}

// PTX-LABEL:   .entry reads_in_a_callee(
// PTX:         st.global
// PTX-NOT:     ld.global
// PTX:         ret;
extern "C" __global__ void reads_in_a_callee(const double *__restrict__ in, double *__restrict__ out, double t, int c) {
  double y[2] = {t, t}, dy[2] = {t, 1};
  fetch(y, dy, t, in + 64), fetch(y, dy, t + 1, in);
  if (c & 1) out[TID] = dy[0];
  if (c & 2) out[TID + 1024] = y[1];
}
