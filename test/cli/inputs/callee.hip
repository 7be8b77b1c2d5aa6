// Only the link can see that the rows are in global memory.
__attribute__((device, noinline)) void bump(int *const *rows, int at) { ++rows[at][at]; }
