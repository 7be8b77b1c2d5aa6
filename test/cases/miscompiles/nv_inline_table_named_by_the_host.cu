// Must NOT drop the symbol `weights`: the host registers it by name, though `llvm.compiler.used` does not list it.
// CHECK: @weights =
// GOAL: phantom=0
#include "gpu.h"
struct Job { const float *weights; };
inline const __device__ float weights[4] = {1, 2, 3, 4};
extern "C" __global__ void publish(Job *job) { job->weights = weights; }
void get(const void*); void host(){get(weights);}
