// Must NOT read the word with s_load_dword: the pointer was moved by bytes, and then kept in shared memory. One wave, so no barrier.
// GOAL: reads>=2
#include "gpu.h"
struct Stream { const unsigned char *bytes; };
extern "C" __global__ void k(const Stream *s, unsigned *out, int at, int n) { __shared__ const unsigned char *field[64];
 field[TID] = s->bytes + at * TID;
 out[TID] = *(const unsigned *)field[n]; }
