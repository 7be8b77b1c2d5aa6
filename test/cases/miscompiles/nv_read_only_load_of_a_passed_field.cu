// Must NOT read the row's fields with read-only loads after the wait, when they are passed in place of the row.
// GOAL: read_only=0
#include "gpu.h"
struct Row { float v[32]; };
template <int> __device__ NOINLINE float ends(Row r) { return r.v[0] * r.v[31]; }
extern "C" __global__ void k(float *__restrict__ out, const Row *__restrict__ in) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  out[TID] = ends<1>(in[TID]);
}
