// A kernel that is marked spacefold-off, and whose helper must stay as it is too.
#include "device.h"

#ifdef __NVCC__
#define OPTED_OUT
#else
#define OPTED_OUT __attribute__((noinline, annotate("spacefold-off")))
#endif

constexpr int Live = 24;

inline HELPER float smooth(float seed, int steps) {
  float x[Live], sum = 0;
#pragma unroll
  for (int j = 0; j < Live; ++j)
    x[j] = seed + j;
  for (int i = 0; i < steps; ++i)
#pragma unroll
    for (int j = 0; j < Live; ++j)
      x[j] = x[j] * seed + x[(j + 1) % Live];
#pragma unroll
  for (int j = 0; j < Live; ++j)
    sum += x[j];
  return sum;
}

KERNEL OPTED_OUT opted_out(float *out, const float *in) {
  out[threadInGrid()] = smooth(in[threadInGrid()], 100);
}
