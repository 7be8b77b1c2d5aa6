// Must NOT read `in` with a read-only load after the wait: stock has one generic load of either address.
// GOAL: read_only=0
#include "gpu.h"
extern "C" __global__ void k(float *__restrict__ out, const float *__restrict__ in, int n) {
  __shared__ float tile[64];
  tile[TID] = out[TID];
  SYNC();
  asm volatile("griddepcontrol.wait;" ::: "memory");
  int i = TID + n;
  float v;
  if (i < 64) { out[64] = 1; v = tile[i / n]; } else v = in[i % n];
  out[TID] = v;
}
