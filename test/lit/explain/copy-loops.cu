// The loops that the plugin makes of a copy or a fill are not the user's to unroll.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases -Rpass-missed=spacefold-explain -Rpass=spacefold-wide-copies \
// RUN:   -fno-caret-diagnostics %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=stays
#include "gpu.h"

struct alignas(16) int4 { int x, y, z, w; };

// CHECK-COUNT-3: bytes are moved

// CHECK: :[[@LINE+3]]:{{.*}} stack object of 512 bytes stays: it is used as a whole
extern "C" __global__ void copied(const int4 *in, int *out, int count) {
  int4 cells[32];
  __builtin_memcpy(cells, in, count * sizeof(int4));
  out[TID] = cells[0].x + cells[31].y;
}

// CHECK: :[[@LINE+4]]:{{.*}} stack object of 1024 bytes stays: a loop that indexes it is not unrolled
extern "C" __global__ void filled_then_indexed(const int *in, int *out, int count) {
  int cells[256] = {};
#pragma nounroll
  for (int at = 0; at < count; at++) cells[at] = in[at] * 3;
  out[TID] = cells[0] + cells[255];
}

// CHECK: :[[@LINE+4]]:{{.*}} stack object of 2048 bytes stays: it is a copy, with an index
extern "C" __global__ void copied_then_chosen(const int4 *in, int *out, int count) {
  int4 cells[128];
  __builtin_memcpy(cells, in, count * sizeof(int4));
  out[TID] = cells[out[0]].x;
}
