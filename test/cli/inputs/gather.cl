static __attribute__((noinline)) int fetch(const int *from, int at) { return from[at]; }

kernel void gather(global int *out, local int *tile, int at) {
  const int own[2] = {at, out[0]};
  out[at] = fetch(tile, at) + fetch(own, at & 1);
}
