// The half of the verifier that compares the side tables with each other.
#include "diagnostics/verifier_tables.h"
#include "collector/concurrent.h"
#include "heap/span.h"
#include "platform/memory.h"
#include "support/report.h"

#define REQUIRE(condition, block)                                                                  \
  ((condition) ? (void)0                                                                           \
               : report_fatal("heap check: block %zu breaks %s", (size_t)(block), #condition))

struct totals {
  size_t span_bytes, untrackable_bytes, listed_free_bytes, released_bytes, listed_count;
};

static void check_bitmaps(size_t span) {
  const struct span *state = &heap.spans[span];
  size_t allocated_count = 0;
  for (size_t word = 0; word < BITMAP_WORDS; word++) {
    uint64_t allocated = span_get_bitmap(BITMAP_ALLOCATED, span)[word];
    uint64_t young = span_get_bitmap(BITMAP_YOUNG, span)[word], old = allocated & ~young;
    uint64_t unmarked = span_get_bitmap(BITMAP_OLD_UNMARKED, span)[word];
    REQUIRE(!(allocated & ~bits_get_word_mask(word, 0, state->slot_count)), span);
    REQUIRE(!(young & ~allocated), span);
    REQUIRE(!young || bit_test(heap.blocks[BLOCKS_YOUNG_SPAN], span), span);
    REQUIRE(!old || state->has_old, span);
    REQUIRE(!(unmarked & ~old) && (!unmarked || concurrent_get_phase() != CYCLE_IDLE), span);
    REQUIRE(!span_get_bitmap(BITMAP_YOUNG_UNMARKED, span)[word], span);
    for (unsigned bitmap = 0; bitmap < heap.age_bitmaps; bitmap++)
      REQUIRE(!(span_get_bitmap(BITMAP_AGE + bitmap, span)[word] & ~young), span);
    allocated_count += count_bits(allocated);
  }
  REQUIRE(allocated_count + state->free_slots == state->slot_count, span);
}

static void check_span(size_t span, struct totals *totals) {
  const struct span *state = &heap.spans[span];
  REQUIRE(state->pool && state->state != SPAN_OWNED, span);
  enum write_tracking tracking = span_get_type(span)->tracking;
  for (size_t block = span; block < span + state->block_count; block++) {
    REQUIRE(heap.infos[block].start == span * BLOCK_BYTES, block);
    REQUIRE(!bit_test(heap.blocks[BLOCKS_FREE], block), block);
    REQUIRE(bit_test(heap.blocks[BLOCKS_UNBARRIERED], block) == (tracking >= TRACK_PAGES), block);
    REQUIRE(tracking != TRACK_NEVER || !bit_test(heap.blocks[BLOCKS_TRACKED], block), block);
    totals->released_bytes += count_bits(heap.decommitted_pages[block]) * mapping_get_page_bytes();
  }
  check_bitmaps(span);
  totals->span_bytes += (size_t)state->block_count * BLOCK_BYTES;
  if (tracking == TRACK_NEVER)
    totals->untrackable_bytes += (size_t)state->block_count * BLOCK_BYTES;
  if (state->state != SPAN_LISTED) return;
  totals->listed_count++;
  totals->listed_free_bytes += state->free_slots * state->pool->slot_bytes;
}

static size_t check_lists(void) {
  size_t count = 0;
  for (const struct pool *pool = types.used_pools; pool; pool = pool->next_used) {
    for (size_t span = pool->listed, previous = 0; span;
         previous = span, span = heap.spans[span].next) {
      const struct span *state = &heap.spans[span];
      REQUIRE(state->pool == pool && state->state == SPAN_LISTED && state->free_slots, span);
      REQUIRE(state->previous == previous, span);
      count++;
    }
  }
  return count;
}

void verifier_check_tables(void) {
  struct totals totals = {0};
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) check_span(span, &totals);
  EACH_BLOCK_IN(BLOCKS_FREE, block) REQUIRE(!heap.infos[block].start, block);
  EACH_BLOCK_IN(BLOCKS_IDLE, block) REQUIRE(bit_test(heap.blocks[BLOCKS_FREE], block), block);
  size_t free_bytes = bits_count(heap.blocks[BLOCKS_FREE], 0, heap.block_count) * BLOCK_BYTES;
  size_t idle_bytes = bits_count(heap.blocks[BLOCKS_IDLE], 0, heap.block_count) * BLOCK_BYTES;
  REQUIRE(totals.listed_count == check_lists(), 0);
  REQUIRE(totals.span_bytes == heap.span_bytes && idle_bytes == heap.idle_bytes, 0);
  REQUIRE(totals.untrackable_bytes == heap.untrackable_bytes, 0);
  REQUIRE(totals.span_bytes + free_bytes + heap.reserved_bytes ==
              (heap.block_count - 1) * BLOCK_BYTES,
          0);
  REQUIRE(totals.span_bytes - totals.listed_free_bytes == heap.used_bytes, 0);
  REQUIRE(totals.span_bytes + idle_bytes - totals.released_bytes == heap.resident_bytes, 0);
}
