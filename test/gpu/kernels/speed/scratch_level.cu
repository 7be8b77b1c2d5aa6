// Smooths a ring of values in a workspace that an argument puts in shared or in global memory.
#include "device.h"

KERNEL scratch_level(float *out, const float *in, float *spare, int large, int rounds) {
  __shared__ float near[Threads];
  const unsigned me = threadIdx.x;
  float *work = large ? spare + (blockIdx.x * Threads) : near;
  work[me] = in[threadInGrid()];
  for (int round = 0; round < rounds; ++round) {
    __syncthreads();
    const float sides = work[(me + 1) % Threads] + work[(me + Threads - 1) % Threads];
    const float next = (0.5F * work[me]) + (0.25F * sides);
    __syncthreads();
    work[me] = next;
  }
  out[threadInGrid()] = work[me];
}
