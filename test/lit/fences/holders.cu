// In each kernel a store to the stack had held a load above a fence, and what else uses it there holds nothing.
// REQUIRES: llvm20+
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=PTX
#include "gpu.h"

template <class T> struct Entry { T value; short weight; };

// CHECK-LABEL: assumed:
// CHECK:       s_barrier
// CHECK:       ds_read
// CHECK:       s_barrier
// CHECK:       s_cbranch
// CHECK:       ScratchSize: 0
extern "C" __global__ void assumed(int *io, int n, int j) {
  __shared__ int tile[256];
  tile[TID] = io[TID];
  SYNC();
  int other = tile[TID ^ 64];
  __builtin_assume(other >= 0);
  Entry<int> entries[2] = {{other, 1}, {n, (short)j}};
  SYNC();
  if (n > 3) io[TID] = entries[(j + TID) & 1].value * entries[(j + TID) & 1].weight;
  tile[TID] = 5;
  SYNC();
  io[TID + 256] = tile[TID ^ 3];
}

// CHECK-LABEL: hidden:
// CHECK:       s_barrier
// CHECK:       ds_read
// CHECK:       s_barrier
// CHECK:       s_cbranch
// CHECK:       ScratchSize: 0
extern "C" __global__ void hidden(int **io, int n, int j) {
  __shared__ int *tile[256];
  tile[TID] = io[TID];
  SYNC();
  Entry<int *> entries[2] = {{tile[TID ^ 64], 1}, {tile[TID ^ 128], (short)j}};
  SYNC();
  if (n > 3) io[TID] = entries[(j + TID) & 1].value + entries[(j + TID) & 1].weight;
  tile[TID] = nullptr;
  SYNC();
  io[TID + 256] = tile[TID ^ 3];
}

#ifdef __HIP__
// CHECK-LABEL: from_a_buffer:
// CHECK:       buffer_load_dword
// CHECK:       s_barrier
extern "C" __global__ void from_a_buffer(int *io, int n, int j) {
  auto buffer = __builtin_amdgcn_make_buffer_rsrc(io, 0, 4096, 0x20000);
  Entry<int> entries[2] = {{(int)__builtin_amdgcn_raw_buffer_load_b32(buffer, (TID ^ 64) * 4, 0, 0), 1}, {n, (short)j}};
  SYNC();
  if (n > 3) io[TID] = entries[(j + TID) & 1].value * entries[(j + TID) & 1].weight;
}
#endif

// The branch needs only the first half.
// PTX-LABEL: .entry two_loads(
// PTX:       fence.sc
// PTX-NOT:   ld.global
typedef int Eight __attribute__((ext_vector_type(8)));
extern "C" __global__ void two_loads(Eight *rows, int *out, int n, int j, int *flag) {
  Eight row = rows[TID];
  Entry<int> entries[2] = {{row[5], 1}, {row[6], (short)j}};
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (row[0] < n) {
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
    out[TID] = entries[(j + TID) & 1].value * entries[(j + TID) & 1].weight;
  }
}

// The branch needs only the first lane.
// PTX-LABEL: .entry two_lanes(
// PTX:       fence.sc
// PTX-NOT:   ld.global
typedef int Two __attribute__((ext_vector_type(2)));
extern "C" __global__ void two_lanes(int *words, int *out, int n, int j, int *flag) {
  Two pair = Two{words[TID], words[TID + n]} * Two{n, j};
  Entry<int> entries[2] = {{pair[1], 1}, {n, (short)j}};
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (pair[0] > 3) {
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
    out[TID] = entries[(j + TID) & 1].value * entries[(j + TID) & 1].weight;
  }
}
