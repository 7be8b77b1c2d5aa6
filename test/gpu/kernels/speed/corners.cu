// Three arrays that stay in registers only if a loop with a long body is unrolled.
#include "device.h"

#define STEP a = a * b + c, b = b * c + a, c = c * a + b;
#define FIVE(x) x x x x x

KERNEL corners(double *out, const double *points, const unsigned *corner) {
  double x[8], y[8], z[8];
  for (int i = 0; i < 8; ++i) {
    double a = points[corner[slot(i, 8)]], b = a / 2, c = a / 4;
    FIVE(FIVE(STEP))
    x[i] = a, y[i] = b, z[i] = c;
  }
  out[threadInGrid()] = x[0] * y[7] + x[1] * z[6] + y[2] * z[5] + x[3] * y[4] + z[0] * x[7] +
                        y[1] * x[6] + z[2] * x[5] + y[3] * z[4] + y[0] * z[7] + z[1] * y[6] +
                        x[2] * y[5] + z[3] * x[4];
}
