// Must NOT leave `*slot` to become a scalar load. It was global all along, and only the flat atomic kept it a vector load.
// GOAL: reads>=2
#include "gpu.h"
struct Pipe { int *ready; };
extern "C" __global__ void k(int *slot, int *out, int message, int stage) {
  __shared__ int flags[2];
  __shared__ Pipe pipe;
  if (TID == 0) flags[stage] = 0, pipe.ready = flags + stage;
  SYNC();
  int *ready = pipe.ready;
  if (TID < 64) {
    if (TID == 0) { *slot = message; __scoped_atomic_store_n(ready, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP); }
  } else if (TID == 64) {
    while (!__scoped_atomic_exchange_n(ready, 0, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
    *out = *slot;
  }
}
