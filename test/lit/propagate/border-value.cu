// A pixel, or else the border's value, which lies in the kernel's parameter.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s --implicit-check-not='{{[[:space:]]ld\.[bfu]32}}'
#include "gpu.h"

struct Image {
  const float *pixels;
  int width, height;
  float border;
  __device__ const float &at(int x, int y) const {
    return x >= 0 && y >= 0 && x < width && y < height ? pixels[y * width + x] : border;
  }
};

// CHECK-LABEL: .entry in_a_window(
// CHECK:       ld.global
extern "C" __global__ void in_a_window(Image image, float *out, int radius) {
  float sum = 0;
#pragma nounroll
  for (int i = -radius; i <= radius; ++i) sum += image.at(TID + i, i);
  out[TID] = sum;
}

// CHECK-LABEL: .entry selected(
// CHECK:       bra
// CHECK:       ld.global
extern "C" __global__ void selected(Image image, const float *row, float *out) {
  const float *from = TID < image.width ? row + TID : &image.border;
  out[TID] = *from;
}
