// A loop is unrolled, and a callee inlined, only where that splits an object and the kernel can afford it.
// DEFINE: %{build} = --cuda-device-only -O3 -S -emit-llvm %s -o - -Rpass=spacefold-registers -Rpass-missed=spacefold-registers
// RUN: %cuda %{build} 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %cuda %{build} -DLOOP='_Pragma("nounroll")' 2>&1 | FileCheck %s --check-prefix=STAYS
// RUN: %cuda %{build} -DWORDS=60 2>&1 | FileCheck %s --check-prefixes=DEAR,STAYS
// RUN: %cuda %{build} -DCALL 2>&1 | FileCheck %s --check-prefix=SPLIT
// RUN: %cuda %{build} -DCALL='__attribute__((noinline))' -DMARKED 2>&1 | FileCheck %s --check-prefix=STAYS

// SPLIT:     remark: 48 bytes leave the stack
// SPLIT-NOT: = alloca
// DEAR:      remark: 240 bytes stay on the stack: a kernel could go from about {{[0-9]+}} registers to
// STAYS:     = alloca

#ifndef WORDS
#define WORDS 12
#endif
#ifndef LOOP
#define LOOP
#endif
#ifndef MARKED
#define MARK
#else
#define MARK CALL
#endif
#define MIX(x) x = (x ^ x >> 7) * 0x9e3779b1u + 1;
#define TEN(step) step step step step step step step step step step

#ifdef CALL
MARK __attribute__((device)) void stir(unsigned *row, unsigned x) {
  TEN(TEN(MIX(x) MIX(x) MIX(x) row[0] += x; row[11] ^= row[0];))
}
#endif

extern "C" __attribute__((global)) void k(unsigned *out, unsigned x) {
  unsigned row[WORDS];
#ifdef CALL
  for (int i = 0; i < WORDS; ++i) row[i] = out[i];
  stir(row, x);
  stir(row, x + 1);
#else
  LOOP for (int i = 0; i < WORDS; ++i) {
    TEN(MIX(x))
#if WORDS < 60
    TEN(MIX(x) MIX(x) MIX(x) MIX(x) MIX(x))
#endif
    row[i] = x + out[i];
  }
#endif
  __syncthreads();
#pragma unroll
  for (int i = 0; i < WORDS; ++i) out[i] = row[WORDS - 1 - i];
}
