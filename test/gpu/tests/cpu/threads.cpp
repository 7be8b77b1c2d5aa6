// Runs a kernel on the CPU. Blocks run one at a time, and their threads take turns on one core.
// The functions that IR calls are named by `asm` labels: see `on_cpu.py`.
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ucontext.h>
#include <vector>

namespace {

constexpr unsigned WarpSize = 32;
constexpr std::size_t StackBytes = 1 << 16;

using Extent = std::array<unsigned, 3>;
using Kernel = void (*)(void **);

struct Barrier {
  unsigned Members = 0, Arrived = 0, Generation = 0;
};

struct Thread {
  ucontext_t Context;
  std::unique_ptr<char[]> Stack{new char[StackBytes]};
  Extent Index;
  unsigned Rank = 0;
  bool Done = false, Predicate = false;
  float Offered = 0;
};

Extent Grid, Block, BlockIndex;
Kernel Body;
void **Arguments;
ucontext_t Scheduler;
std::vector<Thread> Threads;
Thread *Current;
Barrier BlockBarrier;
std::vector<Barrier> WarpBarriers;

void yield() { swapcontext(&Current->Context, &Scheduler); }

void wait(Barrier &B) {
  const unsigned Generation = B.Generation;
  ++B.Arrived;
  while (B.Generation == Generation) {
    if (B.Arrived < B.Members) {
      yield();
    } else {
      B.Arrived = 0;
      ++B.Generation;
    }
  }
}

Barrier &warp() { return WarpBarriers[Current->Rank / WarpSize]; }

void runThread() {
  Body(Arguments);
  --BlockBarrier.Members;
  --warp().Members;
  Current->Done = true;
}

Extent position(unsigned Rank, const Extent &In) {
  return {Rank % In[0], Rank / In[0] % In[1], Rank / In[0] / In[1]};
}

void runBlock() {
  BlockBarrier = {};
  WarpBarriers.assign((Threads.size() / WarpSize) + 1, {});
  for (Thread &T : Threads) {
    Current = &T;
    T.Rank = BlockBarrier.Members++;
    T.Index = position(T.Rank, Block);
    T.Done = false;
    ++warp().Members;
    getcontext(&T.Context);
    T.Context.uc_stack = {T.Stack.get(), 0, StackBytes};
    T.Context.uc_link = &Scheduler;
    makecontext(&T.Context, runThread, 0);
  }
  while (BlockBarrier.Members > 0) {
    for (Thread &T : Threads) {
      Current = &T;
      if (!T.Done)
        swapcontext(&Scheduler, &T.Context);
    }
  }
}

template <typename T> T add(T *Address, T Value) {
  const T Old = *Address;
  *Address += Value;
  return Old;
}

} // namespace

extern "C" void runGrid(Kernel K, const unsigned *Shape, void **Values) {
  Body = K;
  Arguments = Values;
  Grid = {Shape[0], Shape[1], Shape[2]};
  Block = {Shape[3], Shape[4], Shape[5]};
  Threads.resize(static_cast<std::size_t>(Block[0]) * Block[1] * Block[2]);
  for (unsigned Rank = 0; Rank < Grid[0] * Grid[1] * Grid[2]; ++Rank) {
    BlockIndex = position(Rank, Grid);
    runBlock();
  }
}

#define PASTE(A, B) A##B
#define UNIQUE(Number) PASTE(builtin, Number)
#define NUMBERED(Number, Type, Label, ...)                                                         \
  Type UNIQUE(Number)(__VA_ARGS__) asm("cpu." Label);                                              \
  Type UNIQUE(Number)(__VA_ARGS__)
#define DEFINE(Type, Label, ...) NUMBERED(__COUNTER__, Type, Label, __VA_ARGS__)
#define REGISTER(Label, Value)                                                                     \
  DEFINE(unsigned, "read.ptx.sreg." Label ".x", ) { return (Value)[0]; }                           \
  DEFINE(unsigned, "read.ptx.sreg." Label ".y", ) { return (Value)[1]; }                           \
  DEFINE(unsigned, "read.ptx.sreg." Label ".z", ) { return (Value)[2]; }

REGISTER("tid", Current->Index)
REGISTER("ntid", Block)
REGISTER("ctaid", BlockIndex)
REGISTER("nctaid", Grid)

DEFINE(void, "barrier.cta.sync.aligned.all", ) { wait(BlockBarrier); }
DEFINE(void, "bar.warp.sync", ) { wait(warp()); }
DEFINE(void, "membar.sys", ) {}
DEFINE(void, "griddepcontrol.wait", ) {}

DEFINE(float, "shfl.sync.bfly.f32", unsigned, float Value, unsigned Mask) {
  Current->Offered = Value;
  wait(warp());
  const float Other = Threads[Current->Rank ^ Mask].Offered;
  wait(warp());
  return Other;
}

DEFINE(unsigned, "atomic.add.gen.i.cta.i32.p0", unsigned *At, unsigned By) { return add(At, By); }
DEFINE(float, "atomic.add.gen.f.cta.f32.p0", float *At, float By) { return add(At, By); }
DEFINE(double, "atomic.add.gen.f.cta.f64.p0", double *At, double By) { return add(At, By); }
DEFINE(double, "atomic.add.gen.f.sys.f64.p0", double *At, double By) { return add(At, By); }
DEFINE(uint64_t, "atomic.add.gen.i.sys.i64.p0", uint64_t *At, uint64_t By) { return add(At, By); }

// Threads spin on this one, so the others get a turn.
DEFINE(unsigned, "atomic.add.gen.i.sys.i32.p0", unsigned *At, unsigned By) {
  yield();
  return add(At, By);
}

// Assembly that keeps a predicate between its statements.
DEFINE(void, ".reg", ) {}
DEFINE(void, "setp.ne.u32", unsigned Value) { Current->Predicate = Value != 0; }
DEFINE(unsigned, "xor.b32", unsigned Key, unsigned X) { return Current->Predicate ? X ^ Key : X; }

// libdevice's names for what the C library lacks.
DEFINE(int, "max", int A, int B) { return A > B ? A : B; }
DEFINE(int, "min", int A, int B) { return A < B ? A : B; }
DEFINE(uint64_t, "ullmin", uint64_t A, uint64_t B) { return A < B ? A : B; }
DEFINE(float, "rsqrtf", float X) { return 1 / std::sqrt(X); }
