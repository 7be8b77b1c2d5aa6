// Two steps of an integrator, whose state stays in registers only if a long function is inlined.
#include "device.h"

#define MIX(a, b) dy[a] = y[b] * dy[a] + sqrt(y[a] * y[b] + t) / (y[a] + dy[b]);
#define ROUND MIX(0, 1) MIX(1, 2) MIX(2, 3) MIX(3, 4) MIX(4, 5) MIX(5, 0)
#define TEN(x) x x x x x x x x x x

static __device__ void slope(const double *y, double *dy, double t) { TEN(TEN(ROUND)); }

KERNEL long_step(double *out, const double *in, double h) {
  double y[6], dy[6];
  for (int i = 0; i < 6; ++i)
    y[i] = in[slot(i, 12)], dy[i] = in[slot(6 + i, 12)];
  slope(y, dy, 0);
  for (int i = 0; i < 6; ++i)
    y[i] += h * dy[i];
  slope(y, dy, h);
  for (int i = 0; i < 6; ++i)
    out[slot(i, 6)] = y[i] + h * dy[i];
}
