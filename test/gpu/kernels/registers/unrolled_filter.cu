// Once `out` is known to be global, the unrolled steps share their loads of `taps`.
#include "device.h"

constexpr int Live = 32, Steps = 4;

struct Views {
  const float *in, *weights;
  float *out;
};

KERNEL unrolled_filter(const Views *views) {
  extern __shared__ float taps[];
  const Views v = views[threadIdx.x];
  taps[threadIdx.x] = *v.weights;
  __syncthreads();
  const float *in = v.in + (blockIdx.x * blockDim.x);
  float *out = v.out + (blockIdx.x * blockDim.x * (Live + Steps + 0UL));
  float x[Live] = {};
#pragma unroll
  for (int i = 0; i < Steps; ++i) {
#pragma unroll
    for (int j = 0; j < Live; ++j)
      x[j] += taps[j] * in[i + j];
    out[(Live + i) * 32] = x[0];
  }
#pragma unroll
  for (int j = 0; j < Live; ++j)
    out[j * 32] = x[j];
}
