// Chooses between a pixel in global memory and one on the stack.
#include "device.h"

struct alignas(16) Pixel {
  float r, g, b, a;
};

KERNEL quad_or_border(Pixel *out, const Pixel *image, unsigned width, float grey) {
  Pixel border{grey, grey, grey, 1};
  out[threadInGrid()] = threadIdx.x < width ? image[threadInGrid()] : border;
}
