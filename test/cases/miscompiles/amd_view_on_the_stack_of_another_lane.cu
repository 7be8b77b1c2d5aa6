// Must NOT read `data[j]` as this lane's stack: the view, and the array that it names, are on lane 0's.
// CPU: gfx1250
// GOAL: generic>=2
#include "gpu.h"
struct View { int *data; int n; };
extern "C" __global__ void k(int *out, int j) {
  __shared__ View *slot;
  int t = TID, mine[64];
  for (int i = 0; i < 64; ++i) mine[i] = t * 100 + i;
  View v{mine, 64};
  if (t == 0) slot = &v;
  SYNC();
  out[t] = slot->data[j];
  SYNC();
}
