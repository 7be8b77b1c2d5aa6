// Reads an aligned record whose last field says which of the others are used.
#include "device.h"

struct alignas(16) Cell {
  float x, y, z, kind;
};

KERNEL fields_in_branches(float *out, const Cell *cells) {
  Cell cell = cells[threadInGrid()];
  if (cell.kind > 0.5f)
    out[threadInGrid()] = cell.x / (2 + cell.y);
  else
    out[threadInGrid()] = 1 / (2 + cell.z * cell.z);
}
