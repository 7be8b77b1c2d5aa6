// Copies two constant tables, and reads one of them.
#include "device.h"

struct Table {
  float w[64];
};

__constant__ Table fine, coarse;

KERNEL two_tables(float *out, const unsigned *index, int level) {
  Table a = fine, b = coarse;
  const Table &table = level ? a : b;
  out[threadInGrid()] = table.w[index[threadInGrid()]];
}
