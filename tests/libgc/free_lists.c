// Chains of objects that clients allocate in one call and use as free lists.
#include "support/support.h"

enum { PAIR_BYTES = 16 };

static void *pop(void **list) {
  void *object = *list;
  *list = GC_NEXT(object);
  GC_NEXT(object) = nullptr;
  return object;
}

static struct tracker *track_chain(void *chain) {
  struct tracker *tracker = create_tracker();
  size_t count = 0;
  for (void *each = chain; each && count++ < 4000; each = GC_NEXT(each))
    track_object(tracker, each);
  return tracker;
}

CASE(chains_hold_distinct_cleared_objects) {
  GC_INIT();
  churn_through_collections(2);
  for (size_t size_bytes = 16; size_bytes <= 4 * KIB; size_bytes += size_bytes / 2) {
    void *list = GC_malloc_many(size_bytes);
    assert_non_null(list);
    while (list) {
      void *object = pop(&list);
      assert_ptr_equal(GC_base(object), object);
      assert_true(GC_size(object) >= size_bytes);
      assert_filled(object, 0, size_bytes);
      memset(object, 0x55, size_bytes);
    }
  }
}

CASE(list_head_in_uncollectable_memory_keeps_the_chain) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  void **head = GC_malloc_uncollectable(sizeof *head);
  *head = GC_malloc_many(24);
  assert_kept(track_chain(*head));
}

CASE(kind_one_is_scanned_and_kind_zero_is_not) {
  static void *lists[2], *holders[2][BATCH_SIZE] ROOT;
  GC_set_all_interior_pointers(false);
  GC_INIT();
  struct tracker *trackers[] = {create_tracker(), create_tracker()};
  GC_disable();
  for (int kind = 0; kind < 2; kind++) {
    for (size_t i = 0; i < BATCH_SIZE; i++) {
      if (!lists[kind]) GC_generic_malloc_many(PAIR_BYTES, kind, &lists[kind]);
      void **pair = holders[kind][i] = pop(&lists[kind]);
      pair[1] = create_tracked_object(trackers[kind]);
    }
  }
  GC_enable();
  assert_collected(trackers[0]);
  assert_kept(trackers[1]);
}

static struct GC_ms_entry *mark_chain(GC_word *owner, struct GC_ms_entry *top,
                                      struct GC_ms_entry *limit, GC_word) {
  for (void *each = ((void **)owner)[1]; each; each = GC_NEXT(each))
    top = GC_mark_and_push(each, top, limit, nullptr);
  return top;
}

CASE(client_marks_its_pointer_free_chain) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  void **owner = GC_generic_malloc(PAIR_BYTES, create_procedure_kind(mark_chain, 0));
  collect();
  GC_generic_malloc_many(PAIR_BYTES, GC_I_PTRFREE, &owner[1]);
  assert_kept(track_chain(owner[1]));
  GC_reachable_here(owner);
}

// A chain that waits through collections grows old before its objects are ever filled in.
CASE(objects_from_an_old_chain_keep_young_ones) {
  static void *list, *holders[BATCH_SIZE] ROOT;
  GC_INIT();
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    if (!list) GC_generic_malloc_many(PAIR_BYTES, GC_I_NORMAL, &list);
    if (i % 25 == 0) churn_through_collections(2);
    void **pair = holders[i] = pop(&list);
    pair[0] = create_tracked_object(tracker);
  }
  assert_kept(tracker);
}

CASE(inline_allocation_macros_build_a_list) {
  static void *tiny_lists[GC_TINY_FREELISTS];
  enum { LENGTH = 100000 };
  GC_set_all_interior_pointers(false);
  GC_INIT();
  void **list = nullptr;
  for (size_t i = 0; i < LENGTH; i++) {
    GC_CONS(list, tiny_lists + i % 2, list, tiny_lists);
    churn_bytes(1);
  }
  collect();
  size_t remaining = LENGTH;
  for (; list; list = list[1]) assert_ptr_equal(list[0], tiny_lists + --remaining % 2);
  assert_int_equal(remaining, 0);
}
