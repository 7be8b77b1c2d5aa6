// Accesses stay generic where their spaces would let loads move up, and take the kernel past 64 registers.
// LLVM 19 hoists all the addresses of this loop, which puts the estimate far over the limit.
// REQUIRES: llvm22+
// RUN: %cuda --cuda-device-only -O3 -S %s -o - -DLIVE=48 -Rpass-missed=spacefold 2>&1 | FileCheck %s --check-prefix=HELD
// RUN: %cuda --cuda-device-only -O3 -S %s -o - -DLIVE=8 | FileCheck %s --check-prefix=MOVED
// RUN: %cuda --cuda-device-only -O3 -S %s -o - -DLIVE=96 | FileCheck %s --check-prefix=MOVED
// RUN: %cuda --cuda-device-only -O3 -S %s -o - -DLIVE=48 -DBOUND | FileCheck %s --check-prefix=MOVED

// HELD: access stays generic: with its space known, loads could move up and take the code from about {{[0-9]+}} registers
// HELD: ld.{{[bf]32}}

// A small kernel stays under the limit, a large one is over it anyway, and ptxas keeps to a bound by itself.
// MOVED-NOT: ld.{{[bf]32}}
// MOVED: ld.global.{{[bf]32}}
// MOVED-NOT: ld.{{[bf]32}}

struct Views {
  const float *in, *weights;
  float *out;
};

#ifdef BOUND
__attribute__((launch_bounds(256)))
#endif
__attribute__((global)) void sums(const Views *views, int n) {
  extern __attribute__((shared)) float stage[];
  const Views v = *views;
  float x[LIVE];
#pragma unroll
  for (int j = 0; j < LIVE; j++) x[j] = j;
#pragma unroll 1
  for (int i = 0; i < n; i++) {
    float w = v.weights[i];
#pragma unroll
    for (int j = 0; j < LIVE; j++) stage[j * 32 + __nvvm_read_ptx_sreg_tid_x()] = x[j] += w * v.in[i * n + j];
    v.out[i] = x[0];
  }
#pragma unroll
  for (int j = 0; j < LIVE; j++) v.out[j] = x[j];
}
