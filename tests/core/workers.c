// Forked workers stay shared and cheap by the write barrier alone.
#include "support/support.h"

enum { PRELOADED = 2000000, PRELOADED_BYTES = PRELOADED * 24, TOUCHED = 100 };

static tine_handle *preloaded;

static void serve_requests(void) {
  size_t before_bytes = read_private_dirty_bytes();
  tine_weak_map *sessions = tine_new_weak_map();
  for (long request = 0; request < TOUCHED; request++) {
    struct node *inherited = get_member(preloaded, request * (PRELOADED / TOUCHED));
    TINE_WRITE(inherited->next, new_node(request));
    assert_true(tine_weak_map_set(sessions, inherited, new_node(request)));
    churn_bytes(MIB / 2);
  }
  assert_true(get_stats().young_collections > 0);
  compact();
  for (long request = 0; request < TOUCHED; request++) {
    const struct node *inherited = get_member(preloaded, request * (PRELOADED / TOUCHED));
    assert_int_equal(inherited->next->value, request);
    assert_int_equal(((struct node *)tine_weak_map_get(sessions, inherited))->value, request);
  }
  assert_int_equal(get_stats().kernel_tracking, 0);
  assert_in_range(read_private_dirty_bytes(), 0, before_bytes + PRELOADED_BYTES / 10);
}

CASE(a_worker_keeps_sharing_without_the_kernel, .environment = "TINE_KERNEL_TRACKING=off") {
  preloaded = create_batch(PRELOADED);
  tine_prefork();
  run_in_child(serve_requests);
}

CASE(prefork_compacts_and_returns_memory) {
  preloaded = create_batch(PRELOADED / 4);
  void **array = tine_handle_get(preloaded);
  for (size_t i = 0; i < PRELOADED / 4; i++)
    if (i % 10) array[i] = nullptr;
  tine_prefork();
  assert_in_range(get_stats().resident_bytes, 0, get_stats().live_bytes + MIB / 2);
  for (size_t i = 0; i < PRELOADED / 4; i += 10)
    assert_int_equal(get_member(preloaded, i)->value, i);
}

static tine_handle *inherited_watch;

// Enough is promoted to call for old collections, which cover only what the worker allocated.
static void clear_own_references_only(void) {
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  tine_handle_set(preloaded, nullptr);
  collect_young();
  tine_free_handle(batch);
  while (count_live_objects(weak_batch, BATCH_SIZE) > MAX_FALSE_RETENTIONS)
    tine_free_handle(create_batch(PRELOADED / 100));
  assert_int_equal(count_live_objects(inherited_watch, BATCH_SIZE), BATCH_SIZE);
  collect();
  assert_in_range(count_live_objects(inherited_watch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
}

CASE(inherited_objects_die_only_in_a_full_collection,
     .environment = "TINE_TENURING_THRESHOLD=1 TINE_YOUNG_SIZE=128k TINE_MODE=serial") {
  create_batch(PRELOADED / 4);
  inherited_watch = create_weak_batch(preloaded = create_batch(BATCH_SIZE), BATCH_SIZE);
  tine_prefork();
  run_in_child(clear_own_references_only);
}

static void promote_through_cycles(void) {
  tine_handle *batch = create_batch(1);
  for (uint64_t end = get_stats().concurrent_collections + 1;
       get_stats().concurrent_collections < end;)
    tine_handle_set(batch, tine_handle_get(create_batch(10000)));
}

static void exit_at_once(void) {}

// A handler that was registered first runs while the collector's own holds the weak maps' locks.
CASE(a_fork_handler_may_allocate_through_a_cycle, .environment = "TINE_MODE=concurrent") {
  assert_int_equal(pthread_atfork(promote_through_cycles, nullptr, nullptr), 0);
  tine_handle *map = tine_new_handle(tine_new_weak_map()), *keys = create_batch(1);
  assert_true(tine_weak_map_set(tine_handle_get(map), get_member(keys, 0), new_node(7)));
  run_in_child(exit_at_once);
  assert_int_equal(
      ((struct node *)tine_weak_map_get(tine_handle_get(map), get_member(keys, 0)))->value, 7);
}
