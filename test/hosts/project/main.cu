__device__ int next(int value);

// Only the plugin knows that the rows are in global memory.
extern "C" __global__ void bump(int *const *rows, int at) { rows[at][at] = next(at); }

int main() { bump<<<1, 1>>>(nullptr, 0); }
