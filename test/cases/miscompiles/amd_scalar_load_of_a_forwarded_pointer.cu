// Must NOT leave `*slot` to become a scalar load after the acquire: the pointer that was forwarded is global and uniform.
// AGAIN: no
// GOAL: reads>=1
// CHECK-NOT: load i32, ptr addrspace(1) @box
#include "gpu.h"
__device__ int box[16];
extern "C" __global__ void k(int *out, int message) {
  __shared__ int ready; __shared__ int *where;
  if (TID == 0) ready = 0, where = box;
  SYNC();
  int *slot = where;
  if (TID < 64) {
    if (TID == 0) { *slot = message; __scoped_atomic_store_n(&ready, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP); }
  } else if (TID == 64) {
    while (!__scoped_atomic_exchange_n(&ready, 0, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
    *out = *slot;
  }
}
