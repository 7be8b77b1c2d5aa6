// Folds 40 doubles into one. If that sinks to its use, all 40 stay live through a second phase.
#include "device.h"

KERNEL sunk_sum(double *scores, double *trace, const double *first, const double *second,
                unsigned rounds) {
  double score = 0, cell[28];
#pragma unroll
  for (int i = 0; i < 40; ++i)
    score = score * 1.25 + first[slot(0, 40) + (i * Threads)];
#pragma unroll
  for (int i = 0; i < 28; ++i)
    cell[i] = second[slot(0, 28) + (i * Threads)];
  unsigned round = 0;
#pragma unroll 1
  do {
#pragma unroll
    for (int i = 0; i < 28; ++i)
      cell[i] = cell[i] * 0.75 + cell[(i + 5) % 28];
    trace[slot(round, rounds)] = cell[0];
  } while (++round < rounds);
  scores[threadInGrid()] = score;
}
