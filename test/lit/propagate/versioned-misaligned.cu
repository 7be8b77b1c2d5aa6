// A version's pointer is hidden from LLVM. We must still see that it was cast from a misaligned address.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=AMD
#include "gpu.h"

// AMD-LABEL: words:
// AMD:       global_load_dword
// AMD:       s_endpgm
extern "C" __global__ void words(const char *bytes, int *out, int count, int is_large) {
  __shared__ int tile[256];
  tile[TID] = count;
  const int *from = is_large ? (const int *)(bytes + 1) : tile;
  int sum = 0;
#pragma nounroll
  for (int i = 0; i < count; ++i) sum += from[i];
  out[TID] = sum;
}

// CHECK-LABEL: .entry rows(
// CHECK-NOT:   ld.global.{{v|[bu](32|64)}}
struct Row { int v[64]; };
extern "C" __global__ void rows(const char *bytes, Row *out, int count, int is_large) {
  __shared__ Row tile[4];
  tile[0].v[TID] = count;
  SYNC();
  const Row *from = is_large ? (const Row *)(bytes + 1) : tile;
#pragma nounroll
  for (int i = 0; i < count; ++i) out[i] = from[i];
}
