// A filter over several signals, described by one large parameter that the kernel copies, indexes
// and hands to a helper.
#include "device.h"

constexpr unsigned Channels = 8;
constexpr unsigned Taps = 16;

struct Channel {
  const int *input;
  int *output;
  int taps[Taps];
};

struct Filter {
  Channel channels[Channels];
  unsigned length;
};

HELPER void convolve(const Channel *channel, unsigned position) {
  int sum = 0;
  for (unsigned tap = 0; tap < Taps && tap <= position; ++tap)
    sum += channel->taps[tap] * channel->input[position - tap];
  channel->output[position] = sum;
}

extern "C" __global__ void parameter_struct(Filter parameters) {
  const Filter filter = parameters;
  for (unsigned i = threadInGrid(); i < filter.length * Channels; i += threadsInGrid())
    convolve(&filter.channels[i / filter.length], i % filter.length);
}
