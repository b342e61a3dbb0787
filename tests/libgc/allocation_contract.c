// What libgc's allocation functions do beyond what its headers promise.
#include "support/support.h"

enum { PAGE_BYTES = 4096 };

CASE(objects_over_half_a_page_are_page_aligned) {
  GC_INIT();
  for (size_t size_bytes = PAGE_BYTES / 2; size_bytes < 300 * KIB; size_bytes += size_bytes / 7) {
    for (int kind = 0; kind < 4; kind++)
      for (int i = 0; i < 3; i++)
        assert_int_equal((uintptr_t)GC_generic_or_special_malloc(size_bytes, kind) % PAGE_BYTES, 0);
    assert_int_equal((uintptr_t)GC_realloc(GC_malloc(100), size_bytes) % PAGE_BYTES, 0);
    assert_int_equal((uintptr_t)GC_malloc_many(size_bytes) % PAGE_BYTES, 0);
  }
}

CASE(alignment_need_not_be_a_power_of_two) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  ROOT static void *objects[BATCH_SIZE];
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    objects[i] = GC_memalign(48, 100);
    assert_int_equal((uintptr_t)objects[i] % 48, 0);
    track_object(tracker, GC_base(objects[i]));
  }
  assert_kept(tracker);
}

CASE(displaced_pointer_can_be_reallocated, .tine_only = true) {
  GC_INIT();
  void *object = memset(GC_memalign(MIB, 100), 0x5a, 100);
  assert_filled(GC_realloc(object, 2 * MIB), 0x5a, 100);
}

CASE(kind_alone_decides_whether_an_object_is_collected) {
  GC_INIT();
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    track_object(tracker, GC_generic_malloc_uncollectable(32, GC_I_NORMAL));
  assert_collected(tracker);
}

static size_t handler_call_count;

static void *count_handler_call(size_t) {
  handler_call_count++;
  return nullptr;
}

CASE(only_a_list_of_large_objects_calls_the_out_of_memory_handler) {
  ROOT static void *lists[100000];
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_oom_fn(count_handler_call);
  GC_set_max_heap_size(8 * MIB);
  for (size_t i = 0; (lists[i] = GC_malloc_many(32)); i++) assert_true(i + 1 < COUNT_OF(lists));
  assert_int_equal(handler_call_count, 0);
  assert_null(GC_malloc_many(MIB));
  assert_int_equal(handler_call_count, 1);
}

static void *volatile free_lists[2];
static atomic_size_t empty_count;

static void clear_free_lists(GC_EventType event) {
  if (event == GC_EVENT_MARK_START) free_lists[0] = free_lists[1] = nullptr;
}

static void *refill_repeatedly(void *list) {
  while (GC_get_gc_no() < 200) {
    GC_generic_malloc_many(32, GC_I_NORMAL, list);
    empty_count += !*(void *volatile *)list;
  }
  return nullptr;
}

// A signal can still arrive in the few instructions around the return, as it can on libgc.
CASE(list_is_stored_after_a_collection_that_interrupts_its_allocation, .tine_only = true) {
  GC_INIT();
  GC_set_on_collection_event(clear_free_lists);
  pthread_t thread = start_thread(refill_repeatedly, (void *)&free_lists[0]);
  refill_repeatedly((void *)&free_lists[1]);
  join_thread(thread);
  assert_in_range(empty_count, 0, 10);
}

CASE(collections_start_in_the_frequent_allocations, .tine_only = true,
     .environment = "TINE_YOUNG_SIZE=1m") {
  GC_INIT();
  size_t rare_count = 0;
  for (size_t round = 0; GC_get_gc_no() < 200; round++) {
    churn_bytes(50 * KIB + round % 97 * KIB);
    GC_word collection_count = GC_get_gc_no();
    GC_reachable_here(GC_malloc_atomic(100));
    rare_count += GC_get_gc_no() != collection_count;
  }
  assert_in_range(rare_count, 0, 4);
}
