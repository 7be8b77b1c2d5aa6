// CUDA or HIP, with no toolkit. On AMDGPU `plain`'s store to the tile moves only under the `volatile` option, as a
// volatile store to global memory follows it.
#define DEVICE __attribute__((device, noinline))

__attribute__((shared)) int tile[64];
__attribute__((device)) volatile int done;

extern "C" DEVICE void plain(int i) { ((volatile int *)tile)[i] = 1, done = 1; }

extern "C" DEVICE __attribute__((annotate("spacefold-off"))) void annotated(int i) {
  ((volatile int *)tile)[i] = 2;
}

extern "C" DEVICE __attribute__((optnone)) void unoptimised(int i) {
  ((volatile int *)tile)[i] = 3;
}

extern "C" __attribute__((global)) void kernel(int i) {
  plain(i);
  annotated(i);
  unoptimised(i);
}
