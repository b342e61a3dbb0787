// Interleavings in which a generational or concurrent collector could free a live object.
#include "support/support.h"

static void **holders[BATCH_SIZE];

static void make_old_holders(size_t size_bytes) {
  GC_INIT();
  for (size_t i = 0; i < BATCH_SIZE; i++) holders[i] = GC_malloc(size_bytes);
  collect();
  churn_through_collections(3);
}

static OWN_FRAME struct tracker *store_object_in_each_holder(void) {
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) holders[i][1] = create_tracked_object(tracker);
  return tracker;
}

CASE(pointer_to_a_freed_slot_keeps_nothing) {
  make_old_holders(32);
  struct tracker *tracker = store_object_in_each_holder();
  for (size_t i = 0; i < BATCH_SIZE; i++) GC_free(holders[i]);
  assert_collected(tracker);
}

CASE(pointer_to_a_swept_slot_revives_nothing, .tine_only = true) {
  static void *neighbours[BATCH_SIZE] ROOT;
  GC_INIT();
  void **hidden = allocate_unscanned_words(BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    hidden[i] = holders[i] = GC_malloc(200);
    neighbours[i] = GC_malloc(200);
  }
  struct tracker *tracker = store_object_in_each_holder();
  void *children[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) children[i] = holders[i][1];
  explicit_bzero(holders, sizeof holders);
  assert_kept(tracker);
  explicit_bzero(children, sizeof children);
  memcpy(holders, hidden, sizeof holders);
  assert_collected(tracker);
}

CASE(one_store_into_an_old_object_survives_many_collections) {
  make_old_holders(4 * KIB);
  struct tracker *tracker = store_object_in_each_holder();
  for (int i = 0; i < 8; i++) {
    churn_through_collections(1);
    assert_alive(tracker);
  }
}

CASE(parent_grows_old_before_its_child) {
  GC_INIT();
  for (unsigned head_start = 0; head_start < 4; head_start++) {
    for (size_t i = 0; i < BATCH_SIZE; i++) holders[i] = GC_malloc(32);
    churn_through_collections(head_start);
    struct tracker *tracker = store_object_in_each_holder();
    churn_through_collections(4);
    assert_alive(tracker);
  }
}

CASE(object_in_the_slot_of_a_freed_old_one_is_traced) {
  const size_t sizes[] = {32, 40 * KIB};
  for (size_t size = 0; size < COUNT_OF(sizes); size++) {
    make_old_holders(sizes[size]);
    for (size_t i = 0; i < BATCH_SIZE; i++) GC_free(holders[i]);
    for (size_t i = 0; i < BATCH_SIZE; i++) holders[i] = GC_malloc(sizes[size]);
    assert_kept(store_object_in_each_holder());
  }
}

CASE(store_into_any_page_of_a_large_old_array_is_seen) {
  enum { STRIDE = 5003 };
  GC_INIT();
  void **array = GC_malloc(sizeof *array * BATCH_SIZE * STRIDE);
  collect();
  churn_through_collections(2);
  struct tracker *tracker = create_tracker();
  for (size_t i = 1; i <= BATCH_SIZE; i++) array[i * STRIDE - 1] = create_tracked_object(tracker);
  assert_kept(tracker);
  GC_reachable_here(array);
}

// Keeps a cycle under way for most of the time, where the collector marks concurrently.
static void keep_marking(size_t step) {
  if (step % 4 == 0 && !GC_collect_a_little()) GC_start_incremental_collection();
}

// Each object is in one slot at a time, so a marker that has passed its next slot misses it.
CASE(pointers_move_between_old_objects_during_collections) {
  enum { HOLDER_COUNT = 50000 };
  GC_enable_incremental();
  void ***holders = GC_malloc(HOLDER_COUNT * sizeof *holders);
  for (size_t i = 0; i < HOLDER_COUNT; i++) holders[i] = GC_malloc(sizeof(void *));
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    *holders[i * (HOLDER_COUNT / BATCH_SIZE)] = create_tracked_object(tracker);
  size_t step = 0;
  for (GC_word goal = GC_get_gc_no() + 40; GC_get_gc_no() < goal; step++) {
    for (size_t i = 0; i < BATCH_SIZE; i++) {
      size_t from = (i * (HOLDER_COUNT / BATCH_SIZE) + step * 7919) % HOLDER_COUNT;
      *holders[(from + 7919) % HOLDER_COUNT] = *holders[from];
      *holders[from] = nullptr;
    }
    churn_bytes(16 * KIB);
    keep_marking(step);
  }
  assert_alive(tracker);
  GC_reachable_here(holders);
}

struct cell {
  struct cell *next;
  size_t position;
};

static atomic_bool finished;

static struct cell *take_cell_from_chain(void **chain) {
  if (!*chain) *chain = GC_malloc_many(sizeof(struct cell));
  struct cell *cell = *chain;
  *chain = GC_NEXT(cell);
  return cell;
}

// Spends nearly all its time allocating, so that is where suspension finds it.
static void *build_and_check_lists(void *use_chains) {
  enum { LENGTH = 2000 };
  void *chain = nullptr;
  while (!finished) {
    struct cell *list = nullptr;
    for (size_t i = 1; i <= LENGTH; i++) {
      struct cell *cell = use_chains ? take_cell_from_chain(&chain) : GC_malloc(sizeof *cell);
      assert_true(cell->position == 0);
      *cell = (struct cell){list, i};
      list = cell;
    }
    for (size_t i = LENGTH; i > 0; i--, list = list->next) assert_true(list->position == i);
  }
  return nullptr;
}

CASE(threads_are_stopped_in_the_middle_of_allocating) {
  GC_INIT();
  pthread_t threads[] = {start_thread(build_and_check_lists, nullptr),
                         start_thread(build_and_check_lists, &finished)};
  for (GC_word goal = GC_get_gc_no() + 60; GC_get_gc_no() < goal; usleep(500)) GC_gcollect();
  finished = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++) join_thread(threads[i]);
}

CASE(large_objects_are_freed_while_they_are_traced) {
  GC_enable_incremental();
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    holders[i] = GC_malloc(40 * KIB);
    *holders[i] = create_tracked_object(tracker);
  }
  size_t step = 0;
  for (GC_word goal = GC_get_gc_no() + 40; GC_get_gc_no() < goal; step++) {
    void ***holder = &holders[step % BATCH_SIZE];
    *holder = GC_realloc(*holder, (step % 7 + 1) * 20 * KIB);
    churn_bytes(32 * KIB);
    keep_marking(step);
  }
  assert_alive(tracker);
}
