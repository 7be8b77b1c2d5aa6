// Sorts cells of 192 bytes within each block, by assigning whole structs.
#include "device.h"

struct Cell {
  double state[24];
};

KERNEL long_assignment(Cell *sorted, const Cell *cells, const unsigned *order) {
  sorted[threadInGrid()] = cells[(blockIdx.x * Threads) + order[threadInGrid()]];
}
