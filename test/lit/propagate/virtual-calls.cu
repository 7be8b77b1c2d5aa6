// A call on an object from another kernel tests for the module's methods. Only a closed world can have no others.
// DEFINE: %{build} = --cuda-device-only -O3 -S %s -o -
// RUN: %cuda %{build} | FileCheck %s --check-prefixes=CHECK,OPEN
// RUN: env SPACEFOLD_OPTIONS=closed-world %cuda %{build} | FileCheck %s --check-prefixes=CHECK,CLOSED
// RUN: env SPACEFOLD_OPTIONS=closed-world %cuda %{build} -fgpu-rdc -DELSEWHERE | FileCheck %s --check-prefix=OPEN

// CHECK-LABEL: .entry use(
// CHECK-DAG:   _ZN6Square4areaEv
// CHECK-DAG:   _ZN6Circle4areaEv
// OPEN-DAG:    callprototype
// CLOSED-DAG:  trap;
// CLOSED-NOT:  callprototype

#define DEVICE __attribute__((device))
DEVICE inline void *operator new(__SIZE_TYPE__, void *place) { return place; }

struct Shape {
  float size;
  DEVICE virtual float area() { return 0; }
};
struct Square : Shape {
  DEVICE float area() override { return size * size; }
};
struct Circle : Shape {
  DEVICE float area() override { return 3 * size * size; }
};
struct Small { float v[3]; };
struct Large { float v[8]; };
struct Light {
  float colour;
  DEVICE virtual void set(Small to) { colour = to.v[2]; }
};
struct Ray {
  float length;
  DEVICE virtual void aim(Large at) { length = at.v[7]; }
};
struct Foreign : Shape {
  DEVICE float area() override;
};

extern "C" __attribute__((global)) void make(Shape **shapes) {
  new (shapes[0]) Square;
  new (shapes[1]) Circle;
  new (shapes[3]) Light;
  new (shapes[4]) Ray;
#ifdef ELSEWHERE
  new (shapes[2]) Foreign;
#endif
}

extern "C" __attribute__((global)) void use(Shape **shapes, float *out, int i) { *out = shapes[i]->area(); }

// A method of the same IR type takes a struct of another size, with which `ptxas` would refuse the call.
// CHECK-LABEL: .entry by_value(
// CHECK-NOT:   _ZN3Ray3aim
extern "C" __attribute__((global)) void by_value(Light *light, Small *to) { light->set(*to); }

// This is no virtual call, so even a closed world may have other targets.
// CHECK-LABEL: .entry callback(
// CHECK:       callprototype
struct Job { float (**table)(void *); void *data; };
extern "C" __attribute__((global)) void callback(Job *job, float *out) { *out = job->table[0](job->data); }
