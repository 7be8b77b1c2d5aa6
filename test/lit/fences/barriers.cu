// Each kernel reads its neighbour's word between two barriers. A store that we remove or narrow had held that load there.
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
// NVPTX has had fences since LLVM 20.
// RUN: %if llvm20+ %{ %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=PTX %}
#include "gpu.h"

#ifdef __HIP__
#define WAIT() SYNC()
#else
#define WAIT() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

struct Quad { float v[4]; };

// CHECK-LABEL: split:
// CHECK:       s_barrier
// CHECK:       ds_read
// CHECK:       s_barrier
// CHECK:       s_cbranch
// CHECK:       ScratchSize: 0
// PTX-LABEL:   .entry split(
// PTX:         ld.shared
// PTX:         fence.sc
// PTX:         bra
extern "C" __global__ void split(Quad *io, int i) {
  __shared__ Quad tile[256];
  tile[TID] = io[TID];
  SYNC();
  Quad other = tile[TID ^ 65];
  WAIT();
  if (i > 0) tile[TID].v[1] = other.v[i & 3];
  SYNC();
  io[TID] = tile[TID];
}

// CHECK-LABEL: narrowed:
// CHECK:       s_barrier
// CHECK:       ds_read
// CHECK:       s_barrier
// CHECK:       s_cbranch
extern "C" __global__ void narrowed(float *io, float **logs, int i, int j) {
  __shared__ float tile[256];
  float *log = logs[0];
  tile[TID] = io[TID];
  SYNC();
  float other = tile[TID ^ 65];
  SYNC();
  if (j) log[TID] = 1;
  if (i > 0) tile[TID] = other;
  SYNC();
  io[TID] = tile[TID];
}

// A load that is used at once needs no guard.
// CHECK-LABEL: used_at_once:
// CHECK-NOT:   ASMSTART
// CHECK:       s_endpgm
extern "C" __global__ void used_at_once(float **rows) {
  __shared__ float tile[256];
  tile[TID] = rows[0][TID];
  SYNC();
  rows[0][TID] = tile[TID ^ 65];
}
