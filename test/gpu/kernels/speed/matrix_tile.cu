// Each warp loads a 16 by 16 tile from shared memory as a matrix, and stores twice its transpose.
#include "device.h"

#ifdef __NVCC__
#include <mma.h>
#endif

KERNEL matrix_tile(float *out, const float *in) {
  alignas(32) __shared__ float tiles[8 * Threads];
  for (unsigned i = 0; i < 8; ++i)
    tiles[(i * Threads) + threadIdx.x] = in[slot(i, 8)];
  __syncthreads();
  const float *tile = tiles + (threadIdx.x / 32 * 256);
  float *to = out + (threadInGrid() / 32 * 256UL);
#ifdef ON_CPU
  for (unsigned i = threadIdx.x % 32; i < 256; i += 32)
    to[(i % 16 * 16) + (i / 16)] = 2 * tile[i];
#else
  float part[8];
  __hmma_m16n16k16_ld_c_f32(part, tile, 16, 0);
  for (float &value : part)
    value *= 2;
  __hmma_m16n16k16_st_c_f32(to, part, 16, 1);
#endif
}
