#include "heap/sweep.h"

#include <string.h>

static struct range extend(struct range range, size_t span) {
  struct range added = block_get_range(span, span + heap.spans[span].block_count);
  return (struct range){range.start ? range.start : added.start, added.end};
}

struct range sweep_prepare_young(void) {
  struct range range = {0};
  bits_assign(heap.blocks[BLOCKS_YOUNG_TARGET], 0, heap.block_count, false);
  EACH_BLOCK_IN(BLOCKS_YOUNG_SPAN, span) {
    memcpy(span_get_bitmap(BITMAP_YOUNG_UNMARKED, span), span_get_bitmap(BITMAP_YOUNG, span),
           span_count_bitmap_words(span) * sizeof(uint64_t));
    bits_assign(heap.blocks[BLOCKS_YOUNG_TARGET], span, span + heap.spans[span].block_count, true);
    range = extend(range, span);
  }
  return range;
}

static void notify_death(struct object object, void *context) {
  const struct object_type *type = context;
  type->on_death((void *)object.address, type->context);
}

static void notify_deaths(size_t span, enum side_bitmap unmarked) {
  const struct object_type *type = span_get_type(span);
  if (type->on_death) span_each_object(span, unmarked, notify_death, (void *)type);
  for (size_t word = 0; type->on_deaths && word < span_count_bitmap_words(span); word++) {
    struct object first = object_from_slot(span, word * 64);
    uint64_t slots = span_get_bitmap(unmarked, span)[word];
    if (slots) type->on_deaths(first.address, first.size_bytes, slots);
  }
}

struct ageing {
  uint64_t aged, promoted;
};

// The ages of 64 slots are compared and incremented at once, a bitmap at a time.
static struct ageing age_survivors(size_t span, size_t word, uint64_t survivors,
                                   unsigned threshold) {
  uint64_t ages[AGE_BITMAPS];
  struct ageing result = {0, survivors};
  for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++) {
    ages[bitmap] = span_get_bitmap(BITMAP_AGE + bitmap, span)[word] & survivors;
    result.aged |= ages[bitmap];
    result.promoted = (threshold - 1) >> bitmap & 1 ? result.promoted & ages[bitmap]
                                                    : result.promoted | ages[bitmap];
  }
  uint64_t staying = survivors & ~result.promoted, carry = staying;
  for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++) {
    uint64_t *age = &span_get_bitmap(BITMAP_AGE + bitmap, span)[word];
    uint64_t updated = (ages[bitmap] & staying) ^ carry;
    carry &= ages[bitmap];
    if (*age != updated) *age = updated;
  }
  return result;
}

static bool has_death_callback(size_t span) {
  return span_get_type(span)->on_death || span_get_type(span)->on_deaths;
}

static void sweep_young_bitmaps(size_t span, unsigned threshold, struct young_sweep *totals) {
  uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span),
           *young = span_get_bitmap(BITMAP_YOUNG, span);
  uint64_t *dead = span_get_bitmap(BITMAP_YOUNG_UNMARKED, span);
  struct span *state = &heap.spans[span];
  size_t survivors = 0, aged = 0, promoted = 0, allocated_count = 0;
  for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++) {
    uint64_t surviving = young[word] & ~dead[word];
    allocated[word] &= ~dead[word];
    allocated_count += count_bits(allocated[word]);
    dead[word] = young[word] = 0;
    if (!surviving && !state->has_aged) continue;
    struct ageing ageing = age_survivors(span, word, surviving, threshold);
    young[word] = surviving & ~ageing.promoted;
    survivors += count_bits(surviving);
    aged += count_bits(ageing.aged);
    promoted += count_bits(ageing.promoted);
  }
  size_t slot_bytes = heap.infos[span].slot_bytes;
  totals->new_survivor_bytes += (survivors - aged) * slot_bytes;
  totals->aged_survivor_bytes += aged * slot_bytes;
  totals->promoted_bytes += promoted * slot_bytes;
  state->has_old |= promoted != 0;
  state->has_aged = survivors != promoted;
  state->swept_free_slots = (uint16_t)(state->slot_count - allocated_count);
}

