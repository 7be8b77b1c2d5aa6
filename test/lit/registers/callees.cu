// Each callee is too long for LLVM's inliner. Its caller's objects leave the stack, and LLVM learns nothing to misuse.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
#include "gpu.h"

extern "C" __device__ void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);
#define TEN(x) x x x x x x x x x x
#define STEP(x) x = x * x * 0.3f + __builtin_sqrtf(x + t);
#define LONG(x) TEN(TEN(STEP(x) STEP(x)))

static __device__ void checked(float *y, float t) {
  if (t < 0) __assertfail("t", "file", 1, "checked", 1);
  LONG(y[0])
  y[1] += y[0];
}

// CHECK-LABEL: .entry asserts(
// CHECK-NOT:   .local
extern "C" __global__ void asserts(float *out, float t) {
  float y[2] = {out[0], out[1]};
  checked(y, t), checked(y, t + 1);
  out[TID] = y[0] + y[1];
}

// CHECK-LABEL: .entry captures(
// CHECK-NOT:   .local
// CHECK:       st.global
// CHECK-NOT:   .local
extern "C" __global__ void captures(float *out, float gain) {
  float a = out[0], b = out[1];
  auto step = [&](float t) {
    LONG(a)
    out[TID + 5] = b += a * gain;
  };
  step(1), step(gain);
  out[TID] = a + b;
}

template <class F> __device__ void repeat(F f, float t) {
  float x = t;
  LONG(x)
  f(x);
}

// The closure is passed in place, by a sealed call.
// CHECK-LABEL: .entry hands_on_a_closure(
// CHECK-NOT:   .local
extern "C" __global__ void hands_on_a_closure(float *out, float gain) {
  float a = out[0], b = out[1];
  auto add = [&](float x) { a += x * gain, b -= x; };
  repeat(add, 1), repeat(add, gain);
  out[TID] = a + b;
}

// CHECK-LABEL: .entry keeps_its_calls(
// CHECK-COUNT-2: call.uni
extern "C" __global__ void keeps_its_calls(float *out, float gain) {
  float a = out[0], b = out[1];
  auto add = [&](float x) { a += x * gain, b -= x; };
  [[clang::noinline]] repeat(add, 1);
  [[clang::noinline]] repeat(add, gain);
  out[TID] = a + b;
}

// CHECK-LABEL: .entry waits_in_a_closure(
// CHECK-NOT:   .nc
// CHECK:       ret;
extern "C" __global__ void waits_in_a_closure(float *out, float *__restrict__ in, float gain) {
  float a = out[0];
  auto add = [&](float x) {
    SYNC();
    a += x * in[TID];
  };
  repeat(add, 1), repeat(add, gain);
  out[TID] = a;
}

static __device__ void exchange(float *y, float *tile, const float *in, float t) {
  LONG(y[0])
  tile[TID] = y[0];
  SYNC();
  y[1] += tile[TID ^ 1] + in[TID + 100];
}

// CHECK-LABEL: .entry waits(
// CHECK-NOT:   .local
// CHECK:       st.shared
// CHECK:       ld.global.{{[bf]}}32
// CHECK-NOT:   .nc
extern "C" __global__ void waits(float *__restrict__ out, const float *__restrict__ in, float t) {
  __shared__ float tile[256];
  float y[2] = {t, t};
  exchange(y, tile, in, t), exchange(y, tile, in + 1, t + 1);
  out[TID] = y[0] + y[1];
}

// The loop ends only on generic addresses: nothing lies before offset 0 of shared memory.
// CHECK-LABEL: .entry sets_a_captured_pointer(
// CHECK:       cvta.shared.u64 [[START:%rd[0-9]+]],
// CHECK:       setp.{{.*}}[[START]]
extern "C" __global__ void sets_a_captured_pointer(float *out, float gain, int n) {
  __shared__ float tile[256];
  float w[2] = {out[1], out[2]}, a = out[0], *p;
  auto add = [&, w](float x) { a += x * w[x > 3], p = tile + n; };
  repeat(add, 1), repeat(add, gain);
  tile[TID] = a;
  SYNC();
  for (; p >= tile; --p) a = a * gain + *p;
  out[TID] = a;
}

