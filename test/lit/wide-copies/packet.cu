// The values follow a count of 4 bytes, which only the caller shows.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --implicit-check-not='st.global.{{[bu]}}64'
#include "gpu.h"

// CHECK: st.global.{{[bu]}}32
static __device__ NOINLINE void put(double *to, const double *from, int n) { __builtin_memcpy(to, from, n * sizeof *to); }

__global__ void send(char *packet, const double *values, int n) { put((double *)(packet + 4), values, n); }
