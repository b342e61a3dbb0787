// What the collector does by itself about heaps that its usual way does not suit.
#include "support/support.h"

static atomic_size_t traced_count;

static void trace_next(void *object, tine_visitor *visitor, void *) {
  traced_count++;
  tine_visit(visitor, &((struct node *)object)->next);
}

static const tine_type *get_counted_node_type(void) {
  return tine_define_type(
      &(tine_layout){.name = "counted", .size_bytes = sizeof(struct node), .trace = trace_next});
}

// Short lists, so that a stale word keeps little of them.
static void fill_with_lists(const tine_handle *lists, size_t list_count, const tine_type *type,
                            size_t node_count) {
  for (size_t i = 0; i < node_count; i++) {
    struct node *node = tine_new(type), **heads = tine_handle_get(lists);
    size_t list = i * list_count / node_count;
    node->value = (long)i;
    TINE_INIT(node->next, heads[list]);
    TINE_WRITE(heads[list], node);
  }
}

static void expect_whole_lists(const tine_handle *lists, size_t list_count, size_t node_count) {
  for (size_t list = list_count; list--;)
    for (const struct node *node = get_member(lists, list); node; node = node->next)
      assert_int_equal(node->value, --node_count);
  assert_int_equal(node_count, 0);
}

// The initial heap and the long goal leave only young collections.
#define ONLY_YOUNG "TINE_INITIAL_HEAP=1g TINE_PAUSE_GOAL=100s"

CASE(data_that_all_lives_is_mostly_promoted_untraced, .environment = ONLY_YOUNG) {
  const size_t list_count = 1024, node_count = 128 * MIB / sizeof(struct node);
  tine_handle *lists = tine_new_handle(new_array(list_count));
  fill_with_lists(lists, list_count, get_counted_node_type(), node_count);
  size_t promoted_count = get_stats().promoted_bytes / sizeof(struct node);
  assert_true(promoted_count > node_count / 2);
  assert_true(traced_count < promoted_count * 3 / 4);

  churn_bytes(256 * MIB);
  uint64_t promoted_bytes = get_stats().promoted_bytes;
  churn_bytes(256 * MIB);
  assert_in_range(get_stats().promoted_bytes - promoted_bytes, 0, MIB);
  expect_whole_lists(lists, list_count, node_count);
}

static void count_finalization(void *, void *count) {
  ++*(size_t *)count;
}

CASE(objects_kept_for_their_finalizers_do_not_count_as_living, .environment = ONLY_YOUNG) {
  const size_t count = 256 * MIB / KIB;
  static size_t finalized_count;
  get_counted_node_type(); // Young collections begin at once only in a program with types.
  for (size_t i = 0; i < count; i++)
    assert_true(tine_set_finalizer(tine_malloc_data(KIB), count_finalization, &finalized_count));
  collect_young();
  tine_run_finalizers();
  assert_int_equal(get_stats().full_collections, 0);
  assert_in_range(finalized_count, count - count / 100, count);
}

// Old nodes keep getting new ones, and a few are dropped, while nearly all that is new lives on.
static void grow_against_a_model(void) {
  const size_t list_count = 4096, node_count = 48 * MIB / sizeof(struct node);
  long *sums = (long *)allocate_unscanned_words(list_count);
  tine_handle *lists = create_batch(list_count);
  uint64_t seed = 1;
  for (size_t i = 0; i < node_count; i++) {
    size_t list = random_below(&seed, 64) + i * (list_count - 64) / node_count;
    struct node *node = new_node((long)i), *head = get_member(lists, list), *next = head->next;
    if (next && random_below(&seed, 50) == 0) sums[list] -= next->value, next = next->next;
    TINE_INIT(node->next, next);
    TINE_WRITE(head->next, node);
    sums[list] += node->value;
  }
  churn_bytes(16 * MIB);
  for (size_t list = 0; list < list_count; list++) {
    for (const struct node *node = get_member(lists, list); (node = node->next);)
      sums[list] -= node->value;
    assert_int_equal(sums[list], 0);
  }
}

CASE(a_growing_heap_matches_its_model, .environment = "TINE_VERIFY=1") {
  grow_against_a_model();
}

CASE(a_growing_heap_matches_its_model_during_cycles,
     .environment = "TINE_VERIFY=1 TINE_MODE=concurrent") {
  grow_against_a_model();
}

