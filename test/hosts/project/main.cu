__device__ int next(int value);

// Only the plugin knows that the rows are in global memory.
extern "C" __global__ void bump(int *const *rows, int at) { rows[at][at] = at; }

extern "C" __global__ void step(int *value) { *value = next(*value); }

int main() { bump<<<1, 1>>>(nullptr, 0); }
