// Must NOT leave `*slot` to become a scalar load after the acquire: with the copy gone, LLVM finds the pointer global and uniform.
// GOAL: reads>=1
#include "gpu.h"
struct Params { int n; int *slots[40]; };
extern "C" __global__ void k(Params p, int *out, int message, unsigned i) {
  __shared__ int ready;
  p.n = message;
  int *slot = p.slots[i % 40];
  if (TID == 0) ready = 0;
  SYNC();
  if (TID < 64) {
    if (TID == 0) { *slot = p.n; __scoped_atomic_store_n(&ready, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP); }
  } else if (TID == 64) {
    while (!__scoped_atomic_exchange_n(&ready, 0, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
    *out = *slot;
  }
}
