// A function whose address goes through a sealed call still has its address taken, whenever LLVM finds that it does.
// RUN: %hip -I%S/../../cases --cuda-device-only -O3 -S %s -o - | FileCheck %s --check-prefix=AMD
// RUN: %cuda -I%S/../../cases --cuda-device-only -O3 -S %s -o - | FileCheck %s --check-prefix=ABI
// RUN: %cuda -I%S/../../cases --cuda-device-only -O3 -S -emit-llvm %s -o - | opt -O3 -S | FileCheck %s --implicit-check-not=unreachable
// RUN: %cuda -I%S/../../cases --cuda-device-only -O3 -S -emit-llvm %s -o - | opt -passes='internalize,lto<O3>' -internalize-public-api-list=setup,run -S \
// RUN:   | FileCheck %s --implicit-check-not=unreachable

// AMD-DAG: {{^}}dot:
// AMD-DAG: {{^}}cross:
// An indirect call passes the struct with its own alignment.
// ABI-NOT: .param .align 16
// CHECK-DAG: define {{.*}} @dot(
// CHECK-DAG: define {{.*}} @cross(

#include "gpu.h"
struct V { float x, y, z; };
typedef float (*Op)(float, V);
struct Job { Op op; float x; };

static __device__ float dot(float s, V v) asm("dot");
static __device__ float dot(float s, V v) { return s * v.x + v.y * v.z; }
static __device__ float cross(float s, V v) asm("cross");
static __device__ float cross(float s, V v) { return s * v.y - v.x * v.z; }

__device__ NOINLINE void init(Job *job, Op op, const float *x) { job->op = op, job->x = *x; }
__shared__ float seed;
// Only a link finds which function this is given.
__device__ NOINLINE void init_from_seed(Job *job, Op op) { init(job, op, &seed); }

extern "C" __global__ void setup(Job *jobs, const float *x) {
  seed = *x;
  init(jobs + TID, dot, x);
  init_from_seed(jobs + 64, cross);
}
extern "C" __global__ void run(Job *jobs, V *v, float *out) { out[TID] = jobs[TID].op(jobs[TID].x, v[TID]); }
