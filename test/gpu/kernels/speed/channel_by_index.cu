// Scales one channel of a colour, picked at run time.
#include "device.h"

struct alignas(16) Colour {
  float c[4];
};

KERNEL channel_by_index(Colour *out, const Colour *image, const unsigned *channel, float gain) {
  Colour pixel = image[threadInGrid()];
  pixel.c[channel[threadInGrid()]] *= gain;
  pixel.c[3] = pixel.c[0] + pixel.c[1];
  out[threadInGrid()] = pixel;
}
