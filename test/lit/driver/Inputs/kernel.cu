// CUDA or HIP, with no toolkit. On AMDGPU its volatile stores move only under the `volatile` option.
#define DEVICE __attribute__((device, noinline))

__attribute__((shared)) int tile[64];

extern "C" DEVICE void plain(int i) { ((volatile int *)tile)[i] = 1; }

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
