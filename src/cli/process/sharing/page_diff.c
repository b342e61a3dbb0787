#include "cli/process/sharing/page_diff.h"

#include <glib.h>
#include <string.h>

enum { WORD_BYTES = 8, SET_BITS = 64, MIN_STRIDE_BYTES = 4 };

// Rising offsets, and the greatest common divisor of the gaps between them.
typedef struct {
  size_t count;
  size_t first;
  size_t last;
  size_t divisor;
} Gaps;

static void gaps_add(Gaps *gaps, size_t offset) {
  if (gaps->count++ == 0) gaps->first = gaps->last = offset;
  for (size_t gap = offset - gaps->last; gap;) {
    size_t remainder = gaps->divisor % gap;
    gaps->divisor = gap;
    gap = remainder;
  }
  gaps->last = offset;
}

// A few gaps can share a divisor by chance, so a few must be equal.
static size_t find_common_stride(const Gaps *gaps, size_t min_stride_bytes) {
  enum { MIN_COUNT_IF_EQUAL = 4, MIN_COUNT = 8 };
  if (gaps->divisor < min_stride_bytes || gaps->divisor > MAX_STRIDE_BYTES) return 0;
  bool equal = gaps->last - gaps->first == gaps->divisor * (gaps->count - 1);
  return gaps->count >= (equal ? MIN_COUNT_IF_EQUAL : MIN_COUNT) ? gaps->divisor : 0;
}

// How many changed words have another `distance` words above them. `changed` ends in spare zeros.
static size_t count_pairs(const uint64_t *changed, size_t set_count, size_t distance) {
  size_t shift = distance % SET_BITS;
  const uint64_t *above = changed + distance / SET_BITS;
  size_t pairs = 0;
  for (size_t i = 0; i < set_count; i++) {
    uint64_t shifted = above[i] >> shift | (shift ? above[i + 1] << (SET_BITS - shift) : 0);
    pairs += __builtin_popcountll(changed[i] & shifted);
  }
  return pairs;
}

// The distance at which changes repeat far more often than chance: this finds objects that have
// several changed fields, and a stride with some noise in it.
static size_t find_repeating_stride(const uint64_t *changed, size_t word_count,
                                    size_t changed_count) {
  enum { MIN_PAIRS = 6 };
  double chance = (double)changed_count / (double)word_count;
  size_t best_distance = 0;
  size_t best_pairs = 0;
  for (size_t distance = 2; distance <= MAX_STRIDE_BYTES / WORD_BYTES; distance++) {
    size_t pairs = count_pairs(changed, word_count / SET_BITS, distance);
    // A multiple of the stride matches about as well as the stride itself.
    if (pairs * 10 <= best_pairs * 11) continue;
    best_pairs = pairs;
    best_distance = distance;
  }
  bool is_significant = (double)best_pairs / (double)changed_count > (1 + chance) / 2;
  // One solid run repeats at every short distance, and is no stride.
  bool is_run = best_distance == 2 && count_pairs(changed, word_count / SET_BITS, 1) >= best_pairs;
  return is_significant && !is_run && best_pairs >= MIN_PAIRS ? best_distance * WORD_BYTES : 0;
}

PageDiff page_compare(const uint8_t *parent, const uint8_t *worker, size_t page_bytes) {
  size_t word_count = page_bytes / WORD_BYTES;
  size_t set_count = (word_count + MAX_STRIDE_BYTES / WORD_BYTES) / SET_BITS + 1;
  uint64_t *changed = g_new0(uint64_t, set_count);
  PageDiff diff = {PATTERN_IDENTICAL, 0, 0};
  Gaps runs = {};
  Gaps words = {};
  for (size_t word = 0; word < word_count; word++) {
    size_t start = word * WORD_BYTES;
    if (memcmp(parent + start, worker + start, WORD_BYTES) == 0) continue;
    changed[word / SET_BITS] |= UINT64_C(1) << word % SET_BITS;
    gaps_add(&words, start);
    for (size_t at = start; at < start + WORD_BYTES; at++) {
      if (parent[at] == worker[at]) continue;
      diff.differing_bytes++;
      if (at == 0 || parent[at - 1] == worker[at - 1]) gaps_add(&runs, at);
    }
  }

  if (diff.differing_bytes > page_bytes / 4) {
    diff.pattern = PATTERN_REWRITTEN;
  } else if (diff.differing_bytes > 0) {
    diff.stride_bytes = find_common_stride(&runs, MIN_STRIDE_BYTES);
    if (diff.stride_bytes <= WORD_BYTES)
      diff.stride_bytes = find_common_stride(&words, 2 * WORD_BYTES)
                              ?: find_repeating_stride(changed, word_count, words.count) ?: diff.stride_bytes;
    diff.pattern = diff.stride_bytes ? PATTERN_STRIDED : PATTERN_SCATTERED;
  }
  g_free(changed);
  return diff;
}

const char *pattern_get_name(Pattern pattern) {
  static const char *const names[PATTERN_COUNT] = {"identical", "strided", "scattered", "rewritten",
                                                   "collapsed"};
  return names[pattern];
}
