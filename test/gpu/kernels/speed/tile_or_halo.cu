// A filter takes each neighbour from its block's tile, or past the tile's end from global memory.
#include "device.h"

constexpr unsigned Taps = 8;

KERNEL tile_or_halo(float *out, const float *in) {
  __shared__ float tile[Threads];
  tile[threadIdx.x] = in[threadInGrid()];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (unsigned tap = 1; tap <= Taps; ++tap) {
    const unsigned at = threadIdx.x + tap;
    sum += static_cast<float>(tap) * (at < Threads ? tile[at] : in[threadInGrid() + tap]);
  }
  out[threadInGrid()] = sum;
}
