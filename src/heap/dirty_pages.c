#include "heap/dirty_pages.h"

#include "heap/copied_pages.h"
#include "heap/object.h"
#include "platform/memory.h"
#include "platform/page_tracking.h"
#include "platform/pinned_memory.h"
#include "platform/sandbox.h"
#include "platform/tools.h"
#include "support/settings.h"
#include "support/vector.h"

// Protecting this much again costs about as much as another system call.
enum { MAX_MERGED_GAP_BLOCKS = 16 };

// With less to track, rescanning it all is cheaper than asking.
enum { MIN_TRACKED_BLOCKS = 16 };

static const char *refusal;        // Why tracking is unavailable in this process.
static bool is_suspended;          // No page is protected anew, because some may be pinned.
static size_t covered_blocks;      // Zero while the kernel is not in use.
static struct vector dirty_ranges; // Of struct range: to be protected again.
static size_t fault_count;
static size_t expected_first, expected_end;
static void (*report)(struct range);

bool dirty_pages_is_tracking(void) {
  return covered_blocks != 0;
}

bool dirty_pages_can_track(void) {
  return settings.kernel_tracking && !refusal && !tools_has_valgrind;
}

bool dirty_pages_is_suspended(void) {
  return is_suspended;
}

size_t dirty_pages_get_fault_count(void) {
  return fault_count;
}

static void remove(void) {
  bits_assign(heap.blocks[BLOCKS_TRACKED], 0, heap.block_count, false);
  covered_blocks = dirty_ranges.count = fault_count = 0;
}

static bool is_allowed(void) {
  if (sandbox_get_level() == SANDBOX_NONE || settings_is_explicit("kernel-tracking")) return true;
  refusal = sandbox_describe();
  return false;
}

static bool is_usable(void) {
  return is_allowed() && write_protection_is_intact();
}

// Pages that stay protected cost one more fault each, which the kernel resolves by itself.
void dirty_pages_stop_tracking(void) {
  if (!dirty_pages_is_tracking()) return;
  if (is_allowed()) write_protection_close(block_get_range(0, covered_blocks));
  remove();
}

void dirty_pages_after_fork(void) {
  pages_after_fork();
  if (dirty_pages_is_tracking()) remove();
}

static bool are_all_tracked(size_t first, size_t end) {
  return first >= end || bits_find(heap.blocks[BLOCKS_TRACKED], first, end, false) == end;
}

static void record_dirty_range(struct range range) {
  report(range);
  fault_count += divide_up(range.end - range.start, mapping_get_page_bytes());
  struct range *last =
      dirty_ranges.count ? (struct range *)dirty_ranges.items + dirty_ranges.count - 1 : nullptr;
  if (last && range.start - last->end <= MAX_MERGED_GAP_BLOCKS * BLOCK_BYTES &&
      are_all_tracked(block_from_address(last->end), block_from_address(range.start))) {
    last->end = range.end;
    return;
  }
  // A run that is not remembered stays unprotected, and is reported again.
  struct range *run = VECTOR_ADD(&dirty_ranges, struct range);
  if (run) *run = range;
}

// The kernel also reports the untracked blocks between the tracked ones.
static void record_scanned(struct range range) {
  const uint64_t *tracked = heap.blocks[BLOCKS_TRACKED];
  size_t limit = block_from_address(range.end - 1) + 1;
  for (size_t first = block_from_address(range.start), end;
       (first = bits_find(tracked, first, limit, true)) < limit; first = end) {
    end = bits_find(tracked, first, limit, false);
    record_dirty_range((struct range){max_size(range.start, block_get_address(first)),
                                      min_size(range.end, block_get_address(end))});
  }
}

void dirty_pages_report(void (*visit)(struct range written)) {
  const uint64_t *tracked = heap.blocks[BLOCKS_TRACKED];
  size_t first = block_set_next(BLOCKS_TRACKED, 0);
  report = visit;
  dirty_ranges.count = fault_count = 0;
  if (first &&
      !(is_usable() && write_protection_scan(
                           block_get_range(first, bits_find_last(tracked, heap.block_count, true)),
                           record_scanned)))
    dirty_pages_stop_tracking();
  bool is_protected = dirty_pages_is_tracking() && !is_suspended;
  size_t reported_end = !is_protected && copied_pages_report(visit) ? heap.inherited_end : 0;
  for (size_t word = reported_end / 64; word < heap.block_count / 64; word++) {
    for (uint64_t blocks =
             block_set_select_untracked(word) & ~bits_get_word_mask(word, 0, reported_end);
         blocks;) {
      struct bit_run run = take_bit_run(&blocks);
      visit(block_get_range(word * 64 + run.first, word * 64 + run.first + run.count));
    }
  }
}