// CHECK-LABEL: .entry swaps_through_a_captured_pointer(
// CHECK-NOT:   atom{{.*}}.local
// CHECK:       ret;
extern "C" __global__ void swaps_through_a_captured_pointer(float *out, float gain, int n) {
  float w[2] = {out[1], out[2]}, a = out[0];
  int *p, *q;
  auto add = [&, w](float x) {
    int counts[2] = {0, 0};
    p = &counts[n & 1], q = (int *)out;
    __nvvm_atom_cas_gen_i(p, 0, n);
    a += x * w[x > 3] + counts[1];
  };
  repeat(add, 1), repeat(add, gain);
  out[TID] = a + *q;
}

__shared__ float line[256], *cursor;
struct Tagged {
  unsigned long address;
  int tag;
};

template <class F> static __device__ auto step_then(float *y, float t, F then) {
  LONG(y[0])
  y[1] += y[0];
  return then();
}

// However the callee hands the address over, the comparisons stay generic.
template <class F, class G> static __device__ void walk_down(float *out, float gain, F give, G take) {
  float y[2] = {out[0], out[1]};
  step_then(y, 1, give);
  float *p = take(step_then(y, gain, give)), a = y[0] + y[1];
  line[TID] = a;
  SYNC();
  for (; p >= line; --p) a = a * gain + *p;
  out[TID] = a;
}

// CHECK-LABEL: .entry takes_a_number(
// CHECK-NOT:   call.uni
// CHECK:       cvta.shared.u64 [[START:%rd[0-9]+]],
// CHECK:       setp.{{.*}}[[START]]
extern "C" __global__ void takes_a_number(float *out, float gain, int n) {
  walk_down(out, gain, [n] { return (unsigned long)(line + n); }, [](unsigned long it) { return (float *)it; });
}

// CHECK-LABEL: .entry takes_a_number_in_a_record(
// CHECK-NOT:   call.uni
// CHECK:       cvta.shared.u64 [[START:%rd[0-9]+]],
// CHECK:       setp.{{.*}}[[START]]
extern "C" __global__ void takes_a_number_in_a_record(float *out, float gain, int n) {
  walk_down(out, gain, [n] { return Tagged{(unsigned long)(line + n), n}; }, [](Tagged it) { return (float *)it.address; });
}

// CHECK-LABEL: .entry reads_a_variable(
// CHECK-NOT:   call.uni
// CHECK:       cvta.shared.u64 [[START:%rd[0-9]+]],
// CHECK:       setp.{{.*}}[[START]]
extern "C" __global__ void reads_a_variable(float *out, float gain, int n) {
  walk_down(out, gain, [n] { return cursor = line + n, 0; }, [](int) { return cursor; });
}

struct Halves {
  unsigned low, high;
};

// CHECK-LABEL: .entry joins_two_halves(
// CHECK-NOT:   call.uni
// CHECK:       cvta.shared.u64 [[START:%rd[0-9]+]],
// CHECK:       setp.{{.*}}[[START]]
extern "C" __global__ void joins_two_halves(float *out, float gain, int n) {
  auto split = [n] { return Halves{unsigned((unsigned long)(line + n)), unsigned((unsigned long)(line + n) >> 32)}; };
  walk_down(out, gain, split, [](Halves it) { return (float *)((unsigned long)it.high << 32 | it.low); });
}

// CHECK-LABEL: .entry takes_a_constant(
// CHECK:       {{cvta.shared|call.uni}}
extern "C" __global__ void takes_a_constant(float *out, float gain) {
  walk_down(out, gain, [] { return Tagged{(unsigned long)(line + 9), (int)TID}; }, [](Tagged it) { return (float *)it.address + it.tag; });
}
