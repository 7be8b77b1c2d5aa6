// Relaxes a column in place, and sums what it sheds. The cells' addresses wait across the loop.
#include "device.h"

constexpr unsigned Rows = 16;

KERNEL idle_addresses(float *field, float *shed, unsigned pitch, unsigned rounds) {
  __shared__ float totals[Threads];
  totals[threadIdx.x] = 0;
  __syncthreads();
  const unsigned top = blockIdx.x * Rows;
  float cell[Rows];
#pragma unroll
  for (unsigned i = 0; i < Rows; ++i)
    cell[i] = field[((top + i) * pitch) + threadIdx.x];
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned i = 0; i < Rows; ++i)
      cell[i] = (cell[i] * 0.75F) + (cell[(i + 1) % Rows] * 0.25F);
    atomicAdd_block(&totals[(threadIdx.x + round) % Threads], cell[0]);
  }
#pragma unroll
  for (unsigned i = 0; i < Rows; ++i)
    field[((top + i) * pitch) + threadIdx.x] = cell[i];
  __syncthreads();
  shed[threadInGrid()] = totals[threadIdx.x];
}
