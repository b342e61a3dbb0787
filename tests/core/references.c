// Weak and soft references, their queues, finalizers and weak links.
#include "support/support.h"

CASE(weak_references_last_as_long_as_their_targets, .environment = "TINE_VERIFY=1") {
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  collect_young();
  collect();
  assert_int_equal(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE);
  tine_free_handle(batch);
  collect_young();
  assert_int_equal(count_live_objects(weak_batch, BATCH_SIZE), BATCH_SIZE);
  collect();
  assert_in_range(count_live_objects(weak_batch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
}

CASE(a_young_collection_clears_weak_references) {
  tine_handle *batch = create_batch(BATCH_SIZE), *weak_batch = create_weak_batch(batch, BATCH_SIZE);
  tine_free_handle(batch);
  collect_young();
  assert_in_range(count_live_objects(weak_batch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
}

static void *track_first_object(void *) {
  return tine_new_handle(tine_new_weak(new_node(0), nullptr, nullptr));
}

CASE(the_first_object_of_the_heap_can_die) {
  tine_handle *reference = join_thread(start_thread(track_first_object, nullptr));
  collect();
  assert_null(tine_weak_get(tine_handle_get(reference)));
}

CASE(words_outside_the_heap_are_never_cleared) {
  tine_weak *reference = tine_new_weak((void *)43, nullptr, nullptr);
  tine_weak *empty = tine_new_soft(nullptr, nullptr, nullptr);
  collect();
  assert_ptr_equal(tine_weak_get(reference), 43);
  assert_null(tine_weak_get(empty));
}

static OWN_FRAME tine_handle *new_queued_references(tine_queue *queue) {
  void **references = new_array(BATCH_SIZE);
  for (long i = 0; i < BATCH_SIZE; i++)
    TINE_WRITE(references[i], tine_new_weak(new_node(i), queue, new_node(i)));
  return tine_new_handle(references);
}

static size_t drain(tine_queue *queue) {
  size_t count = 0;
  bool seen[BATCH_SIZE] = {0};
  for (tine_weak *reference; (reference = tine_queue_poll(queue)); count++) {
    long index = ((struct node *)tine_weak_data(reference))->value;
    assert_null(tine_weak_get(reference));
    assert_false(seen[index]);
    seen[index] = true;
  }
  return count;
}

CASE(a_queue_gets_each_cleared_reference_once_and_keeps_it, .environment = "TINE_VERIFY=1") {
  tine_queue *queue = tine_new_queue();
  collect();
  tine_handle *references = new_queued_references(queue);
  collect_young();
  tine_free_handle(references);
  collect_young();
  churn_bytes(MIB);
  collect();
  assert_in_range(drain(queue), BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

CASE(unreachable_references_are_not_queued) {
  tine_queue *queue = tine_new_queue();
  tine_free_handle(new_queued_references(queue));
  collect();
  assert_in_range(drain(queue), 0, MAX_FALSE_RETENTIONS);
}

enum { CACHED_BYTES = 64 << 10, CACHE_COUNT = 1000 };

static tine_weak **fill_cache(size_t count, size_t hot_count) {
  tine_weak **cache = (tine_weak **)new_array(count);
  for (size_t i = 0; i < count; i++) {
    void *data = tine_malloc_data(CACHED_BYTES);
    assert_non_null(data);
    TINE_WRITE(cache[i], tine_new_soft(data, nullptr, nullptr));
    for (size_t hot = 0; hot < hot_count && hot < i; hot++) tine_weak_get(cache[hot]);
  }
  return cache;
}

static size_t count_cached(tine_weak **cache, size_t first, size_t end) {
  size_t count = 0;
  for (size_t i = first; i < end; i++) count += tine_weak_get(cache[i]) != nullptr;
  return count;
}

CASE(soft_references_stay_while_memory_is_plentiful) {
  tine_weak **cache = fill_cache(BATCH_SIZE, 0);
  collect();
  collect();
  assert_int_equal(count_cached(cache, 0, BATCH_SIZE), BATCH_SIZE);
}

CASE(soft_references_go_least_recently_read_first, .environment = "TINE_MAX_HEAP=16m") {
  tine_weak **cache = fill_cache(CACHE_COUNT, 10);
  assert_int_equal(count_cached(cache, 0, 10), 10);
  assert_in_range(count_cached(cache, 10, CACHE_COUNT - 256), 0, MAX_FALSE_RETENTIONS);
  assert_int_equal(count_cached(cache, CACHE_COUNT - 50, CACHE_COUNT), 50);
}

CASE(soft_references_go_before_memory_runs_out, .environment = "TINE_MAX_HEAP=16m") {
  tine_weak **cache = fill_cache(128, 0);
  collect();
  assert_int_equal(count_cached(cache, 0, 128), 128);
  assert_non_null(tine_malloc_data(15 * MIB));
  assert_in_range(count_cached(cache, 0, 128), 0, MAX_FALSE_RETENTIONS);
}

static tine_handle *finalized_watch;
static size_t finalized_count;

static void finalize_member(void *object, void *data) {
  const struct node *node = object;
  assert_int_equal(node->value, ((struct node *)data)->value);
  assert_null(tine_weak_get(((tine_weak **)tine_handle_get(finalized_watch))[node->value]));
  finalized_count++;
}

static OWN_FRAME tine_handle *create_finalized_batch(void) {
  tine_handle *batch = create_batch(BATCH_SIZE);
  finalized_watch = create_weak_batch(batch, BATCH_SIZE);
  for (long i = 0; i < BATCH_SIZE; i++)
    assert_true(tine_set_finalizer(get_member(batch, i), finalize_member, new_node(i)));
  return batch;
}

CASE(finalizers_follow_moves_and_run_after_weak_references_are_cleared,
     .environment = "TINE_STRESS=1000000 TINE_VERIFY=1") {
  tine_handle *batch = create_finalized_batch();
  tine_set_manual_finalizers(true);
  collect();
  tine_free_handle(batch);
  collect();
  collect();
  assert_int_equal(finalized_count, 0);
  assert_in_range(tine_run_finalizers(), BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_false(tine_set_finalizer(&finalized_count, finalize_member, nullptr));
}

CASE(freeing_cancels_a_finalizer_and_never_redirects_a_weak_reference) {
  tine_handle *batch = create_finalized_batch();
  collect();
  for (size_t i = 0; i < BATCH_SIZE; i++) tine_free(get_member(batch, i));
  tine_free_handle(batch);
  churn_bytes(MIB);
  count_live_objects(finalized_watch, BATCH_SIZE);
  collect();
  assert_in_range(count_live_objects(finalized_watch, BATCH_SIZE), 0, MAX_FALSE_RETENTIONS);
  assert_int_equal(finalized_count, 0);
}

CASE(weak_links_hold_targets_in_place_until_they_die, .environment = "TINE_STRESS=1000000") {
  tine_handle *batch = create_batch(BATCH_SIZE);
  void **links = copy_addresses(batch, BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_true(tine_add_weak_link(&links[i], links[i]));
  collect();
  assert_int_equal(count_moved(batch, links, BATCH_SIZE), 0);
  tine_remove_weak_link(&links[BATCH_SIZE / 2]);
  tine_free_handle(batch);
  collect();
  size_t left = 0;
  for (size_t i = 0; i < BATCH_SIZE; i++) left += links[i] != nullptr;
  assert_non_null(links[BATCH_SIZE / 2]);
  assert_in_range(left, 1, MAX_FALSE_RETENTIONS);
}
