// Indexes a named copy of a kernel parameter, differently in each lane.
#include "device.h"

struct Weights {
  float w[64];
};

KERNEL parameter_copy(Weights given, float *out, const unsigned *index) {
  Weights mine = given;
  out[threadInGrid()] = mine.w[index[threadInGrid()]];
}
