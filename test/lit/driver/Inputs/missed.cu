extern "C" __attribute__((global)) void kernel(volatile int *in, float *out) {
  *out = __builtin_bit_cast(float, +*in) * 2;
}
