// Events, mark bits, enumeration and statistics.
#include "support/support.h"

static void *slots[BATCH_SIZE];
static char events[64];
static size_t event_count;

static void record_event(GC_EventType event) {
  static const char letters[] = {[GC_EVENT_START] = '(',
                                 [GC_EVENT_END] = ')',
                                 [GC_EVENT_MARK_START] = 'm',
                                 [GC_EVENT_MARK_END] = 'M',
                                 [GC_EVENT_RECLAIM_START] = 'r',
                                 [GC_EVENT_RECLAIM_END] = 'R',
                                 [GC_EVENT_PRE_STOP_WORLD] = 's',
                                 [GC_EVENT_POST_STOP_WORLD] = 'S',
                                 [GC_EVENT_PRE_START_WORLD] = 'g',
                                 [GC_EVENT_POST_START_WORLD] = 'G',
                                 [GC_EVENT_THREAD_SUSPENDED] = 't',
                                 [GC_EVENT_THREAD_UNSUSPENDED] = 'T'};
  if (event_count + 1 < sizeof events) events[event_count++] = letters[event];
}

static void assert_events_in_order(const char *letters) {
  const char *at = events;
  for (const char *letter = letters; at && *letter; letter++) at = strchr(at, *letter);
  if (!at) fail_msg("%s does not have %s in that order", events, letters);
}

static pthread_t waiting_thread;

static void record_thread_event(GC_EventType event, void *thread) {
  assert_true(pthread_equal((pthread_t)thread, waiting_thread));
  record_event(event);
}

CASE(events_report_the_phases_of_a_collection) {
  GC_INIT();
  waiting_thread = start_thread(wait_for_release, nullptr);
  wait_until_ready();
  GC_set_on_collection_event(record_event);
  GC_set_on_thread_event(record_thread_event);
  assert_ptr_equal(GC_get_on_collection_event(), record_event);
  assert_ptr_equal(GC_get_on_thread_event(), record_thread_event);
  collect();
  assert_int_equal(event_count, 12);
  assert_events_in_order("(stSmMgTG)");
  assert_events_in_order("MrR)");
  release_waiter();
  join_thread(waiting_thread);
}

static GC_word reported_heap_bytes;

static void record_size(GC_word size_bytes) {
  reported_heap_bytes = size_bytes;
}

CASE(growth_is_reported) {
  GC_INIT();
  GC_set_on_heap_resize(record_size);
  assert_ptr_equal(GC_get_on_heap_resize(), record_size);
  slots[0] = GC_malloc(32 * MIB);
  assert_in_range(reported_heap_bytes, 32 * MIB, GC_get_obtained_from_os_bytes());
}

static size_t enumerated_live, enumerated_dead;

static void count_object(void *object, size_t size_bytes, void *dead) {
  assert_int_equal(size_bytes, GC_size(object));
  assert_true(GC_is_marked(object));
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    enumerated_live += object == slots[i];
    enumerated_dead += object == ((void **)dead)[i];
  }
}

CASE(enumeration_gives_what_the_last_collection_reached) {
  GC_INIT();
  void **dead = allocate_unscanned_words(BATCH_SIZE);
  fill_with_tracked_objects(dead);
  fill_with_tracked_objects(slots);
  slots[0] = GC_malloc(MIB);
  slots[1] = GC_malloc_uncollectable(8);
  collect();
  GC_alloc_lock();
  GC_enumerate_reachable_objects_inner(count_object, dead);
  GC_alloc_unlock();
  assert_int_equal(enumerated_live, BATCH_SIZE);
  assert_in_range(enumerated_dead, 0, MAX_FALSE_RETENTIONS);
}

CASE(mark_bits_are_set_and_cleared) {
  GC_INIT();
  struct tracker *tracker = fill_with_tracked_objects(slots);
  collect();
  GC_alloc_lock();
  assert_true(GC_is_marked(slots[0]));
  GC_clear_mark_bit(slots[0]);
  assert_false(GC_is_marked(slots[0]));
  GC_set_mark_bit(slots[0]);
  assert_true(GC_is_marked(slots[0]));
  GC_alloc_unlock();
  assert_kept(tracker);
}

static void **unreachable;
static size_t marked_at_the_end;

// Mono and Unity look at marks here.
static void count_marks(GC_EventType event) {
  if (event != GC_EVENT_MARK_END) return;
  for (size_t i = 0; i < BATCH_SIZE; i++)
    marked_at_the_end += GC_is_marked(slots[i]) + GC_is_marked(unreachable[i]);
}

CASE(marks_are_final_when_marking_ends) {
  GC_INIT();
  fill_with_tracked_objects(slots);
  fill_with_tracked_objects(unreachable = allocate_unscanned_words(BATCH_SIZE));
  GC_set_on_collection_event(count_marks);
  collect();
  assert_in_range(marked_at_the_end, BATCH_SIZE, BATCH_SIZE + MAX_FALSE_RETENTIONS);
}

CASE(size_map_gives_the_size_of_an_allocation) {
  GC_INIT();
  for (int size_bytes = 1; size_bytes < 2000; size_bytes += 13) {
    size_t actual_bytes = GC_size(GC_malloc(size_bytes));
    assert_int_equal(GC_get_size_map_at(size_bytes), actual_bytes);
  }
  assert_int_equal(GC_get_size_map_at(-1), SIZE_MAX);
  assert_int_equal(GC_get_size_map_at(1 << 20), SIZE_MAX);
}

CASE(counters_follow_free_and_uncollectable_memory, .tine_only = true) {
  GC_INIT();
  collect();
  GC_disable();
  size_t before_bytes = GC_get_non_gc_bytes();
  void *object = GC_malloc_uncollectable(MIB);
  assert_in_range(GC_get_non_gc_bytes() - before_bytes, MIB, MIB + 64 * KIB);
  assert_in_range(GC_get_memory_use(), MIB, 2 * MIB);
  GC_free(object);
  assert_int_equal(GC_get_non_gc_bytes(), before_bytes);
  assert_in_range(GC_get_expl_freed_bytes_since_gc(), MIB, MIB + 64 * KIB);
  struct GC_prof_stats_s profile;
  GC_alloc_lock();
  assert_int_equal(GC_get_prof_stats_unsafe(&profile, sizeof profile), sizeof profile);
  GC_alloc_unlock();
  assert_int_equal(profile.expl_freed_bytes_since_gc, GC_get_expl_freed_bytes_since_gc());
  assert_int_equal(profile.unmapped_bytes, GC_get_unmapped_bytes());
  GC_enable();
  collect();
  assert_int_equal(GC_get_expl_freed_bytes_since_gc(), 0);
}

static void delay_collection(GC_EventType event) {
  if (event == GC_EVENT_MARK_START) usleep(5000);
}

CASE(full_collections_are_timed_on_request) {
  GC_INIT();
  GC_set_on_collection_event(delay_collection);
  collect();
  assert_int_equal(GC_get_full_gc_total_time(), 0);
  GC_start_performance_measurement();
  collect();
  assert_true(GC_get_full_gc_total_time() >= 4);
}

CASE(client_allocator_adds_to_the_counts) {
  GC_INIT();
  collect();
  size_t before_bytes = GC_get_total_bytes();
  GC_incr_bytes_allocd(1000);
  GC_incr_bytes_freed(300);
  assert_int_equal(GC_get_total_bytes(), before_bytes + 1000);
  assert_int_equal(GC_get_expl_freed_bytes_since_gc(), 300);
}
