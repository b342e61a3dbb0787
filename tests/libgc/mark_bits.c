// What a client sees of marking: in disclaim procedures, in mark procedures and when marking ends.
#include "support/support.h"

#include <gc/gc_disclaim.h>

enum { LIVE_TAG = 1, TAGGED_COUNT = 10 * BATCH_SIZE };

static size_t call_count;
static void *live_object;

static int expect_unmarked(void *object) {
  if (*(GC_word *)object != LIVE_TAG) return false;
  assert_false(GC_is_marked(object));
  assert_true(GC_is_marked(live_object));
  *(GC_word *)object = 0;
  call_count++;
  return false;
}

static OWN_FRAME void allocate_tagged_batch(int kind) {
  for (size_t i = 0; i < TAGGED_COUNT; i++) *(GC_word *)GC_generic_malloc(32, kind) = LIVE_TAG;
}

CASE(dead_objects_are_unmarked_in_a_disclaim_procedure) {
  GC_INIT();
  for (int is_root = 0; is_root < 2; is_root++) {
    int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
    GC_register_disclaim_proc(kind, expect_unmarked, is_root);
    live_object = GC_generic_malloc(32, kind);
    call_count = 0;
    allocate_tagged_batch(kind);
    collect();
    assert_in_range(call_count, TAGGED_COUNT / 2, TAGGED_COUNT + BATCH_SIZE);
  }
}

CASE(small_heap_is_disclaimed_without_a_request) {
  case_skip_if_sanitized("libgc waits longer to collect when the roots are large");
  GC_INIT();
  int kind = (int)GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, true, true);
  GC_register_disclaim_proc(kind, expect_unmarked, true);
  live_object = GC_malloc(32);
  for (int batch = 0; batch < 60; batch++) allocate_tagged_batch(kind);
  assert_true(call_count > 0);
}

struct owner {
  atomic_size_t *referent;
  void **link;
};

static void record_finalization(void *object, void *) {
  ++*(atomic_size_t *)object;
}

static void expect_protected_referent(void *object, void *) {
  const struct owner *owner = object;
  assert_non_null(*owner->link);
  assert_int_equal(*owner->referent, 0);
  call_count++;
}

static OWN_FRAME void create_owners(struct tracker *tracker) {
  static const struct GC_finalizer_closure closure = {expect_protected_referent, nullptr};
  void **links = allocate_unscanned_words(BATCH_SIZE);
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    struct owner *owner = GC_finalized_malloc(sizeof *owner, &closure);
    *owner = (struct owner){links[i] = track_object(tracker, GC_malloc(32)), &links[i]};
    GC_general_register_disappearing_link(owner->link, owner->referent);
    GC_register_finalizer(owner->referent, record_finalization, nullptr, nullptr, nullptr);
  }
}

CASE(referents_keep_their_links_and_finalizers_until_the_owner_is_disclaimed) {
  GC_INIT();
  GC_init_finalized_malloc();
  struct tracker *tracker = create_tracker();
  create_owners(tracker);
  assert_collected(tracker);
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
}

static void **hidden_objects;

static void mark_hidden_objects(GC_EventType event) {
  if (event != GC_EVENT_MARK_END) return;
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    call_count += !GC_is_marked(hidden_objects[i]);
    GC_set_mark_bit(hidden_objects[i]);
    assert_true(GC_is_marked(hidden_objects[i]));
  }
}

CASE(mark_bit_set_at_the_end_of_marking_keeps_the_object) {
  GC_INIT();
  hidden_objects = allocate_unscanned_words(BATCH_SIZE);
  GC_disable();
  struct tracker *tracker = fill_with_tracked_objects(hidden_objects);
  GC_enable();
  GC_set_on_collection_event(mark_hidden_objects);
  collect();
  GC_set_on_collection_event(nullptr);
  assert_in_range(call_count, BATCH_SIZE - MAX_FALSE_RETENTIONS, BATCH_SIZE);
  assert_alive(tracker);
}

static struct GC_ms_entry *mark_ring(GC_word *words, struct GC_ms_entry *top, struct GC_ms_entry *,
                                     GC_word) {
  size_t step_count = 0;
  for (void **node = (void **)words[1]; node && !GC_is_marked(node); node = *node) {
    GC_set_mark_bit(node);
    assert_true(++step_count <= BATCH_SIZE);
  }
  return top;
}

CASE(mark_procedure_sees_the_bits_that_it_sets) {
  GC_INIT();
  GC_disable();
  void **holder = live_object = GC_generic_malloc(32, create_procedure_kind(mark_ring, 0));
  struct tracker *tracker = create_tracker();
  void **node = holder[1] = track_object(tracker, GC_malloc_atomic(16));
  for (size_t i = 1; i < BATCH_SIZE; i++)
    node = *node = track_object(tracker, GC_malloc_atomic(16));
  *node = holder[1];
  GC_enable();
  assert_kept(tracker);
}

CASE(all_unreserved_procedure_indices_are_available) {
  GC_INIT();
  for (unsigned index = GC_RESERVED_MARK_PROCS; index < GC_MAX_MARK_PROCS; index++)
    assert_int_equal(GC_new_proc(mark_ring), index);
}
