// The back end makes these accesses global by itself, so the code is that of stock LLVM.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases -Rpass=spacefold %s -o - 2>&1 | FileCheck %s --implicit-check-not=remark
#include "gpu.h"

struct Rows { float *first; long step; float *others[4]; };

// CHECK: ld.global
// CHECK: st.global
// CHECK: st.global
extern "C" __global__ void rows(Rows rows, int row, unsigned long handle) {
  rows.first[TID * rows.step] = rows.others[row][TID];
  ((int *)handle)[TID] = row;
}
