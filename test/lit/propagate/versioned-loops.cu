// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --implicit-check-not='{{[[:space:]](ld|st|atom)\.(add|[bfu]32)}}'
#include "gpu.h"

__constant__ float weights[256];

// CHECK-LABEL: .entry three_spaces(
// CHECK:       ld.const
extern "C" __global__ void three_spaces(float *out, const float *__restrict__ far, int mode, int count) {
  __shared__ float near[256];
  near[TID] = far[TID];
  SYNC();
  const float *table = mode == 0 ? far : mode == 1 ? near : weights;
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += table[(TID + i) & 255];
  out[TID] = sum;
}

// CHECK-LABEL: .entry small_or_large(
// CHECK:       ld.local
extern "C" __global__ void small_or_large(float *out, float *spare, int count) {
  float own[128];
  float *work = count <= 128 ? own : spare + TID * count;
  for (int i = 0; i < count; ++i) work[i] = out[i * TID];
  out[TID] = work[count * 7 % 100];
}

// CHECK-LABEL: .entry histogram(
// CHECK:       atom.shared
extern __shared__ int dynamic[];
extern "C" __global__ void histogram(int *total, const int *values, int count, int bins) {
  int *counts = bins <= 1024 ? dynamic : total;
  for (int i = TID; i < count; i += 256) __atomic_fetch_add(counts + values[i], 1, __ATOMIC_RELAXED);
  SYNC();
  if (counts != total) total[TID] += counts[TID];
}

static __device__ NOINLINE float product(const float *row, int count) {
  float all = 1;
  for (int i = 0; i < count; ++i) all *= row[i];
  return all;
}

// CHECK-LABEL: .entry in_a_callee(
extern "C" __global__ void in_a_callee(float *out, int count) {
  __shared__ float near[256];
  near[TID] = out[TID];
  SYNC();
  out[TID] = product(count < 256 ? near : out, count);
}
