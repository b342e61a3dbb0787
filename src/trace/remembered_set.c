#include "trace/remembered_set.h"

#include <string.h>

#include "heap/card_table.h"
#include "heap/span.h"
#include "support/report.h"

// Retaining a child spares a rescan of its parent, but promotes the child even if it is
// overwritten. So a parent may retain one child for every so many references, and a small one none.
constexpr size_t REFERENCES_PER_RETAINED_CHILD = 16;
constexpr size_t MIN_RETAINING_REFERENCES = 256;
constexpr size_t RETAINED_COUNTER_COUNT = 61;
constexpr size_t PREFETCH_DISTANCE = 8;

// It names a slot by its bitmap index, which stays valid if the slot is freed or reused.
struct record {
  int64_t index : 56;
  int64_t age : 8; // In minor collections. It starts at -1 for an object under construction.
};

static struct {
  bool is_used, is_in_major;
  struct lock lock; // Guards the rest between pauses.
  // Vectors of struct record. A recent record's object has its bit in BITMAP_REMEMBERED.
  struct vector recent, ageing, unbarriered, retained;
  uint32_t retained_counts[RETAINED_COUNTER_COUNT]; // By a hash of the parent.
} set;

bool remembered_set_start(void) {
  return set.is_used = heap_map_bitmap(BITMAP_REMEMBERED) && heap_map_bitmap(BITMAP_UNBARRIERED);
}

bool remembered_set_is_used(void) {
  return set.is_used;
}

static bool has_bit(enum side_bitmap bitmap, size_t index) {
  return bit_test(heap.bitmaps[bitmap], index);
}

// The barrier reads these words without the lock.
static void assign_bit(enum side_bitmap bitmap, size_t index, bool value) {
  uint64_t *word = &heap.bitmaps[bitmap][index / 64], mask = (uint64_t)1 << index % 64;
  STORE_RELAXED(*word, value ? *word | mask : *word & ~mask);
}

static struct object get_object(size_t index) {
  return object_from_slot(index / MAX_SLOTS, index % MAX_SLOTS);
}

static void append_record(struct vector *records, size_t index, int age) {
  struct record *record = VECTOR_ADD(records, struct record);
  if (!record) report_fatal("out of memory while growing the remembered set");
  *record = (struct record){(int64_t)index, age};
}

// A worker's major collections trace an inherited object only if it was written since the fork.
static void record_write_since_fork(size_t index) {
  if (!heap.inherited_below_epoch || !span_is_inherited(index / MAX_SLOTS)) return;
  size_t card = (get_object(index).address - heap.base) >> CARD_SHIFT;
  bit_set_atomically(heap.card_masks[MASKS_SINCE_FORK], card);
}

static void remember_object(size_t index, int age) {
  record_write_since_fork(index);
  assign_bit(BITMAP_REMEMBERED, index, true);
  append_record(&set.recent, index, age);
}

void remembered_set_record_store_slowly(uintptr_t parent, size_t parent_index, uintptr_t child,
                                        count_references_fn count_references) {
  if (!heap_contains(child)) return;
  record_write_since_fork(parent_index);
  size_t child_index = remembered_set_get_index(child);
  if (!has_bit(BITMAP_YOUNG, child_index) && !has_bit(BITMAP_OLD_UNMARKED, child_index)) return;
  size_t reference_count = count_references(parent);
  uint32_t *retained_count = &set.retained_counts[parent_index % RETAINED_COUNTER_COUNT];
  lock_acquire(&set.lock);
  if (reference_count >= MIN_RETAINING_REFERENCES &&
      ++*retained_count <= reference_count / REFERENCES_PER_RETAINED_CHILD)
    append_record(&set.retained, child_index, 0);
  else if (!has_bit(BITMAP_REMEMBERED, parent_index))
    remember_object(parent_index, 0);
  lock_release(&set.lock);
}

void remembered_set_record_object(uintptr_t object) {
  if (!heap_contains(object)) return;
  size_t index = remembered_set_get_index(object);
  if (remembered_set_is_new(index) || has_bit(BITMAP_REMEMBERED, index)) return;
  lock_acquire(&set.lock);
  if (!has_bit(BITMAP_REMEMBERED, index)) remember_object(index, 0);
  lock_release(&set.lock);
}

bool remembered_set_is_remembered(uintptr_t object) {
  return has_bit(BITMAP_REMEMBERED, remembered_set_get_index(object));
}

void remembered_set_add_unbarriered(uintptr_t object) {
  if (!heap_contains(object)) return;
  size_t index = remembered_set_get_index(object);
  if (has_bit(BITMAP_UNBARRIERED, index)) return;
  lock_acquire(&set.lock);
  assign_bit(BITMAP_UNBARRIERED, index, true);
  append_record(&set.unbarriered, index, 0);
  lock_release(&set.lock);
}

bool remembered_set_is_unbarriered(uintptr_t object) {
  return heap_contains(object) && has_bit(BITMAP_UNBARRIERED, remembered_set_get_index(object));
}

size_t remembered_set_count_unbarriered(void) {
  return LOAD_RELAXED(set.unbarriered.count);
}

void remembered_set_record_initializing(uintptr_t object) {
  size_t index = remembered_set_get_index(object);
  if ((set.is_in_major || has_bit(BITMAP_YOUNG, index)) && !has_bit(BITMAP_REMEMBERED, index))
    remember_object(index, -1);
}

void remembered_set_begin_major(void) {
  set.is_in_major = true;
}

