// Inlining or unrolling would make a constant of what keeps each kernel right.
// RUN: %cuda --cuda-device-only -O3 -S -I %S/../../cases %s -o - | FileCheck %s
#include "gpu.h"

#define TEN(x) x x x x x x x x x x
#define LONG(x) TEN(TEN(x = x * x * 0.3f + __builtin_sqrtf(x + t); x = x * x * 0.3f + __builtin_sqrtf(x + t);))
extern __shared__ float tile[];

// A function whose address is not seen to be taken gets another alignment of its parameters than its indirect calls.
// CHECK-NOT: .param .align 16
struct Triple { float x, y, z; };
static __device__ Triple scaled(int by, Triple it) { return {it.x * by, it.y * 2, it.z * 2}; }
static __device__ Triple divided(int by, Triple it) { return {it.x / by, it.y / 2, it.z / 2}; }
static __device__ NOINLINE float apply(Triple (*f)(int, Triple), float a, float b) {
  Triple result = f(3, Triple{a, b, a});
  return result.x + result.y + result.z;
}
static __device__ void step_with(float *y, float t, Triple (*f)(int, Triple)) {
  LONG(y[0])
  y[1] += apply(f, y[0], y[1]);
}

// CHECK-LABEL: .entry passes_a_function(
// CHECK-NOT:   .local
// CHECK:       ret;
extern "C" __global__ void passes_a_function(float *out, float t) {
  float y[2] = {t, t};
  step_with(y, t, scaled), step_with(y, t, divided);
  out[TID] = y[0] + y[1];
}

// The loop ends only on generic addresses: nothing lies before offset 0 of shared memory.
// CHECK-LABEL: .entry chooses_by_its_round(
// CHECK:       cvta.shared
extern "C" __global__ void chooses_by_its_round(float *out, float *spill, float t, int n) {
  float y[2] = {out[0], out[1]};
  tile[TID] = out[TID];
  SYNC();
  for (int level = 0; level < 2; ++level) {
    float x = y[level], *row = level == 0 ? tile : spill;
    LONG(x)
    for (float *p = row + n; p >= row; --p) x = x * t + *p;
    y[level] = x;
  }
  out[TID] = y[0] + y[1];
}

static __device__ void horner(float *y, float t, float *spill, bool fits, int n) {
  LONG(y[0])
  float *row = fits ? tile : spill;
  for (float *p = row + n; p >= row; --p) y[1] = y[1] * t + *p;
}

// CHECK-LABEL: .entry chooses_in_a_callee(
// CHECK-COUNT-2: call.uni
extern "C" __global__ void chooses_in_a_callee(float *out, float *spill, float t, int n) {
  float y[2] = {t, t};
  tile[TID] = out[TID];
  SYNC();
  horner(y, t, spill, true, n), horner(y, t, spill, false, n);
  out[TID] = y[0] + y[1];
}

static __device__ void flip(float *y, int *side, float t) {
  LONG(y[0])
  y[1] += y[0], *side ^= 1;
}

// CHECK-LABEL: .entry reads_its_choice(
// CHECK-NOT:   .nc
extern "C" __global__ void reads_its_choice(const float *__restrict__ in, float *out, float *other, float t) {
  float y[2] = {t, t};
  int side = 0;
  flip(y, &side, t), flip(y, &side, t + 1);
  out[TID] = y[1];
  SYNC();
  out[TID + 1024] = (side ? other : in)[TID ^ 1];
}

// CHECK-LABEL: .entry swaps_at_its_choice(
// CHECK-NOT:   atom{{.*}}.local
extern "C" __global__ void swaps_at_its_choice(float *out, int *lock, float t, int n) {
  float y[2] = {t, t};
  int side = 0, own = 0;
  flip(y, &side, t), flip(y, &side, t + 1);
  out[TID] = y[1] + __nvvm_atom_cas_gen_i(side ? lock : &own, 0, n);
}

static __device__ void copy_pair(float *y, float t, float *to, const float *from) {
  LONG(y[0])
  y[1] += y[0];
  *(unsigned long long *)to = *(const unsigned long long *)from;
}

// CHECK-LABEL: .entry copies_floats_as_integers(
// CHECK:       Loop Header
// CHECK:       st.global.{{[bu]}}64
// CHECK:       ld.global.{{[bf]}}32
extern "C" __global__ void copies_floats_as_integers(float *out, float *pairs, float *next, float t, int n) {
  float y[2] = {t, t}, *mine = pairs + 2 * TID, sum = 0;
  copy_pair(y, t, mine, next);
  for (int i = 0; i < n; ++i) copy_pair(y, t + i, mine, next + 2 * i), sum += mine[0];
  out[TID] = sum + y[1];
}

static __device__ void add_shared(float *y, float t, unsigned at) {
  LONG(y[0])
  float value;
  asm("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(at));
  y[1] += value;
}

// CHECK-LABEL: .entry loads_in_pure_assembly(
// CHECK-NOT:   ld.shared
// CHECK:       ret;
extern "C" __global__ void loads_in_pure_assembly(float *out, float t) {
  float y[2] = {t, t};
  unsigned at = (unsigned long)(__attribute__((address_space(3))) void *)&tile[TID ^ 1];
  add_shared(y, t, at);
  SYNC();
  tile[TID] = y[0];
  SYNC();
  add_shared(y, t + 1, at);
  out[TID] = y[1];
}

static __device__ void add_wide(float *y, unsigned *sum, float t) {
  LONG(y[0])
  asm("add.cc.u32 %0, %0, %1;" : "+r"(sum[0]) : "r"((unsigned)y[0]));
  asm("addc.u32 %0, %0, 0;" : "+r"(sum[1]));
}

// CHECK-LABEL: .entry carries_in_pure_assembly(
// CHECK-NOT:   addc
// CHECK:       ret;
extern "C" __global__ void carries_in_pure_assembly(unsigned *out, float t) {
  float y[1] = {t};
  unsigned sum[2] = {out[0], out[1]};
  add_wide(y, sum, t), add_wide(y, sum, t + 1);
  out[TID] = sum[1];
}
