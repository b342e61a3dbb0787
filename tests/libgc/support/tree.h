// A live heap that is large enough for helper threads, write tracking and concurrent marking.
#pragma once

#include "support.h"

constexpr int LARGE_TREE_DEPTH = 19; // 32 MiB

static inline void **build_tree(int depth) {
  void **node = GC_MALLOC(3 * sizeof *node);
  for (int i = 0; depth && i < 2; i++) node[i] = build_tree(depth - 1);
  return node;
}

static inline size_t count_nodes(void *const *node) {
  return node ? 1 + count_nodes(node[0]) + count_nodes(node[1]) : 0;
}

// Replaces subtrees, so that old objects are written and die.
static inline void exercise_collector(void **tree) {
  for (int round = 0; round < 64; round++) {
    void **parent = tree;
    for (int level = 0; level < 4; level++) parent = parent[round >> level & 1];
    parent[round & 1] = build_tree(LARGE_TREE_DEPTH - 5);
    for (int i = 0; i < 20000; i++) GC_MALLOC(24);
  }
  GC_gcollect();
  assert_int_equal(count_nodes(tree), (2 << LARGE_TREE_DEPTH) - 1);
}
