// Must NOT lose the copy of the row: a stock link merges two copies into a memmove between two spaces, which the back end erases.
// LINKED: both
// GOAL: reads>=2 writes>=2
#include "gpu.h"
struct Row { float v[64]; };
__device__ int wrap(int i);
#ifdef OTHER
__device__ int wrap(int i) { return i % 40; }
#else
__device__ Row first;
extern "C" __global__ void k(Row *const *rows, int *out, int i) {
  __shared__ Row *current;
  if (TID == 0) current = &first;
  SYNC();
  Row mine = *current;
  int j = wrap(i);
  *rows[j] = mine;
  *out = 1;
}
#endif
