// Turning dirty cards into entries on a marker's stack.
#include "heap/young_map.h"
#include "trace/marker.h"

enum { MIN_STREAMED_CARDS = 32 };

// An object that is still unmarked will be scanned if it is reached, and so will a young one.
static uint64_t get_slots_to_rescan(const struct trace *trace, size_t span, size_t word) {
  uint64_t slots = LOAD_ACQUIRE(span_get_bitmap(BITMAP_ALLOCATED, span)[word]);
  enum side_bitmap skipped =
      LOAD_RELAXED(trace->rescans_young) ? BITMAP_YOUNG_UNMARKED : BITMAP_YOUNG;
  slots &= ~LOAD_RELAXED(span_get_bitmap(skipped, span)[word]);
  if (trace->skips_unmarked_old)
    slots &= ~LOAD_RELAXED(span_get_bitmap(BITMAP_OLD_UNMARKED, span)[word]);
  return slots;
}

static void push(struct marker *marker, uintptr_t address, pointer_map_bits pointer_map) {
  marker->stack[marker->depth++] = (struct mark_entry){address, pointer_map};
}

static void push_part(struct marker *marker, struct range part, struct range dirty,
                      pointer_map_bits kind) {
  uintptr_t start = max_size(part.start, dirty.start), end = min_size(part.end, dirty.end);
  if (start < end) push(marker, start, kind | (pointer_map_bits)((end - start) / WORD_BYTES));
}

static void push_large_slots(struct marker *marker, struct object first, uint64_t slots,
                             pointer_map_bits pointer_map, struct range dirty) {
  bool whole = pointer_map > 0 || span_get_type(first.span)->trace;
  for (; slots; slots &= slots - 1) {
    uintptr_t object = first.address + find_lowest_bit(slots) * first.size_bytes;
    if (whole)
      push(marker, object, pointer_map);
    else
      push_part(marker,
                (struct range){object, object + pointer_map_words(pointer_map) * WORD_BYTES}, dirty,
                pointer_map - (pointer_map_bits)pointer_map_words(pointer_map));
  }
}

// Small neighbours share an entry, whose mask is their masks side by side.
static void push_small_slots(struct marker *marker, struct object first, uint64_t slots,
                             pointer_map_bits pointer_map) {
  size_t slot_words = first.size_bytes / WORD_BYTES, group = POINTER_MAP_MASK_WORDS / slot_words;
  if (slots == UINT64_MAX && (uint64_t)pointer_map == make_low_mask(slot_words))
    return push(marker, first.address, POINTER_MAP_RANGE | (pointer_map_bits)(64 * slot_words));
  while (slots) {
    unsigned start = find_lowest_bit(slots);
    uint64_t members = slots >> start & make_low_mask(group), starts = 0;
    slots ^= members << start;
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): group * slot_words is below 64.
    for (size_t i = 0; i < group; i++) starts |= (members >> i & 1) << i * slot_words;
    push(marker, first.address + start * first.size_bytes,
         (pointer_map_bits)(starts * (uint64_t)pointer_map));
  }
}

// Streaming through cards is quicker than picking out their objects, if most yield nothing. That is
// so of those that are dirty by page or by span; the barrier's are not worth testing one by one.
static uint64_t drop_irrelevant_cards(struct marker *marker, size_t block, uint64_t cards) {
  const struct trace *trace = marker->trace;
  bool uses_map = trace->is_young && !LOAD_RELAXED(trace->rescans_young) &&
                  bit_test(heap.blocks[BLOCKS_UNBARRIERED], block);
  const uint64_t *young_map = uses_map ? young_map_get() : nullptr;
  return young_map || count_bits(cards) >= MIN_STREAMED_CARDS
             ? marker_filter_cards(marker, block, cards, young_map)
             : cards;
}

void marker_push_cards(struct marker *marker, size_t block, uint64_t cards) {
  const struct block_info *info = &heap.infos[block];
  size_t span = block_get_span(block);
  pointer_map_bits pointer_map = LOAD_RELAXED(info->pointer_map);
  if (!span || !pointer_map) return;
  if (pointer_map > 0 || !(pointer_map & POINTER_MAP_BY_TYPE))
    cards = drop_irrelevant_cards(marker, block, cards);
  while (cards) {
    struct bit_run run = take_bit_run(&cards);
    struct range dirty = {block_get_address(block) + (size_t)run.first * CARD_BYTES,
                          block_get_address(block) + (size_t)(run.first + run.count) * CARD_BYTES};
    size_t first = slot_from_offset(info, dirty.start - block_get_address(span));
    size_t end = min_size(slot_from_offset(info, dirty.end - 1 - block_get_address(span)) + 1,
                          heap.spans[span].slot_count);
    for (size_t word = first / 64; word * 64 < end; word++) {
      uint64_t slots =
          get_slots_to_rescan(marker->trace, span, word) & bits_get_word_mask(word, first, end);
      struct object object = object_from_slot(span, word * 64);
      marker->rescanned_bytes +=
          min_size(count_bits(slots) * object.size_bytes, dirty.end - dirty.start);
      if (pointer_map > 0 && object.size_bytes <= POINTER_MAP_MASK_WORDS / 2 * WORD_BYTES)
        push_small_slots(marker, object, slots, pointer_map);
      else
        push_large_slots(marker, object, slots, pointer_map, dirty);
    }
  }
}
