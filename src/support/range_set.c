// A treap whose priorities are hashes of the starts. Node 0 stands for "none".
#include "support/range_set.h"

struct node {
  struct range range;
  uint32_t left, right;
};

struct halves {
  uint32_t below, from;
};

static struct node *get_node(const struct range_set *set, uint32_t index) {
  return (struct node *)set->nodes.items + index;
}

static uint64_t get_priority(const struct node *node) {
  uint64_t hash = node->range.start * 0x9e3779b97f4a7c15;
  return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

static struct halves split(struct range_set *set, uint32_t tree, uintptr_t start) {
  if (!tree) return (struct halves){0, 0};
  struct node *node = get_node(set, tree);
  bool is_below = node->range.start < start;
  uint32_t *child = is_below ? &node->right : &node->left;
  struct halves halves = split(set, *child, start);
  uint32_t *side = is_below ? &halves.below : &halves.from;
  *child = *side;
  *side = tree;
  return halves;
}

static uint32_t join(struct range_set *set, uint32_t low, uint32_t high) {
  if (!low || !high) return low ? low : high;
  struct node *low_node = get_node(set, low), *high_node = get_node(set, high);
  if (get_priority(low_node) > get_priority(high_node)) {
    low_node->right = join(set, low_node->right, high);
    return low;
  }
  high_node->left = join(set, low, high_node->left);
  return high;
}

static struct node *find_floor_node(const struct range_set *set, uintptr_t address) {
  struct node *best = nullptr;
  for (uint32_t tree = set->root; tree;) {
    struct node *node = get_node(set, tree);
    if (node->range.start <= address) best = node;
    tree = node->range.start <= address ? node->right : node->left;
  }
  return best;
}

struct range range_set_floor(const struct range_set *set, uintptr_t address) {
  const struct node *node = find_floor_node(set, address);
  return node ? node->range : (struct range){0, 0};
}

bool range_set_add(struct range_set *set, struct range range) {
  struct node *same_start = find_floor_node(set, range.start);
  if (same_start && same_start->range.start == range.start) {
    same_start->range.end = max_size(same_start->range.end, range.end);
    return true;
  }
  uint32_t index = set->unused;
  if (index) {
    set->unused = get_node(set, index)->left;
  } else {
    if (!vector_extend(&set->nodes, sizeof(struct node), set->nodes.count ? 1 : 2)) return false;
    index = (uint32_t)set->nodes.count - 1;
  }
  *get_node(set, index) = (struct node){.range = range};
  struct halves halves = split(set, set->root, range.start);
  set->root = join(set, join(set, halves.below, index), halves.from);
  return true;
}

static uint32_t remove_within(struct range_set *set, uint32_t tree, struct range bounds) {
  if (!tree) return 0;
  struct node *node = get_node(set, tree);
  if (node->range.start > bounds.start) node->left = remove_within(set, node->left, bounds);
  if (node->range.start < bounds.end) node->right = remove_within(set, node->right, bounds);
  if (node->range.start < bounds.start || node->range.end > bounds.end) return tree;
  uint32_t rest = join(set, node->left, node->right);
  node->left = set->unused;
  set->unused = tree;
  return rest;
}

void range_set_remove_within(struct range_set *set, struct range bounds) {
  set->root = remove_within(set, set->root, bounds);
}

static void visit_tree(const struct range_set *set, uint32_t tree,
                       void (*visit)(struct range, void *), void *context) {
  for (; tree; tree = get_node(set, tree)->right) {
    visit_tree(set, get_node(set, tree)->left, visit, context);
    visit(get_node(set, tree)->range, context);
  }
}

void range_set_each(const struct range_set *set, void (*visit)(struct range, void *),
                    void *context) {
  visit_tree(set, set->root, visit, context);
}

void range_set_clear(struct range_set *set) {
  vector_free(&set->nodes);
  set->root = set->unused = 0;
}
