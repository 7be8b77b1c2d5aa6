// As CUDA or HIP: the helper has generic accesses until the spaces cross the call.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))

static __device__ __attribute__((noinline)) void add(int *const *rows, const int *tile, int at) {
  rows[at][at] = tile[at];
}

__global__ void gather(int *const *rows, int at) {
  __shared__ int tile[64];
  tile[at & 7] = at;
  add(rows, tile, at);
}

// Something for the host's optimiser to work on.
struct Table {
  int cells[64];
};
static const Table table = {{1, 2, 3}};
int onHost(int at) {
  const Table copy = table;
  return copy.cells[at];
}
