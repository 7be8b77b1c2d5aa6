// Must NOT move `kind`: a file that is built with other flags compares the published address with its own.
// GOAL: constant_casts>=1
#include "gpu.h"
struct Kind { int size; };
template <class T> struct Of { static constexpr Kind kind = {sizeof(T)}; };
struct Job { const Kind *kind; };
extern "C" __global__ void publish(Job *j) { j->kind = &Of<int>::kind; }
