// A stencil whose loads are in a helper, which only ever gets a const restrict kernel argument.
#include "device.h"

static HELPER float curvature(const float *__restrict__ field, int at, int pitch) {
  return field[at - pitch] - (2 * field[at]) + field[at + pitch];
}

KERNEL restrict_in_callee(float *__restrict__ out, const float *__restrict__ field, int pitch) {
  const int at = threadInGrid() + pitch;
  out[threadInGrid()] = curvature(field, at, 1) + curvature(field, at, pitch);
}
