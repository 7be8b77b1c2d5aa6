// Range sums over a binary search tree of linked nodes, with a stack of pointers in each thread.
#include "device.h"

constexpr unsigned MaxDepth = 32;

struct Node {
  const Node *left;
  const Node *right;
  unsigned key;
  unsigned value;
};

extern "C" __global__ void tree_walk(const Node *root, const unsigned *lows, unsigned width,
                                     unsigned *sums, unsigned count) {
  for (unsigned query = threadInGrid(); query < count; query += threadsInGrid()) {
    const unsigned low = lows[query];
    const unsigned high = low + width;
    const Node *pending[MaxDepth];
    unsigned depth = 0;
    unsigned sum = 0;
    pending[depth++] = root;
    while (depth > 0) {
      const Node *node = pending[--depth];
      if (low <= node->key && node->key < high)
        sum += node->value;
      if (node->left != nullptr && low < node->key)
        pending[depth++] = node->left;
      if (node->right != nullptr && node->key < high)
        pending[depth++] = node->right;
    }
    sums[query] = sum;
  }
}
