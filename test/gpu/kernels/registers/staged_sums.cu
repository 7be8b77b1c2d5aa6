// Once `in` is known to be global, its loads may move above the stores to `stage`.
#include "device.h"

constexpr int Live = 40;

struct Views {
  const float *in, *weights;
  float *out;
};

KERNEL staged_sums(const Views *views, int n) {
  // It stands for a tile that other code reads. Here nothing does, so the warps may share it.
  extern __shared__ float stage[];
  const Views v = *views;
  const float *weights = v.weights + threadInGrid();
  float *out = v.out + (threadInGrid() * (Live + 1UL));
  float x[Live];
#pragma unroll
  for (int j = 0; j < Live; ++j)
    x[j] = j;
#pragma unroll 2
  for (int i = 0; i < n; ++i) {
    const float w = weights[i];
#pragma unroll
    for (int j = 0; j < Live; ++j)
      stage[(j * 32) + threadIdx.x] = x[j] += w * v.in[(i * n) + j];
    out[Live] = x[0];
  }
#pragma unroll
  for (int j = 0; j < Live; ++j)
    out[j] = x[j];
}
