// Finds the rivals that beat each item. An atomic lies between the reads of a table of columns.
#include "device.h"

struct Columns {
  const float *price, *weight, *age;
};

KERNEL columns_after_atomic(const Columns *__restrict__ table, unsigned *counts, unsigned *recent) {
  const unsigned item = threadInGrid(), first = blockIdx.x * Threads;
  const float price = table->price[item], weight = table->weight[item], age = table->age[item];
  auto beats = [&](unsigned i) {
    return table->price[i] < price && table->weight[i] < weight && table->age[i] < age;
  };
#pragma unroll 1
  for (unsigned rival = first; rival < item; ++rival)
    if (beats(rival))
      recent[first + (atomicAdd(&counts[blockIdx.x], 1) % Threads)] = rival;
}
