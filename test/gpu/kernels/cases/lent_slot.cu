// nv_copy_across_scoped_atomic.ll with a lender, who overwrites each slot once it is handed back.
#include "device.h"

struct Slot {
  float value[32];
};

HELPER float consume(const Slot *__restrict__ slot, int *returned, unsigned i) {
  const Slot mine = *slot;
  __nvvm_membar_sys();
  __nvvm_atom_sys_add_gen_i(returned, 1);
  // Gives the lender time. The wait is bounded, since the two need not run side by side.
  for (int spin = 0; spin < 1000 && __nvvm_atom_sys_add_gen_i(returned, 0) == 1; ++spin) {
  }
  return mine.value[i];
}

KERNEL lent_slot(float *out, Slot *slots, int *returned, unsigned i) {
  const unsigned block = blockIdx.x;
  if (threadIdx.x == 0)
    out[block] = consume(&slots[block], &returned[block], i);
  if (threadIdx.x == 32) {
    while (__nvvm_atom_sys_add_gen_i(&returned[block], 0) == 0) {
    }
    slots[block].value[i] = -1;
    __nvvm_membar_sys();
    __nvvm_atom_sys_add_gen_i(&returned[block], 1);
  }
}
