#include "heap/young_map.h"

#include <string.h>

constexpr size_t MAX_YOUNG_BYTES_PER_DIRTY_BYTE = 16;

static bool is_built;

static uint64_t *get_span_words(size_t span) {
  return heap.young_map + span * CARDS_PER_BLOCK;
}

static size_t count_cards(size_t span) {
  return (size_t)heap.spans[span].block_count * CARDS_PER_BLOCK;
}

// Each bit of the result is the parity of the bits up to it.
static uint64_t compute_prefix_parity(uint64_t bits) {
  for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Sets a bit wherever a run of old slots starts or ends, and then fills between those bits.
void young_map_add_span(size_t span) {
  uint64_t *words = get_span_words(span), previous_bit = 0, fill = UINT64_MAX;
  size_t card_count = count_cards(span), slot_words = heap.infos[span].slot_bytes / WORD_BYTES;
  if (!heap.spans[span].has_old) return (void)memset(words, 0xff, card_count * sizeof *words);
  for (size_t word = 0, count = span_count_bitmap_words(span); word <= count; word++) {
    uint64_t old = word < count ? span_get_old_slots(span, word) : 0;
    for (uint64_t edges = old ^ (old << 1 | previous_bit); edges; edges &= edges - 1) {
      size_t index = (word * 64 + find_lowest_bit(edges)) * slot_words;
      if (LIKELY(index < card_count * 64)) bit_set(words, index);
    }
    previous_bit = old >> 63;
  }
  for (size_t card = 0; card < card_count; card++) {
    words[card] = compute_prefix_parity(words[card]) ^ fill;
    fill = -(words[card] >> 63);
  }
}

bool young_map_begin(size_t dirty_bytes) {
  ASSERT_WORLD_STOPPED();
  size_t young_bytes =
      bits_count(heap.blocks[BLOCKS_YOUNG_TARGET], 0, heap.block_count) * BLOCK_BYTES;
  is_built =
      young_bytes < dirty_bytes * MAX_YOUNG_BYTES_PER_DIRTY_BYTE && heap_map_table(heap.young_map);
  return is_built;
}

const uint64_t *young_map_get(void) {
  return is_built ? heap.young_map : nullptr;
}

void young_map_clear(void) {
  if (!is_built) return;
  EACH_BLOCK_IN(BLOCKS_YOUNG_SPAN, span)
    memset(get_span_words(span), 0, count_cards(span) * sizeof(uint64_t));
  is_built = false;
}
