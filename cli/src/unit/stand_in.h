// The commonest CUDA and HIP names, for measuring a simple file where no toolkit is installed.
// Functions are templates where they can be, so that a file's own definitions win.
#pragma once
#pragma clang system_header

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define SF_DEVICE __device__ __forceinline__

typedef __SIZE_TYPE__ size_t;

#define SF_VECTORS(name, type)                                                                     \
  struct __align__(2 * sizeof(type)) name##2 { type x, y; };                                       \
  struct name##3 { type x, y, z; };                                                                \
  struct __align__(16) name##4 { type x, y, z, w; };                                               \
  __host__ SF_DEVICE name##2 make_##name##2(type x, type y) { return {x, y}; }                     \
  __host__ SF_DEVICE name##3 make_##name##3(type x, type y, type z) { return {x, y, z}; }          \
  __host__ SF_DEVICE name##4 make_##name##4(type x, type y, type z, type w) { return {x, y, z, w}; }
SF_VECTORS(int, int)
SF_VECTORS(uint, unsigned)
SF_VECTORS(float, float)
SF_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define SF_XYZ(of)                                                                                 \
  uint3 { of##_x(), of##_y(), of##_z() }
#define threadIdx SF_XYZ(__builtin_amdgcn_workitem_id)
#define blockIdx SF_XYZ(__builtin_amdgcn_workgroup_id)
#define blockDim SF_XYZ(__builtin_amdgcn_workgroup_size)
SF_DEVICE uint3 __sf_blocks(uint3 all, uint3 each) {
  return {all.x / each.x, all.y / each.y, all.z / each.z};
}
#define gridDim __sf_blocks(SF_XYZ(__builtin_amdgcn_grid_size), blockDim)
SF_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#define SF_API(name) hip##name
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>
#define SF_API(name) cuda##name
#endif

#define SF_ATOMIC(name, builtin)                                                                   \
  template <class T, class U> SF_DEVICE T name(T *address, U value) {                              \
    return builtin(address, static_cast<T>(value), __ATOMIC_RELAXED);                              \
  }
SF_ATOMIC(atomicAdd, __atomic_fetch_add)
SF_ATOMIC(atomicSub, __atomic_fetch_sub)
SF_ATOMIC(atomicMin, __atomic_fetch_min)
SF_ATOMIC(atomicMax, __atomic_fetch_max)
SF_ATOMIC(atomicAnd, __atomic_fetch_and)
SF_ATOMIC(atomicOr, __atomic_fetch_or)
SF_ATOMIC(atomicXor, __atomic_fetch_xor)
SF_ATOMIC(atomicExch, __atomic_exchange_n)
template <class T, class U, class V> SF_DEVICE T atomicCAS(T *address, U expected, V value) {
  return __sync_val_compare_and_swap(address, static_cast<T>(expected), static_cast<T>(value));
}

template <class T, class U> SF_DEVICE auto min(T a, U b) { return b < a ? b : a; }
template <class T, class U> SF_DEVICE auto max(T a, U b) { return a < b ? b : a; }
SF_DEVICE float fabsf(float x) { return __builtin_fabsf(x); }
SF_DEVICE float floorf(float x) { return __builtin_floorf(x); }
SF_DEVICE float sqrtf(float x) { return __builtin_sqrtf(x); }
SF_DEVICE float fminf(float x, float y) { return __builtin_fminf(x, y); }
SF_DEVICE float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
SF_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t);
__device__ void free(void *);
}

// Host code is parsed but never compiled, so declarations are enough.
enum SF_API(Error_t) { SF_API(Success) };
enum SF_API(MemcpyKind) {
  SF_API(MemcpyHostToDevice),
  SF_API(MemcpyDeviceToHost),
  SF_API(MemcpyDeviceToDevice)
};
typedef struct __sf_stream *SF_API(Stream_t);
const char *SF_API(GetErrorString)(SF_API(Error_t));
#define SF_CALL(name) template <class... T> SF_API(Error_t) SF_API(name)(T && ...);
SF_CALL(DeviceSynchronize)
SF_CALL(Free)
SF_CALL(GetLastError)
SF_CALL(Malloc)
SF_CALL(MallocManaged)
SF_CALL(Memcpy)
SF_CALL(MemcpyToSymbol)
SF_CALL(Memset)
extern "C" int SF_API(ConfigureCall)(dim3, dim3, size_t = 0, SF_API(Stream_t) = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, SF_API(Stream_t) = 0);
extern "C" int __hipPushCallConfiguration(dim3, dim3, size_t = 0, SF_API(Stream_t) = 0);
