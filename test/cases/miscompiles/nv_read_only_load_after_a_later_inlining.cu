// Must NOT read `in` with a read-only load after the wait, even once a later -O3 has inlined the calls that became direct.
// GOAL: read_only=0
#include "gpu.h"
__device__ float plain(const float *in, int i) { return in[i]; }
__device__ float twice(const float *in, int i) { return 2 * in[i + 1]; }
extern "C" __global__ void k(float *__restrict__ out, const float *__restrict__ in, int mode) {
  auto read = mode ? plain : twice;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[TID] = read(in, TID);
}
