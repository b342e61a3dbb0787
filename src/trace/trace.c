#include "trace/trace.h"

#include <string.h>

// The pool may take this share of the heap, and at least the minimum.
enum { POOL_SHARE = 64, MIN_POOL_BYTES = 1 * MIB };

struct trace young_trace = {.unmarked = BITMAP_YOUNG_UNMARKED,
                            .rescan_blocks = BLOCKS_YOUNG_RESCAN,
                            .rescan_cards = MASKS_YOUNG_RESCAN,
                            .is_young = true,
                            .skips_old_entries = true};
struct trace old_trace = {.unmarked = BITMAP_OLD_UNMARKED,
                          .rescan_blocks = BLOCKS_OLD_RESCAN,
                          .rescan_cards = MASKS_OLD_RESCAN,
                          .skips_unmarked_old = true};

void trace_begin(struct trace *trace, struct range targets) {
  trace->target_offsets = (struct range){targets.start - heap.base, targets.end - heap.base};
  trace->rescans_young = trace->coordinator_only = false;
  trace->rescanned_bytes = 0;
  // The next trace is likely to need what the last one did.
  vector_trim_to(&trace->pool,
                 max_size(trace->peak_pool_count, trace->pool.count) * sizeof(struct mark_entry));
  trace->peak_pool_count = 0;
  vector_trim(&trace->deferred, sizeof(struct mark_entry));
}

void trace_abandon(struct trace *trace) {
  trace->pool.count = trace->deferred.count = 0;
  size_t block;
  uint64_t cards;
  while (trace_next_cards(trace, &block, &cards)) {
  }
}

void trace_add_cards(struct trace *trace, size_t block, uint64_t cards) {
  // A trace function scans its whole object, so a large one is listed just once.
  const struct block_info *info = &heap.infos[block];
  size_t span = block_get_span(block);
  if (!span) return;
  if (!info->reciprocal && span_get_type(span)->trace) block = span, cards = 1;
  heap.card_masks[trace->rescan_cards][block] |= cards;
  bit_set(heap.blocks[trace->rescan_blocks], block);
  trace->rescan_cursor = min_size(trace->rescan_cursor, block);
}

void trace_add_range(struct trace *trace, struct range range) {
  size_t first = (range.start - heap.base) >> CARD_SHIFT;
  size_t end = divide_up(range.end - heap.base, CARD_BYTES);
  for (size_t block = first / CARDS_PER_BLOCK; block * CARDS_PER_BLOCK < end; block++)
    trace_add_cards(trace, block, bits_get_word_mask(block, first, end));
}

static void overflow(struct trace *trace, struct mark_entry entry) {
  size_t words = entry.pointer_map < 0 ? max_size(pointer_map_words(entry.pointer_map), 1)
                                       : find_highest_bit((uint64_t)entry.pointer_map) + 1;
  trace_add_range(trace, (struct range){entry.address, entry.address + words * WORD_BYTES});
  STORE_RELAXED(trace->rescans_young, trace->is_young);
}

void trace_store(struct trace *trace, const struct mark_entry *entries, size_t count) {
  size_t heap_bytes = LOAD_ACQUIRE(heap.block_count) * BLOCK_BYTES;
  size_t limit = max_size(MIN_POOL_BYTES, heap_bytes / POOL_SHARE) / sizeof *entries;
  void *stored =
      trace->pool.count < limit ? vector_extend(&trace->pool, sizeof *entries, count) : nullptr;
  if (stored) memcpy(stored, entries, count * sizeof *entries);
  trace->peak_pool_count = max_size(trace->peak_pool_count, trace->pool.count);
  for (size_t i = 0; !stored && i < count; i++) overflow(trace, entries[i]);
  STORE_RELAXED(trace->has_shared_work, true);
}

void trace_defer(struct trace *trace, struct mark_entry entry) {
  struct mark_entry *stored = VECTOR_ADD(&trace->deferred, struct mark_entry);
  if (stored) return (void)(*stored = entry);
  overflow(trace, entry);
  STORE_RELAXED(trace->coordinator_only, true);
}

static bool find_cards(struct trace *trace) {
  size_t count = LOAD_ACQUIRE(heap.block_count);
  trace->rescan_cursor =
      bits_find(heap.blocks[trace->rescan_blocks], trace->rescan_cursor, count, true);
  return trace->rescan_cursor < count;
}

bool trace_next_cards(struct trace *trace, size_t *block, uint64_t *cards) {
  if (!find_cards(trace)) return false;
  *block = trace->rescan_cursor++;
  *cards = heap.card_masks[trace->rescan_cards][*block];
  heap.card_masks[trace->rescan_cards][*block] = 0;
  bit_clear(heap.blocks[trace->rescan_blocks], *block);
  return true;
}

bool trace_has_shared_work(struct trace *trace) {
  bool has_work = trace->pool.count || find_cards(trace);
  STORE_RELAXED(trace->has_shared_work, has_work);
  return has_work;
}

bool trace_has_deferred_work(struct trace *trace) {
  lock_acquire(&trace->lock);
  bool has_work = trace->deferred.count;
  lock_release(&trace->lock);
  return has_work;
}
