// Moves the 128 bytes in each queue 16 bytes further on, as one value.
#include "device.h"

#ifdef __NVCC__
struct alignas(16) Waiting {
  unsigned word[32];
};
#else
typedef unsigned Waiting __attribute__((vector_size(128), aligned(16), may_alias));
#endif

KERNEL overlapping_move(unsigned *queues) {
  unsigned *queue = queues + (threadInGrid() * 36UL);
  const Waiting waiting = *reinterpret_cast<const Waiting *>(queue);
  *reinterpret_cast<Waiting *>(queue + 4) = waiting;
}
