// Each block counts its distinct keys in a hash table. Clang fences every atomicCAS.
#include "device.h"

constexpr unsigned Slots = 2 * Threads;

KERNEL hash_insert(int *__restrict__ tables, unsigned *distinct, const int *keys,
                   const unsigned *salt) {
  int *table = tables + (blockIdx.x * Slots);
  const int key = keys[threadInGrid()];
  unsigned at = key * *salt % Slots;
  int found;
  while ((found = atomicCAS(&table[at], 0, key)) != 0 && found != key)
    at = (at + *salt) % Slots;
  if (found == 0)
    atomicAdd(&distinct[blockIdx.x], 1);
}
