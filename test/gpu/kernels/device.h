// The few CUDA names that these kernels use, so that clang builds them without a toolkit.
// The tests define ON_CPU, where a kernel gives plain code in place of its PTX.
#pragma once

#ifndef __NVCC__
#include <__clang_cuda_builtin_vars.h>

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))

// Clang's own header reaches the builtins through wrappers of these names.
static __device__ inline __attribute__((always_inline)) int __iAtomicAdd(int *address, int value) {
  return __nvvm_atom_add_gen_i(address, value);
}

static __device__ inline __attribute__((always_inline)) int __iAtomicCAS(int *address, int old,
                                                                         int value) {
  return __nvvm_atom_cas_gen_i(address, old, value);
}

__device__ inline unsigned atomicAdd(unsigned *address, unsigned value) {
  return __iAtomicAdd(reinterpret_cast<int *>(address), static_cast<int>(value));
}

__device__ inline int atomicCAS(int *address, int old, int value) {
  return __iAtomicCAS(address, old, value);
}

__device__ inline void atomicAdd_block(unsigned *address, unsigned value) {
  __nvvm_atom_cta_add_gen_i(reinterpret_cast<int *>(address), static_cast<int>(value));
}

__device__ inline void atomicAdd_block(float *address, float value) {
  __nvvm_atom_cta_add_gen_f(address, value);
}

__device__ inline void __syncwarp() { __nvvm_bar_warp_sync(~0U); }
__device__ inline double sqrt(double x) { return __builtin_sqrt(x); }
__device__ inline void *operator new(unsigned long, void *where) { return where; }
#endif

// Stands for a helper that is too large to inline, as most are in real programs.
#define HELPER __device__ __attribute__((noinline))
#define KERNEL extern "C" __global__ void

/// The threads in a block, for the kernels that depend on it.
constexpr unsigned Threads = 256;

__device__ inline unsigned threadInGrid() { return (blockIdx.x * blockDim.x) + threadIdx.x; }
__device__ inline unsigned threadsInGrid() { return gridDim.x * blockDim.x; }

/// Where this thread's element `index` of `count` lies in an array [block][count][thread].
__device__ inline unsigned long slot(unsigned index, unsigned count) {
  return (((static_cast<unsigned long>(blockIdx.x) * count) + index) * blockDim.x) + threadIdx.x;
}
