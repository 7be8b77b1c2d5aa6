// Turns a hue into a colour. Each arm of the chain ends by storing the same pixel.
#include "device.h"

struct alignas(8) Chroma {
  float u, v;
};

KERNEL stores_in_arms(Chroma *out, const float *hues) {
  const unsigned pixel = threadInGrid();
  const float hue = hues[pixel];
  if (hue < 0.25F)
    out[pixel] = {1, 4 * hue};
  else if (hue < 0.5F)
    out[pixel] = {1 / (4 * hue), 1};
  else if (hue < 0.75F)
    out[pixel] = {hue * hue, 0.5F / hue};
  else
    out[pixel] = {(1 - hue) / hue, 1 - hue};
}
