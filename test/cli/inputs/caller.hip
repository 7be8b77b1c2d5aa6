__attribute__((device)) void bump(int *const *rows, int at);

extern "C" __attribute__((global)) void caller(int *const *rows, int at) { bump(rows, at); }
