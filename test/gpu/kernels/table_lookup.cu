// Decode 4-bit weights and take dot products. One code book is a per-thread copy of constant
// memory; another is staged in shared memory and read by the same helper.
#include "device.h"

constexpr unsigned Codes = 16;
constexpr unsigned WordsInRow = 8;
constexpr unsigned CodesInWord = 8;

struct CodeBook {
  int value[Codes];
};

__constant__ CodeBook weightBook;

HELPER int dotWord(const CodeBook *weights, const CodeBook *inputs, unsigned left, unsigned right) {
  int sum = 0;
  for (unsigned i = 0; i < CodesInWord; ++i, left /= Codes, right /= Codes)
    sum += weights->value[left % Codes] * inputs->value[right % Codes];
  return sum;
}

extern "C" __global__ void table_lookup(const unsigned *weights, const unsigned *inputs,
                                        const CodeBook *inputBook, int *sums, unsigned rows) {
  __shared__ CodeBook staged;
  for (unsigned code = threadIdx.x; code < Codes; code += blockDim.x)
    staged.value[code] = inputBook->value[code];
  __syncthreads();

  const CodeBook book = weightBook;
  for (unsigned row = threadInGrid(); row < rows; row += threadsInGrid()) {
    int sum = 0;
    for (unsigned word = 0; word < WordsInRow; ++word)
      sum += dotWord(&book, &staged, weights[(word * rows) + row], inputs[word]);
    sums[row] = sum;
  }
}