// More cards are dirty than the default pause goal can rescan.
CASE(heavy_writes_promote_the_nursery_untraced,
     .environment = "TINE_MODE=concurrent TINE_INITIAL_HEAP=256m") {
  const size_t stride = 512 / sizeof(void *), node_count = 48 * MIB / 512;
  tine_handle *array = tine_new_handle(new_array(node_count * stride));
  const tine_type *type = get_counted_node_type();
  collect();
  for (size_t i = 0; i < node_count; i++) {
    struct node *node = tine_new(type);
    node->value = (long)i;
    TINE_WRITE(((void **)tine_handle_get(array))[i * stride], node);
  }
  uint64_t young_count = get_stats().young_collections;
  while (get_stats().young_collections == young_count) churn_bytes(64 * KIB);
  assert_int_equal(traced_count, 0);
  churn_bytes(32 * MIB);
  for (size_t i = 0; i < node_count; i++) assert_int_equal(get_member(array, i * stride)->value, i);
}

// Each value is reachable only through the map, and is the key of the entry that was added before.
static OWN_FRAME void chain_entries(tine_weak_map *map, const tine_handle *keys, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct node *middle = new_node(-1);
    assert_true(tine_weak_map_set(map, middle, new_node((long)i)));
    assert_true(tine_weak_map_set(map, get_member(keys, i), middle));
  }
}

CASE(cycles_keep_the_weak_map_values_of_live_keys_only,
     .environment = "TINE_VERIFY=1 TINE_MODE=concurrent") {
  const size_t count = 20000;
  tine_handle *map = tine_new_handle(tine_new_weak_map()), *keys = create_batch(count);
  chain_entries(tine_handle_get(map), keys, count);
  collect();
  for (size_t i = 1; i < count; i += 2) TINE_WRITE(((void **)tine_handle_get(keys))[i], nullptr);
  tine_handle *lists = tine_new_handle(new_array(1024));
  for (uint64_t end = get_stats().concurrent_collections + 2;
       get_stats().concurrent_collections < end;)
    fill_with_lists(lists, 1024, get_counted_node_type(), 16384);
  assert_in_range(tine_weak_map_count(tine_handle_get(map)), count,
                  count + 2 * MAX_FALSE_RETENTIONS);
  for (size_t i = 0; i < count; i += 2) {
    void *middle = tine_weak_map_get(tine_handle_get(map), get_member(keys, i));
    assert_int_equal(((struct node *)tine_weak_map_get(tine_handle_get(map), middle))->value, i);
  }
}

// The holes count as free, but the garbage is of a type that cannot use them.
CASE(a_heap_at_its_limit_tries_a_young_collection_first,
     .environment = "TINE_MAX_HEAP=32m TINE_YOUNG_SIZE=16m TINE_PAUSE_GOAL=10us TINE_MODE=serial") {
  const size_t count = 20 * MIB / KIB;
  tine_handle *kept = tine_new_handle(new_array(count));
  tine_disable();
  for (size_t i = 0; i < count; i++) {
    void *data = tine_malloc_data(KIB);
    if (i % 8 == 0) TINE_WRITE(((void **)tine_handle_get(kept))[i], data);
  }
  tine_enable();
  collect();
  tine_stats before = get_stats();
  churn_bytes(64 * MIB);
  assert_true(get_stats().young_collections > before.young_collections + 4);
  assert_in_range(get_stats().full_collections, before.full_collections,
                  before.full_collections + 1);
}

// With the default mode and pause goal, so that only the heap's size can cause the switch.
CASE(large_heap_switches_to_concurrent_marking_under_the_verifier, .environment = "TINE_VERIFY=1") {
  case_skip_if_sanitized("minor collections are so slow that the policy gives up the pause goal");
  enum { LIST_LENGTH = 1000, MAX_LIST_COUNT = 30000 };
  tine_handle *lists = tine_new_handle(new_array(MAX_LIST_COUNT));
  size_t list_count = 0;
  for (; list_count < MAX_LIST_COUNT && !get_stats().concurrent_collections; list_count++) {
    struct node *head = nullptr;
    for (long value = 0; value < LIST_LENGTH; value++) {
      struct node *node = new_node(value);
      TINE_WRITE(node->next, head);
      head = node;
    }
    void **heads = tine_handle_get(lists);
    TINE_WRITE(heads[list_count], head);
  }
  assert_true(get_stats().concurrent_collections > 0);
  for (size_t index = 0; index < list_count; index++) {
    long expected_value = LIST_LENGTH;
    for (const struct node *node = get_member(lists, index); node; node = node->next)
      assert_int_equal(node->value, --expected_value);
    assert_int_equal(expected_value, 0);
  }
}
