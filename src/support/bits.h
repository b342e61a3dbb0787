// Bitmaps as arrays of 64-bit words, lowest bit first.
#pragma once

#include "support/basics.h"

// `count` may be 0 to 64.
static inline uint64_t make_low_mask(size_t count) {
  return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

static inline unsigned find_lowest_bit(uint64_t word) {
  return (unsigned)__builtin_ctzll(word);
}

static inline unsigned find_highest_bit(uint64_t word) {
  return 63 - (unsigned)__builtin_clzll(word);
}

static inline unsigned count_bits(uint64_t word) {
  return (unsigned)__builtin_popcountll(word);
}

struct bit_run {
  unsigned first, count;
};

// Removes the lowest run of ones from a word that is not zero.
static inline struct bit_run take_bit_run(uint64_t *word) {
  unsigned first = find_lowest_bit(*word);
  uint64_t carried = *word + ((uint64_t)1 << first);
  *word &= carried;
  return (struct bit_run){first, (carried ? find_lowest_bit(carried) : 64) - first};
}

static inline bool bit_test(const uint64_t *bits, size_t index) {
  return LOAD_RELAXED(bits[index / 64]) >> (index % 64) & 1;
}

static inline void bit_set(uint64_t *bits, size_t index) {
  bits[index / 64] |= (uint64_t)1 << (index % 64);
}

// For a word that other threads set bits in too. The test spares its cache line most stores.
static inline void bit_set_atomically(uint64_t *bits, size_t index) {
  if (!bit_test(bits, index))
    __atomic_fetch_or(&bits[index / 64], (uint64_t)1 << (index % 64), __ATOMIC_RELAXED);
}

static inline void bit_clear(uint64_t *bits, size_t index) {
  bits[index / 64] &= ~((uint64_t)1 << (index % 64));
}

// The bits of word number `word` that lie in [first, end).
static inline uint64_t bits_get_word_mask(size_t word, size_t first, size_t end) {
  return make_low_mask(saturating_subtract(end, word * 64)) &
         ~make_low_mask(saturating_subtract(first, word * 64));
}

// Writes only the words that change, so that a table's untouched pages stay unmapped or shared.
static inline void bits_assign(uint64_t *bits, size_t first, size_t end, bool value) {
  for (size_t word = first / 64; word * 64 < end; word++) {
    uint64_t mask = bits_get_word_mask(word, first, end);
    uint64_t updated = value ? bits[word] | mask : bits[word] & ~mask;
    if (updated != bits[word]) bits[word] = updated;
  }
}

static inline size_t bits_count(const uint64_t *bits, size_t first, size_t end) {
  size_t count = 0;
  for (size_t word = first / 64; word * 64 < end; word++)
    count += count_bits(bits[word] & bits_get_word_mask(word, first, end));
  return count;
}

// The first index in [first, end) whose bit has this value, or `end`.
static inline size_t bits_find(const uint64_t *bits, size_t first, size_t end, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX, search_mask = ~make_low_mask(first % 64);
  for (size_t word = first / 64; word * 64 < end; word++, search_mask = UINT64_MAX) {
    uint64_t found = (bits[word] ^ flip) & search_mask;
    if (found) return min_size(word * 64 + find_lowest_bit(found), end);
  }
  return end;
}

// The last index below `end` whose bit has this value, plus one; or zero if there is none.
static inline size_t bits_find_last(const uint64_t *bits, size_t end, bool value) {
  uint64_t flip = value ? 0 : UINT64_MAX;
  for (size_t word = divide_up(end, 64); word-- > 0;) {
    uint64_t found = (bits[word] ^ flip) & make_low_mask(end - word * 64);
    if (found) return word * 64 + find_highest_bit(found) + 1;
  }
  return 0;
}
