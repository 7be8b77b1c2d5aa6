// The other module for nv_table_published_for_another_module.cu.
#include "device.h"

struct Job {
  const float *weights;
};

KERNEL read_weights(const Job *job, float *out) { out[threadIdx.x] = job->weights[threadIdx.x]; }
