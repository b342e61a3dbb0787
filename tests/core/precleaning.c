// Large weak tables whose old entries are tested in slices, or by several workers.
#include "support/support.h"

enum { ENTRY_COUNT = 20000, KEPT_INTERVAL = 3 };

static tine_handle *keys, *weak_keys, *strings, *map, *weak_values;
static void **links, **pinned;
static bool is_finalized[ENTRY_COUNT];

static void record_finalized(void *object, void *data) {
  long index = ((struct node *)object)->value;
  assert_int_equal(((struct node *)data)->value, -index);
  assert_false(is_finalized[index]);
  is_finalized[index] = true;
}

// Only the tables keep the finalizers' data, the maps' values and the pinned nodes alive.
OWN_FRAME static void fill_tables(void) {
  keys = create_batch(ENTRY_COUNT);
  weak_keys = create_weak_batch(keys, ENTRY_COUNT);
  tine_handle *values = create_batch(ENTRY_COUNT);
  weak_values = create_weak_batch(values, ENTRY_COUNT);
  strings = tine_new_handle(new_array(ENTRY_COUNT));
  map = tine_new_handle(tine_new_weak_map());
  links = allocate_unscanned_words(ENTRY_COUNT);
  pinned = allocate_unscanned_words(ENTRY_COUNT);
  for (long i = 0; i < ENTRY_COUNT; i++) {
    struct node *key = links[i] = get_member(keys, i);
    assert_true(tine_add_weak_link(&links[i], key));
    assert_true(tine_set_finalizer(key, record_finalized, new_node(-i)));
    assert_true(tine_weak_map_set(tine_handle_get(map), key, get_member(values, i)));
    assert_true(tine_pin(pinned[i] = new_node(i)));
    const tine_string *string = tine_intern(&i, sizeof i);
    TINE_WRITE(((const tine_string **)tine_handle_get(strings))[i], string);
  }
  tine_free_handle(values);
}

OWN_FRAME static void drop_most_keys(void) {
  for (long i = 0; i < ENTRY_COUNT; i++) {
    if (i % KEPT_INTERVAL == 0) continue;
    TINE_WRITE(((void **)tine_handle_get(keys))[i], nullptr);
    TINE_WRITE(((void **)tine_handle_get(strings))[i], nullptr);
  }
}

static void check_tables(void) {
  size_t retained_count = 0;
  for (long i = 0; i < ENTRY_COUNT; i++) {
    struct node *key = get_member(keys, i);
    const void *found[] = {links[i], tine_weak_get((tine_weak *)get_member(weak_keys, i)),
                           tine_weak_get((tine_weak *)get_member(weak_values, i)),
                           tine_find_interned(&i, sizeof i)};
    assert_ptr_equal(tine_object_start(pinned[i]), pinned[i]);
    assert_int_equal(((struct node *)pinned[i])->value, i);
    if (!key) {
      retained_count += found[0] || found[1] || found[2] || found[3] || !is_finalized[i];
      continue;
    }
    const void *expected[] = {key, key, tine_weak_map_get(tine_handle_get(map), key),
                              get_member(strings, i)};
    assert_memory_equal(found, expected, sizeof found);
    assert_int_equal(((const struct node *)found[2])->value, i);
    assert_false(is_finalized[i]);
  }
  assert_in_range(retained_count, 0, MAX_FALSE_RETENTIONS);
}

static void run_with_major_collections(void (*run_major_collection)(void)) {
  fill_tables();
  collect();
  drop_most_keys();
  // A cycle may be under way, and a finalized key holds its map entry for one collection more.
  for (int round = 0; round < 4; round++) run_major_collection();
  tine_run_finalizers();
  check_tables();
}

static void wait_for_cycle(void) {
  scrub_stack();
  for (uint64_t count = get_stats().concurrent_collections;
       get_stats().concurrent_collections == count;)
    churn_bytes(64 * KIB);
}

#define CONCURRENT "TINE_MODE=concurrent TINE_PAUSE_GOAL=1ms TINE_STRESS=10000 TINE_VERIFY=1"

CASE(cycles_remove_only_dead_entries, .environment = CONCURRENT) {
  run_with_major_collections(wait_for_cycle);
}

static void *attach_and_wait(void *semaphore) {
  tine_attach_thread();
  wait_on_semaphore(semaphore);
  return nullptr;
}

CASE(cycles_with_several_background_markers_remove_only_dead_entries,
     .environment = CONCURRENT " TINE_THREADS=12") {
  sem_t *done = create_semaphore();
  pthread_t thread = start_thread(attach_and_wait, done);
  run_with_major_collections(wait_for_cycle);
  sem_post(done);
  join_thread(thread);
}

// The batch makes the heap large enough for the workers to share its sweep too.
CASE(parallel_collections_remove_only_dead_entries,
     .environment = "TINE_MODE=parallel TINE_THREADS=3 TINE_VERIFY=1 TINE_YOUNG_SIZE=24m") {
  size_t node_count = 24 * MIB / sizeof(struct node);
  tine_handle *batch = create_batch(node_count);
  run_with_major_collections(collect);
  for (size_t i = 0; i < node_count; i++) assert_int_equal(get_member(batch, i)->value, i);
}
