// Each warp sums its values through volatile accesses that can only be in shared memory.
#include "device.h"

static __device__ void foldWarp(volatile float *cell, unsigned lane) {
  for (unsigned step = 16; step > 0; step /= 2) {
    if (lane < step)
      cell[lane] = cell[lane] + cell[lane + step];
    __syncwarp();
  }
}

KERNEL volatile_fold(float *out, const float *in) {
  __shared__ float cells[Threads];
  const unsigned lane = threadIdx.x % 32;
  cells[threadIdx.x] = in[threadInGrid()];
  __syncthreads();
  foldWarp(cells + (threadIdx.x - lane), lane);
  out[threadInGrid()] = cells[threadIdx.x - lane];
}