static bool is_profitable_to_track(size_t block) {
  size_t span = block_get_span(block);
  const struct span *state = &heap.spans[span];
  bool being_filled = state->state == SPAN_LISTED && heap.collection_count - state->taken_at <= 1;
  return state->has_old && !being_filled && span_get_type(span)->tracking == TRACK_PAGES;
}

static uint64_t select_blocks_to_track(size_t word) {
  uint64_t chosen = 0;
  uint64_t blocks = block_set_select_untracked(word);
  for (; blocks; blocks &= blocks - 1)
    if (is_profitable_to_track(word * 64 + find_lowest_bit(blocks))) chosen |= blocks & -blocks;
  return chosen;
}

static uint64_t select_blocks_to_untrack(size_t word) {
  return heap.blocks[BLOCKS_TRACKED][word] & ~heap.blocks[BLOCKS_UNBARRIERED][word];
}

static bool set_tracked(size_t first, size_t end, bool tracked) {
  if (first == end) return true;
  bits_assign(heap.blocks[BLOCKS_TRACKED], first, end, tracked);
  // A page that an untracked block shares with a tracked one is just reported more often.
  return write_protection_protect(block_get_range(first, end), tracked);
}

static bool set_all_tracked(uint64_t (*choose)(size_t word), bool tracked) {
  size_t first = 0, end = 0;
  for (size_t word = 0; word < heap.block_count / 64; word++) {
    for (uint64_t blocks = choose(word); blocks;) {
      struct bit_run run = take_bit_run(&blocks);
      if (word * 64 + run.first != end) {
        if (!set_tracked(first, end, tracked)) return false;
        first = word * 64 + run.first;
      }
      end = word * 64 + run.first + run.count;
    }
  }
  return set_tracked(first, end, tracked);
}

static size_t count_blocks(uint64_t (*choose)(size_t word), size_t enough) {
  size_t count = 0;
  for (size_t word = 0; word < heap.block_count / 64 && count < enough; word++)
    count += count_bits(choose(word));
  return count;
}

static bool protect_again(void) {
  VECTOR_EACH(struct range, run, &dirty_ranges)
    if (!write_protection_protect(*run, true)) return false;
  return true;
}

void dirty_pages_rearm(size_t known_thread_count) {
  if (!dirty_pages_can_track()) return dirty_pages_stop_tracking();
  if (dirty_pages_is_tracking()) {
    if (!dirty_ranges.count && !count_blocks(select_blocks_to_track, 1) &&
        !count_blocks(select_blocks_to_untrack, 1))
      return;
    if (!is_usable()) dirty_pages_stop_tracking();
  }
  if (!dirty_pages_is_tracking()) {
    size_t enough = settings.young_bytes || settings.stress_allocations ? 1 : MIN_TRACKED_BLOCKS;
    if (count_blocks(select_blocks_to_track, enough) < enough) return;
    if (!is_allowed() || (refusal = write_protection_open())) return;
  }
  size_t uncovered = covered_blocks;
  covered_blocks = heap.block_count;
  bool done = uncovered == covered_blocks ||
              write_protection_register(block_get_range(uncovered, covered_blocks));
  // Pinning a page counts as a write, but later writes through the pin leave no trace. So while
  // anything is pinned, no page may be protected anew.
  is_suspended = pinned_memory_may_exist(known_thread_count);
  if (done && !is_suspended)
    done = protect_again() && set_all_tracked(select_blocks_to_track, true);
  if (!done || !set_all_tracked(select_blocks_to_untrack, false)) dirty_pages_stop_tracking();
  dirty_ranges.count = 0;
}

void dirty_pages_apply_expected(void) {
  if (expected_first == expected_end) return;
  if (dirty_pages_is_tracking() &&
      !(is_usable() && set_tracked(expected_first, expected_end, false)))
    dirty_pages_stop_tracking();
  expected_first = expected_end = 0;
}

void dirty_pages_expect_writes(size_t first, size_t count) {
  size_t end = first + count;
  if (bits_find(heap.blocks[BLOCKS_TRACKED], first, end, true) == end) return;
  if (first != expected_end) {
    dirty_pages_apply_expected();
    expected_first = first;
  }
  expected_end = end;
}

const char *dirty_pages_describe_limitation(void) {
  if (!settings.kernel_tracking) return "kernel-tracking is off";
  if (tools_has_valgrind) return "Valgrind is running";
  if (!refusal && is_allowed() && !dirty_pages_is_tracking() &&
      !(refusal = write_protection_open()))
    write_protection_close((struct range){});
  return refusal ? refusal : is_suspended ? "memory may be pinned for I/O" : nullptr;
}
