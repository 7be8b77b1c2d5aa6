// The table's address passes through local variables, so its readers show only after the first clean-up.
// RUN: %hip --cuda-device-only -O2 -S %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=global_store
// CHECK: ds_write

extern "C" __attribute__((global)) void k(int i) {
  static __attribute__((shared)) volatile float a[64], b[64];
  static volatile float *const buffers[] = {a, b};
  for (volatile float *buffer : buffers)
    *const_cast<float *>(buffer + i) = 1;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  a[0] = a[1] + b[1];
}
