// Must NOT read the half-word with s_load_u16, which drops the address's low bit. Undefined (misaligned), but a flat load works.
// CPU: gfx1200
// AGAIN: no
// GOAL: reads>=1
#include "gpu.h"
struct Stream { const unsigned char *bytes; };
extern "C" __global__ void k(const Stream *s, unsigned *out, int at) { out[TID] = *(const unsigned short *)(s->bytes + at); }
