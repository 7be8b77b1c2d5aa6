// Deposits mass on a grid, with assembly that asks whether its address is global.
#include "device.h"

struct Grid {
  double *mass;
};

static __device__ void deposit(double *cell, double amount) {
#ifdef ON_CPU
  *cell += amount;
#else
  asm volatile("{\n.reg .pred p;\nisspacep.global p, %0;\n"
               "@p red.global.add.f64 [%0], %1;\n"
               "@!p red.add.f64 [%0], %1;\n}" ::"l"(cell),
               "d"(amount)
               : "memory");
#endif
}

KERNEL assembly_space_test(const Grid *grid, const unsigned *where, double amount) {
  deposit(grid->mass + where[threadInGrid()], amount);
}
