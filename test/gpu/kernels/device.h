// The few CUDA names that these kernels use, so that clang builds them without a toolkit.
#pragma once

#ifdef __CUDA__
#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

__device__ inline void atomicAdd(unsigned *address, unsigned value) {
  __nvvm_atom_add_gen_i(reinterpret_cast<int *>(address), static_cast<int>(value));
}

__device__ inline void atomicAdd_block(unsigned *address, unsigned value) {
  __nvvm_atom_cta_add_gen_i(reinterpret_cast<int *>(address), static_cast<int>(value));
}
#endif

// Stands for a helper that is too large to inline, as most are in real programs.
#define HELPER __device__ __attribute__((noinline))

__device__ inline unsigned threadInGrid() { return (blockIdx.x * blockDim.x) + threadIdx.x; }
__device__ inline unsigned threadsInGrid() { return gridDim.x * blockDim.x; }
