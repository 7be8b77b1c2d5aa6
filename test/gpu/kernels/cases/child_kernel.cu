// Lets nv_constant_address_to_child_kernel.cu run without CUDA's device runtime: the parent's
// parameters stay in a buffer, and the host launches the child with them. The definitions are weak,
// so that they remain unknown code to the optimiser.
#include "miscompiles/nv_constant_address_to_child_kernel.cu"

__device__ unsigned long parameters[3];

extern "C" __device__ __attribute__((weak)) void *cudaGetParameterBuffer(unsigned long,
                                                                         unsigned long) {
  return parameters;
}

extern "C" __device__ __attribute__((weak)) int launch(void *, void *) { return 0; }
