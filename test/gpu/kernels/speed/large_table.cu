// Interpolates in a constexpr table of 80 KB, which constant memory cannot hold.
#include "device.h"

// The entries are spelled out, since nvcc leaves such a table empty if a constexpr loop fills it.
#define ONE(i) 0.5 * (i) * (i)
#define FIVE(i) ONE(i), ONE(i + 1), ONE(i + 2), ONE(i + 3), ONE(i + 4)
#define TWENTY(i) FIVE(i), FIVE(i + 5), FIVE(i + 10), FIVE(i + 15)
#define HUNDRED(i) TWENTY(i), TWENTY(i + 20), TWENTY(i + 40), TWENTY(i + 60), TWENTY(i + 80)
#define MANY(i) HUNDRED(i), HUNDRED(i + 100), HUNDRED(i + 200), HUNDRED(i + 300), HUNDRED(i + 400)
#define QUARTER(i) MANY(i), MANY(i + 500), MANY(i + 1000), MANY(i + 1500), MANY(i + 2000)

KERNEL large_table(double *out, const unsigned short *steps, double part) {
  static constexpr double table[10000] = {QUARTER(0), QUARTER(2500), QUARTER(5000), QUARTER(7500)};
  const double *at = table + steps[threadInGrid()];
  out[threadInGrid()] = at[0] + (part * (at[1] - at[0]));
}