struct young_sweep sweep_young_blocks(size_t first, size_t end, unsigned tenuring_threshold) {
  struct young_sweep totals = {};
  EACH_BLOCK_IN_RANGE(BLOCKS_YOUNG_SPAN, first, end, span)
    if (!has_death_callback(span)) sweep_young_bitmaps(span, tenuring_threshold, &totals);
  return totals;
}

void sweep_finish_young(unsigned tenuring_threshold, struct young_sweep *totals) {
  ASSERT_WORLD_STOPPED();
  EACH_BLOCK_DOWNWARD_IN(BLOCKS_YOUNG_SPAN, span) {
    if (has_death_callback(span)) {
      notify_deaths(span, BITMAP_YOUNG_UNMARKED);
      sweep_young_bitmaps(span, tenuring_threshold, totals);
    }
    if (!heap.spans[span].has_aged) bit_clear(heap.blocks[BLOCKS_YOUNG_SPAN], span);
    span_set_free_slots(span, heap.spans[span].swept_free_slots);
    span_settle(span);
  }
}

unsigned sweep_allow_threshold(unsigned requested) {
  while (requested > 1U << heap.age_bitmaps && heap_map_bitmap(BITMAP_AGE + heap.age_bitmaps))
    heap.age_bitmaps++;
  return (unsigned)min_size(requested, 1U << heap.age_bitmaps);
}

void sweep_promote_all(void) {
  EACH_BLOCK_IN(BLOCKS_YOUNG_SPAN, span) {
    struct span *state = &heap.spans[span];
    size_t size_bytes = span_count_bitmap_words(span) * sizeof(uint64_t);
    memset(span_get_bitmap(BITMAP_YOUNG, span), 0, size_bytes);
    for (unsigned bitmap = 0; state->has_aged && bitmap < heap.age_bitmaps; bitmap++)
      memset(span_get_bitmap(BITMAP_AGE + bitmap, span), 0, size_bytes);
    state->has_old = true;
    state->has_aged = false;
    bit_clear(heap.blocks[BLOCKS_YOUNG_SPAN], span);
  }
}

void sweep_prepare_old(size_t span) {
  if (!heap.spans[span].has_old || span_get_type(span)->permanent) return;
  uint64_t *unmarked = span_get_bitmap(BITMAP_OLD_UNMARKED, span);
  for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++)
    unmarked[word] = span_get_old_slots(span, word);
}

struct slot_counts {
  size_t free_count, old_count;
};

static struct slot_counts sweep_old_bitmaps(size_t span) {
  uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span);
  uint64_t *dead = span_get_bitmap(BITMAP_OLD_UNMARKED, span);
  struct slot_counts counts = {heap.spans[span].slot_count, 0};
  for (size_t word = 0, words = span_count_bitmap_words(span); word < words; word++) {
    // A word without dead objects is not written, so that a worker goes on sharing its page.
    if (dead[word]) {
      STORE_RELAXED(allocated[word], allocated[word] & ~dead[word]); // Lookups take no lock.
      dead[word] = 0;
    }
    counts.free_count -= count_bits(allocated[word]);
    counts.old_count += count_bits(span_get_old_slots(span, word));
  }
  return counts;
}

void sweep_old_in_advance(size_t span) {
  if (has_death_callback(span)) return;
  heap.spans[span].swept_free_slots = (uint16_t)sweep_old_bitmaps(span).free_count;
  heap.spans[span].is_swept = true;
}

size_t sweep_old(size_t span) {
  struct span *state = &heap.spans[span];
  struct slot_counts counts = {state->swept_free_slots,
                               (size_t)state->slot_count - state->swept_free_slots};
  if (state->is_swept) {
    state->is_swept = false;
  } else {
    if (state->has_old) notify_deaths(span, BITMAP_OLD_UNMARKED);
    counts = sweep_old_bitmaps(span);
  }
  if (!counts.old_count && !span_get_type(span)->permanent) state->has_old = false;
  size_t old_bytes = counts.old_count * heap.infos[span].slot_bytes;
  span_set_free_slots(span, counts.free_count);
  span_settle(span);
  return old_bytes;
}
