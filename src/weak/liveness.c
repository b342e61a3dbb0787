#include "weak/liveness.h"

#include "weak/disclaim.h"

static const struct trace *completed_trace;
static bool is_marking_old;

void liveness_set_completed_trace(const struct trace *trace) {
  completed_trace = trace;
}

void liveness_set_marking_old(bool is_marking) {
  is_marking_old = is_marking;
}

bool liveness_is_marking_old(void) {
  return is_marking_old;
}

static uint64_t get_unmarked_slots(size_t span, size_t word) {
  bool is_old_final = completed_trace || !is_marking_old;
  uint64_t old = is_old_final ? span_get_bitmap(BITMAP_OLD_UNMARKED, span)[word] : 0;
  return old | LOAD_RELAXED(span_get_bitmap(BITMAP_YOUNG_UNMARKED, span)[word]) |
         disclaim_get_dead_slots(span, word);
}

bool object_is_unmarked(struct object object) {
  return get_unmarked_slots(object.span, object.slot / 64) >> object.slot % 64 & 1;
}

bool liveness_is_dead(const struct trace *trace, uintptr_t address) {
  return trace_found_dead(trace, address);
}

static uint64_t get_new_slots(size_t span, size_t word) {
  if (completed_trace) return 0;
  uint64_t slots = span_get_bitmap(BITMAP_YOUNG, span)[word];
  for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++)
    slots &= ~span_get_bitmap(BITMAP_AGE + bitmap, span)[word];
  return slots;
}

void liveness_each_survivor(void (*visit)(struct object, void *), void *context) {
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (LOAD_ACQUIRE(heap.spans[span].is_being_zeroed)) continue;
    for (size_t word = 0; word < span_count_bitmap_words(span); word++) {
      struct slot_group group = slot_group_from_bitmap(BITMAP_ALLOCATED, span, word);
      group.slots &= ~get_new_slots(span, word) & ~get_unmarked_slots(span, word);
      slot_group_each(group, visit, context);
    }
  }
}
