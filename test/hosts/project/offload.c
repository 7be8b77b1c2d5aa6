// The pointers reach the loop through the runtime, which only the device link sees.
struct Views {
  float *in, *out;
};

void twice(struct Views *views, int count) {
#pragma omp target teams distribute parallel for is_device_ptr(views)
  for (int at = 0; at < count; at++)
    views->out[at] = views->in[at] * 2;
}
