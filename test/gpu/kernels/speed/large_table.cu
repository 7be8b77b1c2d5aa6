// Interpolates in a constexpr table of 80 KB, which constant memory cannot hold.
#include "device.h"

struct Quantiles {
  double value[10000];
  constexpr Quantiles() : value() {
    for (int i = 0; i < 10000; ++i)
      value[i] = 0.5 * i * i;
  }
};

KERNEL large_table(double *out, const unsigned short *steps, double part) {
  static constexpr Quantiles table;
  const double *at = table.value + steps[threadInGrid()];
  out[threadInGrid()] = at[0] + (part * (at[1] - at[0]));
}
