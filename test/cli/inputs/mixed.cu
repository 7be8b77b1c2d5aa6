// No compiler can do without the generic access in one kernel, or the stack in the other.
#include <cuda_runtime.h>

__global__ void either(int *global, int count) {
  __shared__ int shared[64];
  shared[threadIdx.x] = count;
  int *chosen = count > 64 ? global : shared;
  __syncthreads();
  chosen[count] = shared[0];
}

__global__ void scatter(int *data) {
  int counts[32] = {};
  for (int at = 0; at < data[0]; ++at)
    ++counts[data[at]];
  atomicAdd(data, counts[threadIdx.x]);
}

int main() {
  int *data;
  cudaMalloc(&data, 256);
  scatter<<<1, dim3(32, 2)>>>(data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
