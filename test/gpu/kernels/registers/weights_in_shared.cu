// Once `out` is known to be global, its store cannot change `taps`, which then stays in registers.
#include "device.h"

constexpr int Live = 32;

struct Views {
  const float *in, *signal;
  float *out;
};

KERNEL weights_in_shared(const Views *views, int n) {
  extern __shared__ float taps[];
  const Views v = views[threadIdx.x];
  const float *signal = v.signal + (blockIdx.x * blockDim.x);
  float *out = v.out + (blockIdx.x * blockDim.x * (Live + 1UL));
  taps[threadIdx.x] = signal[0];
  __syncthreads();
  float x[Live];
#pragma unroll
  for (int j = 0; j < Live; ++j)
    x[j] = v.in[j];
  for (int i = 0; i < n; ++i) {
    const float s = signal[i];
#pragma unroll
    for (int j = 0; j < Live; ++j)
      x[j] += s * taps[j];
    out[Live * 32] = x[0];
  }
#pragma unroll
  for (int j = 0; j < Live; ++j)
    out[j * 32] = x[j];
}
