#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define NOINLINE __attribute__((noinline))
#define FORCEINLINE __attribute__((always_inline))
#define NOUNROLL _Pragma("nounroll")
#ifdef __HIP__
#define TID __builtin_amdgcn_workitem_id_x()
#define BID __builtin_amdgcn_workgroup_id_x()
#define SYNC()                                                                                     \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),            \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#else
#define TID __nvvm_read_ptx_sreg_tid_x()
#define BID __nvvm_read_ptx_sreg_ctaid_x()
#define SYNC() __syncthreads()
extern "C" __device__ void *malloc(unsigned long);
#endif
#define ME (BID * THREADS + TID)
#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

struct alignas(ALIGN) Row {
  unsigned v[WORDS];
};
struct alignas(ALIGN) __attribute__((may_alias)) Four {
  unsigned v[4];
};
template <class T> struct View {
  T *data;
  unsigned size;
};
template <class T> struct Bundle {
  unsigned extra[6];
  T *data;
};
struct Model {
  unsigned *data;
  Row storage;
};
struct Options {
  bool mirror;
  unsigned gain[4];
};
typedef unsigned Quad __attribute__((vector_size(16), aligned(ALIGN), may_alias));
extern __shared__ Row dynamic[];
inline __device__ void *operator new(unsigned long, void *place) { return place; }

template <class F> __device__ unsigned apply(F f, unsigned x) { return f(x); }
template <class F> __device__ NOINLINE unsigned apply_copy(F f, unsigned x) { return f(x); }
template <class F> __device__ NOINLINE unsigned apply_twice(const F &f, unsigned x) {
  unsigned first = f(x);
  return first + f(x + 1);
}
