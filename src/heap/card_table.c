#include "heap/card_table.h"

#include <string.h>

#include "heap/dirty_pages.h"

#define EACH_BYTE(value) (0x0101010101010101ULL * (value))

enum { CARD_WORDS = CARDS_PER_BLOCK / sizeof(uint64_t) };

void card_table_mark(struct range range) {
  if (range.start >= range.end) return;
  size_t first = (range.start - heap.base) >> CARD_SHIFT;
  size_t last = (range.end - 1 - heap.base) >> CARD_SHIFT;
  for (size_t block = first / CARDS_PER_BLOCK; block <= last / CARDS_PER_BLOCK; block++)
    bit_set_atomically(heap.blocks[BLOCKS_DIRTY], block);
  if (!UNDER_THREAD_SANITIZER)
    return (void)memset(heap.cards + first, TINE_CARD_DIRTY_, last + 1 - first);
  // Threads that share a card all store the same value.
  for (; first <= last; first++) STORE_RELAXED(heap.cards[first], TINE_CARD_DIRTY_);
}

// 1 in each byte that is at least `least`. No byte may be above 127.
static uint64_t bytes_at_least(uint64_t bytes, unsigned least) {
  return (bytes + EACH_BYTE(0x80 - least)) >> 7 & EACH_BYTE(1);
}

static uint64_t age_cards(uint64_t *cards, unsigned tenuring_threshold) {
  uint64_t mask = 0;
  for (size_t word = 0; word < CARD_WORDS; word++) {
    uint64_t dirty = bytes_at_least(cards[word], 1);
    uint64_t finished = bytes_at_least(cards[word], tenuring_threshold);
    cards[word] = (cards[word] + dirty) & ~(finished * 0xff);
    mask |= (dirty * 0x0102040810204080 >> 56) << 8 * word; // Gathers the eight low bits.
  }
  return mask;
}

static bool has_dirty_card(const uint64_t *cards) {
  uint64_t any = 0;
  for (size_t word = 0; word < CARD_WORDS; word++) any |= cards[word];
  return any;
}

void card_table_consume(unsigned tenuring_threshold, void (*visit)(size_t block, uint64_t cards)) {
  ASSERT_WORLD_STOPPED();
  dirty_pages_report(card_table_mark);
  uint64_t *summary = heap.blocks[BLOCKS_DIRTY];
  for (size_t word = 0; word < heap.block_count / 64; word++) {
    // The inline barrier stores only to the card, so the summary omits the blocks that it serves.
    uint64_t blocks = summary[word] | heap.blocks[BLOCKS_BARRIERED][word], still_dirty = 0;
    for (; blocks; blocks &= blocks - 1) {
      size_t block = word * 64 + find_lowest_bit(blocks);
      uint64_t *cards = (uint64_t *)heap.cards + block * CARD_WORDS;
      if (LIKELY(!has_dirty_card(cards))) continue;
      uint64_t mask = age_cards(cards, tenuring_threshold);
      if (has_dirty_card(cards)) still_dirty |= blocks & -blocks;
      if (heap.infos[block].pointer_map) visit(block, mask);
    }
    if (summary[word] != still_dirty) summary[word] = still_dirty;
  }
}
