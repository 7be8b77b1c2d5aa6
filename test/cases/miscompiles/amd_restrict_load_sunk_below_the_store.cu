// Must NOT read r.v[j] from `in` after the first store: the back end sinks a load of restrict memory to its use. Launched with in == out.
// GOAL: stack>=1
#include "gpu.h"
struct Row { float v[32]; };
extern "C" __global__ void k(const Row *__restrict__ in, Row *__restrict__ out, int i, int j, int both) { Row r = in[TID];
  float a = r.v[i], b = r.v[j]; out[TID].v[0] = a; if (both) out[TID].v[1] = b; }
