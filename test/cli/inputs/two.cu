// Only the plugin finds that `indirect` and `gains` store to global memory. `direct` needs no help.
#define __global__ __attribute__((global))

extern "C" __global__ void indirect(short **rows, int at) { rows[at][at] = 1; }
extern "C" __global__ void direct(int *row) { *row = 1; }
extern "C" __global__ void gains(long **rows, int at) { rows[at][at] = 1; }
