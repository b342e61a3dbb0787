// Binary trees of many sizes, built, walked and dropped beside one that stays.
#include "workload.h"

enum { MIN_DEPTH = 4, MAX_DEPTH = 20, DEPTH_STEP = 4 };

struct node {
  struct node *left, *right;
};

DECLARE_TYPE(node_type);
static struct node *long_lived;
static struct node *volatile latest; // Or the compiler would drop it, and the last tree with it.

static struct node *build(int depth) {
  struct node *left = depth ? build(depth - 1) : nullptr;
  struct node *right = depth ? build(depth - 1) : nullptr;
  struct node *node = NEW(node_type, sizeof *node);
  INIT(node->left, left);
  INIT(node->right, right);
  return node;
}

static int count(const struct node *node) {
  return node->left ? 1 + count(node->left) + count(node->right) : 1;
}

static void free_tree(struct node *node) {
  if (node->left) free_tree(node->left), free_tree(node->right);
  free(node);
}

static void set_up(void) {
  DEFINE_TYPE(node_type, struct node, left, right);
  long_lived = build(MAX_DEPTH);
}

static uint64_t run_round(void) {
  uint64_t sum = 0;
  for (int depth = MIN_DEPTH; depth <= MAX_DEPTH; depth += DEPTH_STEP) {
    for (int trees = 1 << (MAX_DEPTH - depth); trees > 0; trees--) {
      if (FREES_BY_HAND && latest) free_tree(latest);
      latest = nullptr;
      latest = build(depth);
      sum += count(latest);
    }
  }
  return sum + count(long_lived);
}
