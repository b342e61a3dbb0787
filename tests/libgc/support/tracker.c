#include "tracker.h"

#include <gc/gc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

enum { TRACKER_CAPACITY = 4096, GARBAGE_OBJECTS_PER_ROUND = 64 };

struct tracker {
  atomic_size_t count;
  struct {
    void *link; // malloc's memory is not scanned, so this is weak
    unsigned char filling;
  } entries[TRACKER_CAPACITY];
};

struct tracker *create_tracker(void) {
  return calloc(1, sizeof(struct tracker));
}

static size_t add_object(struct tracker *tracker, void *object) {
  size_t index = tracker->count++;
  assert_true(object && index < TRACKER_CAPACITY);
  tracker->entries[index].link = object;
  assert_int_equal(GC_general_register_disappearing_link(&tracker->entries[index].link, object),
                   GC_SUCCESS);
  return index;
}

void *track_object(struct tracker *tracker, void *object) {
  add_object(tracker, object);
  return object;
}

void *create_tracked_object(struct tracker *tracker) {
  void *object = GC_malloc(TRACKED_OBJECT_BYTES);
  size_t index = add_object(tracker, object);
  tracker->entries[index].filling = 0x80 | index;
  return memset(object, tracker->entries[index].filling, TRACKED_OBJECT_BYTES);
}

struct tracker *fill_with_tracked_objects(void *slots) {
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++) ((void **)slots)[i] = create_tracked_object(tracker);
  return tracker;
}

size_t count_live_objects(const struct tracker *tracker) {
  size_t count = 0;
  for (size_t i = 0; i < tracker->count; i++) count += tracker->entries[i].link != nullptr;
  return count;
}

void assert_alive(const struct tracker *tracker) {
  assert_true(tracker->count > 0);
  assert_int_equal(count_live_objects(tracker), tracker->count);
  for (size_t i = 0; i < tracker->count; i++) {
    if (!tracker->entries[i].filling) continue;
    unsigned char expected[TRACKED_OBJECT_BYTES];
    memset(expected, tracker->entries[i].filling, sizeof expected);
    assert_memory_equal(tracker->entries[i].link, expected, sizeof expected);
  }
}

void assert_kept(const struct tracker *tracker) {
  churn_through_collections(2);
  collect();
  churn_bytes(64 * KIB);
  assert_alive(tracker);
}

void assert_collected(const struct tracker *tracker) {
  assert_true(tracker->count >= BATCH_SIZE);
  collect();
  collect();
  assert_in_range(count_live_objects(tracker), 0, MAX_FALSE_RETENTIONS);
}

void collect(void) {
  scrub_stack();
  GC_gcollect();
}

// The garbage has the size of a tracked object, so that it overwrites one that was lost.
void churn_bytes(size_t bytes) {
  for (size_t done = 0; done < bytes; done += TRACKED_OBJECT_BYTES) {
    void *garbage = GC_malloc(TRACKED_OBJECT_BYTES);
    if (!garbage) abort();
    memset(garbage, 0x55, TRACKED_OBJECT_BYTES);
  }
}

void churn_through_collections(unsigned count) {
  scrub_stack();
  GC_word goal = GC_get_gc_no() + count;
  while (GC_get_gc_no() < goal)
    churn_bytes((size_t)GARBAGE_OBJECTS_PER_ROUND * TRACKED_OBJECT_BYTES);
}

void **allocate_unscanned_words(size_t count) {
  return calloc(count, sizeof(void *));
}

void count_finalization(void *, void *counter) {
  ++*(atomic_size_t *)counter;
}
