// A link gives a callee that writes nothing the table in the place of its copy. Nothing lies before offset 0 of constant memory.
// RUN: %cuda --cuda-device-only -O3 -fgpu-rdc -S -emit-llvm -I %S/../../cases %s -Xclang -flto=full -o %t.ll
// RUN: opt -passes='internalize,lto<O3>' -internalize-public-api-list=walks %t.ll | llc -mcpu=sm_90 | FileCheck %s --implicit-check-not='ld.const{{.*}}[%rd'
#include "gpu.h"

struct Row { unsigned v[8]; };

template <class F> __device__ NOINLINE unsigned twice(const F &f, unsigned x) { return f(x) + f(x + 1); }

inline __device__ NOINLINE unsigned horner(Row row, unsigned x) {
  const unsigned *first = row.v;
  auto from = [=](unsigned x) {
    unsigned sum = 0;
#pragma nounroll
    for (const unsigned *p = first + x % 8; p >= first; --p) sum = sum * 3 + *p;
    return sum;
  };
  return twice(from, x);
}

// CHECK: .entry walks(
extern "C" __global__ void walks(unsigned *out, unsigned x) {
  static const Row weights = {{434, 410, 87, 290, 58, 335, 709, 296}};
  out[TID] = horner(weights, x + TID);
}
