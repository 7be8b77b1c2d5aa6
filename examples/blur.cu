// Blurs a batch of signals. Stock clang reaches the signals through generic addresses, because the
// pointers come from memory or pass through a call, and it copies the weights to each thread's
// stack.

// With these lines, clang compiles the file without a CUDA toolkit.
#ifndef __global__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#endif

constexpr int Threads = 256;

struct Signal {
  const float *input;
  float *output;
};

struct Filter {
  float weights[32];
  int radius;
};

// It stands for a helper that is too large to inline, as many are in real programs.
__device__ __attribute__((noinline)) float mirrored(const float *samples, int at, int distance) {
  const int left = at - distance;
  const int right = at + distance;
  return samples[left < 0 ? -left : left] +
         samples[right < Threads ? right : (2 * (Threads - 1)) - right];
}

// One block blurs one signal.
__global__ void blur(const Signal *signals, Filter given) {
  __shared__ float tile[Threads];
  const Filter filter = given;
  const Signal signal = signals[blockIdx.x];
  const int at = static_cast<int>(threadIdx.x);

  tile[at] = signal.input[at];
  __syncthreads();

  float sum = filter.weights[0] * tile[at];
#pragma unroll 1
  for (int distance = 1; distance <= filter.radius; ++distance)
    sum += filter.weights[distance] * mirrored(tile, at, distance);
  signal.output[at] = sum;
}
