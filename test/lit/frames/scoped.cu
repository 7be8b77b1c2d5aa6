// A scoped array and a helper's array share their bytes in the final assembly.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=PTX
// RUN: %hip --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --check-prefix=AMD

// PTX-NOT: __local_depot
// PTX: .entry
// PTX: __local_depot{{[0-9]+}}[1024]
// AMD: .private_segment_fixed_size: 10{{[2-9][0-9]}}

#include "gpu.h"

static __device__ inline __attribute__((always_inline)) int most_frequent(const unsigned char *text, int length) {
  int counts[256] = {}, best = 0;
  for (int i = 0; i < length; i++)
    if (++counts[text[i]] > counts[best])
      best = text[i];
  return best;
}

static __device__ __attribute__((noinline)) int of_title(const unsigned char *title) {
  return most_frequent(title + 1, title[0]);
}

__global__ void letters(const unsigned char *text, const unsigned char *title, int length, int *out) {
  *out = most_frequent(text, length) + of_title(title);
}
