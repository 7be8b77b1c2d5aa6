// Each kernel is launched with `out` over `in`, and loses the write that held its load before the store to `out`.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s -DLOAD=ld.global -DSTORE=st.global
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s -DLOAD=global_load -DSTORE=global_store --check-prefix=AMD
#include "gpu.h"

#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__ in, float *__restrict__ out, float *result, float t, int i, int c)
#define CLEAR_THEN(value)     \
  if (c & 1) out[TID] = 0; \
  if (c & 2) result[TID] = value

struct Weights { float bias, w[63]; };
__constant__ Weights table;

// CHECK-LABEL: .entry in_a_field(
// CHECK:       [[LOAD]]
// CHECK-COUNT-2: [[STORE]]
// AMD-LABEL:   in_a_field:
// AMD:         [[LOAD]]
// AMD-COUNT-2: [[STORE]]
// AMD:         s_endpgm
KERNEL(in_a_field, const float *) {
  Weights mine = table;
  mine.bias = in[TID];
  CLEAR_THEN(mine.bias + mine.w[i]);
}

// CHECK-LABEL: .entry restricted_in_a_field(
// CHECK-NOT:   .nc
// CHECK:       [[LOAD]].{{[bf]}}32
// CHECK-COUNT-2: [[STORE]]
// AMD-LABEL:   restricted_in_a_field:
KERNEL(restricted_in_a_field, const float *__restrict__) {
  Weights mine = table;
  mine.bias = in[TID];
  CLEAR_THEN(mine.bias + mine.w[i]);
}

// CHECK-LABEL: .entry in_a_parameter(
// CHECK:       [[LOAD]]
// CHECK-COUNT-2: [[STORE]]
KERNEL(in_a_parameter, Weights mine, const float *) {
  mine.w[0] = in[TID];
  CLEAR_THEN(mine.w[i]);
}

// CHECK-LABEL: .entry before_a_table(
// CHECK:       [[LOAD]]
// CHECK-COUNT-2: [[STORE]]
KERNEL(before_a_table, const float *) {
  float old = in[TID], w[5];
  w[0] = 1, w[1] = 4, w[2] = 6, w[3] = 4, w[4] = 1;
  CLEAR_THEN(old * w[i]);
}

// CHECK-LABEL: .entry before_a_choice(
// CHECK-NOT:   .local
// CHECK:       [[LOAD]]
// CHECK-COUNT-2: [[STORE]]
KERNEL(before_a_choice, const float *) {
  float old = in[TID], w[4] = {t, t * t, 1 - t, t + 2};
  CLEAR_THEN(old * w[i & 3]);
}

struct Polynomial { int order; float a[100]; };
static __device__ NOINLINE float evaluate(const Polynomial &p, float t) {
  float sum = 0;
  for (int j = 0; j < p.order; ++j) sum = sum * t + p.a[j];
  return sum;
}

// CHECK-LABEL: .entry before_a_constant(
// CHECK:       [[LOAD]]
// CHECK-COUNT-2: [[STORE]]
KERNEL(before_a_constant, const float *) {
  Polynomial p;
  for (int j = 0; j < i; ++j) p.a[j] = t * j;
  float old = in[TID];
  p.order = 80;
  CLEAR_THEN(old + evaluate(p, t));
}

// A harmless write comes before the one that holds the load.
// CHECK-LABEL: .entry after_a_flag(
// CHECK:       [[LOAD]]
// CHECK-COUNT-3: [[STORE]]
// AMD-LABEL:   after_a_flag:
// AMD:         [[LOAD]]
// AMD-COUNT-3: [[STORE]]
// AMD:         s_endpgm
KERNEL(after_a_flag, int *__restrict__ flag, const float *) {
  float old = in[TID];
  if (c & 4) flag[TID] = 1;
  Weights mine = table;
  mine.bias = old;
  CLEAR_THEN(mine.bias + mine.w[i]);
}

// CHECK-LABEL: .entry chosen_after_a_flag(
// CHECK:       [[LOAD]]
// CHECK-COUNT-3: [[STORE]]
// AMD-LABEL:   chosen_after_a_flag:
KERNEL(chosen_after_a_flag, int *__restrict__ flag, const float *) {
  float old = in[TID];
  if (c & 4) flag[TID] = 1;
  float w[4] = {old, t * t, 1 - t, t + 2};
  CLEAR_THEN(w[i & 3]);
}

// The back end splits the object once its copies are wide.
struct alignas(16) Block { float v[32]; };

// CHECK-LABEL: .entry takes_a_snapshot(
// CHECK-COUNT-8: [[LOAD]].v4
// CHECK-COUNT-10: [[STORE]]
extern "C" __global__ void takes_a_snapshot(const Block *in, Block *__restrict__ out, Block *log, int *flag, int n, int m) {
  Block old = in[TID];
  if (TID < m) out[TID].v[0] = 0;
  if (TID < n) flag[TID] = 1, log[TID] = old;
}
