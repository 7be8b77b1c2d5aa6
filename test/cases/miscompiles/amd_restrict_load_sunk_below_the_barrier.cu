// Must NOT read the neighbour's row after the barrier: the back end sinks a load of restrict memory to its use. Launched with in == out.
// GOAL: stack>=1
#include "gpu.h"
struct Row { float v[32]; };
extern "C" __global__ void k(const Row *__restrict__ in, Row *__restrict__ out, int i, int j) { Row r = in[TID ^ 1];
  float b = r.v[j]; SYNC(); if (i) out[TID].v[j] = b; }
