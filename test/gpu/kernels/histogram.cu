// Weighted histogram of some rows of a table: block atomics in shared memory, then one merge.
#include "device.h"

constexpr unsigned Bins = 256;

struct Partition {
  const unsigned *rows;
  unsigned *histogram;
  unsigned count;
};

extern "C" __global__ void histogram(const Partition *partition, const unsigned char *binOfRow,
                                     const unsigned *weightOfRow) {
  __shared__ unsigned sums[Bins];
  for (unsigned bin = threadIdx.x; bin < Bins; bin += blockDim.x)
    sums[bin] = 0;
  __syncthreads();

  for (unsigned i = threadInGrid(); i < partition->count; i += threadsInGrid()) {
    const unsigned row = partition->rows[i];
    atomicAdd_block(&sums[binOfRow[row]], weightOfRow[row]);
  }
  __syncthreads();

  for (unsigned bin = threadIdx.x; bin < Bins; bin += blockDim.x)
    atomicAdd(&partition->histogram[bin], sums[bin]);
}
