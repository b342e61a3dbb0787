// TINE_INIT: objects that collections meet while they are unfinished.
#include "support/support.h"

enum { DEPTH = 11, ROUNDS = 6 };

struct branch {
  struct branch *left, *right;
  long depth;
};

static const tine_type *branch_type;

// The parent comes first, so it is often old by the time that its children are stored in it.
static struct branch *grow(long depth) {
  struct branch *branch = tine_new(branch_type);
  branch->depth = depth;
  if (depth == 0) return branch;
  TINE_INIT(branch->left, grow(depth - 1));
  TINE_INIT(branch->right, grow(depth - 1));
  return branch;
}

static void check(const struct branch *branch, long depth) {
  assert_ptr_equal(tine_type_of(branch), branch_type);
  assert_int_equal(branch->depth, depth);
  if (depth == 0) return;
  check(branch->left, depth - 1);
  check(branch->right, depth - 1);
}

static void grow_trees(void) {
  branch_type = TINE_MOVABLE_STRUCT(struct branch, left, right);
  struct branch *trees[ROUNDS];
  for (int i = 0; i < ROUNDS; i++) trees[i] = grow(DEPTH);
  collect();
  for (int i = 0; i < ROUNDS; i++) check(trees[i], DEPTH);
}

CASE(parents_are_promoted_before_their_children,
     .environment = "TINE_VERIFY=1 TINE_STRESS=97 TINE_TENURING_THRESHOLD=1") {
  grow_trees();
}

CASE(parents_age_before_their_children,
     .environment = "TINE_VERIFY=1 TINE_STRESS=97 TINE_TENURING_THRESHOLD=3") {
  grow_trees();
}

CASE(a_concurrent_cycle_sees_what_constructors_stored,
     .environment = "TINE_VERIFY=1 TINE_STRESS=97 TINE_MODE=concurrent") {
  grow_trees();
}

static OWN_FRAME void finish(struct branch *branch) {
  branch->depth = 3;
  TINE_INIT(branch->left, grow(2));
  TINE_INIT(branch->right, grow(2));
}

static void expect_children_to_live(const struct branch *branch) {
  collect_young();
  churn_bytes(MIB);
  check(branch, 3);
}

CASE(a_child_finishes_what_its_parent_allocated, .environment = "TINE_VERIFY=1") {
  branch_type = TINE_MOVABLE_STRUCT(struct branch, left, right);
  struct branch *branch = tine_new(branch_type);
  pid_t child = fork();
  finish(branch);
  expect_children_to_live(branch);
  if (child == 0) _exit(EXIT_SUCCESS);
  expect_success(child);
}

static OWN_FRAME void free_an_old_branch(void) {
  tine_handle *handle = tine_new_handle(tine_new(branch_type));
  tine_collect();
  collect_young();
  tine_free(tine_handle_get(handle));
  tine_free_handle(handle);
}

CASE(a_freed_old_slot_is_reused, .environment = "TINE_VERIFY=1 TINE_COMPACTION=off") {
  branch_type = TINE_MOVABLE_STRUCT(struct branch, left, right);
  grow(8);
  free_an_old_branch();
  struct branch *branch = tine_new(branch_type);
  finish(branch);
  expect_children_to_live(branch);
}