// An object that is young or unmarked will be scanned if it is reached.
static void rescan_objects(const struct vector *records, const struct trace *trace,
                           tine_visitor *visitor) {
  for (size_t i = 0; i < records->count; i++) {
    const struct record *record = (const struct record *)records->items + i;
    if (i + PREFETCH_DISTANCE < records->count)
      __builtin_prefetch((void *)get_object(record[PREFETCH_DISTANCE].index).address);
    if (has_bit(BITMAP_ALLOCATED, record->index) && !has_bit(BITMAP_YOUNG, record->index) &&
        !(trace->skips_unmarked_old && has_bit(BITMAP_OLD_UNMARKED, record->index)))
      object_visit_references(get_object(record->index), visitor);
  }
}

// Keeps the records for which `is_kept` is true, which may change them.
ALWAYS_INLINE void filter_records(struct vector *records,
                                  bool (*is_kept)(struct record *, const void *),
                                  const void *context) {
  struct record *all = records->items;
  size_t kept_count = 0;
  for (size_t i = 0; i < records->count; i++) {
    if (!is_kept(&all[i], context)) continue;
    if (kept_count != i) all[kept_count] = all[i]; // A worker keeps sharing an unchanged page.
    kept_count++;
  }
  records->count = kept_count;
}

static bool has_no_recent_duplicate(struct record *record, const void *) {
  return !has_bit(BITMAP_REMEMBERED, record->index);
}

// Clearing the bits lets the barrier record these objects again.
static void move_recent_to_ageing(void) {
  filter_records(&set.ageing, has_no_recent_duplicate, nullptr);
  VECTOR_EACH(struct record, record, &set.recent) {
    assign_bit(BITMAP_REMEMBERED, record->index, false);
    append_record(&set.ageing, record->index, record->age);
  }
  vector_trim(&set.recent, sizeof(struct record));
  set.recent.count = 0;
}

void remembered_set_visit(struct trace *trace, tine_visitor *visitor) {
  if (!set.is_used) return;
  if (trace->is_young) {
    move_recent_to_ageing();
    rescan_objects(&set.ageing, trace, visitor);
    VECTOR_EACH(struct record, record, &set.retained)
      if (has_bit(BITMAP_YOUNG, record->index))
        tine_visit_pinned(visitor, (void *)get_object(record->index).address);
  }
  rescan_objects(&set.unbarriered, trace, visitor);
}

static bool is_alive(struct record *record, const void *trace) {
  return has_bit(BITMAP_ALLOCATED, record->index) &&
         !has_bit(((const struct trace *)trace)->unmarked, record->index);
}

static bool clear_remembered_unless_alive(struct record *record, const void *trace) {
  return is_alive(record, trace) || (assign_bit(BITMAP_REMEMBERED, record->index, false), false);
}

static bool clear_unbarriered_unless_alive(struct record *record, const void *trace) {
  return is_alive(record, trace) || (assign_bit(BITMAP_UNBARRIERED, record->index, false), false);
}

void remembered_set_remove_dead(const struct trace *trace) {
  if (!set.is_used) return;
  filter_records(&set.recent, clear_remembered_unless_alive, trace);
  filter_records(&set.ageing, is_alive, trace);
  filter_records(&set.unbarriered, clear_unbarriered_unless_alive, trace);
  if (!trace->is_young) set.retained.count = 0; // No young object is left.
  memset(set.retained_counts, 0, sizeof set.retained_counts);
  set.is_in_major = false;
}

static void queue_for_old_trace(struct object object, void *) {
  if (!span_get_type(object.span)->trace) return;
  struct mark_entry entry = {object.address, heap.infos[object.span].pointer_map};
  trace_store(&old_trace, &entry, 1);
}

// The background marker is parked, so the trace's lock is not needed.
static void feed_old_trace(void) {
  VECTOR_EACH(struct record, record, &set.ageing)
    if (!has_bit(BITMAP_YOUNG, record->index) && !has_bit(BITMAP_OLD_UNMARKED, record->index))
      queue_for_old_trace(get_object(record->index), nullptr);
  VECTOR_EACH(struct record, record, &set.retained) {
    if (!has_bit(BITMAP_OLD_UNMARKED, record->index)) continue;
    assign_bit(BITMAP_OLD_UNMARKED, record->index, false);
    queue_for_old_trace(get_object(record->index), nullptr);
  }
  EACH_BLOCK_IN(BLOCKS_YOUNG_SPAN, span) {
    for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++) {
      struct slot_group survivors = slot_group_from_bitmap(BITMAP_YOUNG, span, word);
      survivors.slots &= ~span_get_bitmap(BITMAP_YOUNG_UNMARKED, span)[word];
      slot_group_each(survivors, queue_for_old_trace, nullptr);
    }
  }
}

// All that a store could refer to is old or dead after as many collections as the threshold.
static bool age_record(struct record *record, const void *tenuring_threshold) {
  return ++record->age < (int)*(const unsigned *)tenuring_threshold;
}

void remembered_set_age(unsigned tenuring_threshold, bool is_marking_old) {
  if (!set.is_used) return;
  if (is_marking_old) feed_old_trace();
  vector_trim(&set.ageing, sizeof(struct record));
  vector_trim(&set.retained, sizeof(struct record));
  filter_records(&set.ageing, age_record, &tenuring_threshold);
  filter_records(&set.retained, age_record, &tenuring_threshold);
}

// Dirty cards make the next collection trace the young objects, and record them as written.
void remembered_set_inherit(void) {
  if (!set.is_used) return;
  set.lock = (struct lock){};
  VECTOR_EACH(struct record, record, &set.recent) record_write_since_fork(record->index);
  VECTOR_EACH(struct record, record, &set.ageing) record_write_since_fork(record->index);
  EACH_BLOCK_IN(BLOCKS_YOUNG_SPAN, span)
    card_table_mark(block_get_range(span, span + heap.spans[span].block_count));
}
