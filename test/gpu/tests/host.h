// Lets a kernel compile for the CPU: a block is a group of threads, and blocks run one at a time.
#pragma once

#include <barrier>
#include <cstddef>
#include <thread>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __constant__
#define __shared__ static

struct Index {
  unsigned x;
};
static thread_local Index threadIdx;
static Index blockIdx, blockDim, gridDim;
static std::barrier<> *blockBarrier;

inline void __syncthreads() { blockBarrier->arrive_and_wait(); }
inline void atomicAdd(unsigned *address, unsigned value) {
  __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
inline void atomicAdd_block(unsigned *address, unsigned value) { atomicAdd(address, value); }

// Returns false, and runs nothing, unless each argument is exactly as large as its parameter.
template <typename... Parameters>
bool runOnHost(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, void **arguments,
               const std::vector<std::size_t> &sizes) {
  if (sizes != std::vector<std::size_t>{sizeof(Parameters)...})
    return false;
  auto body = [&]<std::size_t... I>(std::index_sequence<I...>) {
    kernel(*static_cast<Parameters *>(arguments[I])...);
  };
  gridDim.x = blocks;
  blockDim.x = threads;
  std::barrier<> barrier(threads);
  blockBarrier = &barrier;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    std::vector<std::jthread> block;
    for (unsigned thread = 0; thread < threads; ++thread)
      block.emplace_back([&, thread] {
        threadIdx.x = thread;
        body(std::index_sequence_for<Parameters...>());
      });
  }
  return true;
}

#define EXPORT_KERNEL(name)                                                                        \
  extern "C" bool launch_##name(unsigned blocks, unsigned threads, void **arguments,               \
                                const std::size_t *sizes, std::size_t count) {                     \
    return runOnHost(name, blocks, threads, arguments, {sizes, sizes + count});                    \
  }
