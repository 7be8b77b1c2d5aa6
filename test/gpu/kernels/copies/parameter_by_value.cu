// Passes a kernel parameter by value to a helper that only reads it.
#include "device.h"

struct Weights {
  float w[64];
};

static HELPER float weight(Weights weights, unsigned i) { return weights.w[i]; }

KERNEL parameter_by_value(Weights given, float *out, const unsigned *index) {
  out[threadInGrid()] = weight(given, index[threadInGrid()]);
}
