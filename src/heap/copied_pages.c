#include "heap/copied_pages.h"

#include "heap/object.h"
#include "platform/fork_probe.h"
#include "platform/memory.h"
#include "platform/page_tracking.h"
#include "platform/sandbox.h"

constexpr size_t MIN_INHERITED_BLOCKS = 32; // Rescanning less is cheaper than reading pagemap.

static size_t shared_bytes;
static void (*report)(struct range dirty);

void copied_pages_start(void) {
  shared_bytes = 0;
  if (heap.inherited_end >= MIN_INHERITED_BLOCKS) fork_probe_arm();
}

static uint64_t select_blocks(size_t word) {
  return block_set_select_untracked(word) & bits_get_word_mask(word, 0, heap.inherited_end);
}

// A page may be larger than a block.
static void record_copied_page(struct range page) {
  for (uintptr_t start = page.start, end; start < page.end; start = end) {
    size_t block = block_from_address(start);
    end = min_size(page.end, block_get_address(block + 1));
    if (!(select_blocks(block / 64) >> block % 64 & 1)) continue;
    report((struct range){start, end});
    shared_bytes = checked_subtract(shared_bytes, end - start);
  }
}

static bool report_copied_pages(void) {
  for (size_t word = 0; word * 64 < heap.inherited_end; word++) {
    uint64_t blocks = select_blocks(word);
    shared_bytes += count_bits(blocks) * (size_t)BLOCK_BYTES;
    if (blocks && !pages_each_unshared(block_get_range(word * 64 + find_lowest_bit(blocks),
                                                       word * 64 + find_highest_bit(blocks) + 1),
                                       record_copied_page))
      return false;
  }
  return true;
}

static void report_untrackable_blocks(void) {
  EACH_BLOCK_IN(BLOCKS_UNBARRIERED, block)
    if (span_get_type(block_get_span(block))->tracking == TRACK_NEVER)
      report(block_get_range(block, block + 1));
}

bool copied_pages_report(void (*visit)(struct range dirty)) {
  ASSERT_WORLD_STOPPED();
  report = visit;
  shared_bytes = 0;
  // The probe comes last, since a thread that is not stopped may fork meanwhile.
  bool is_exact = heap.inherited_below_epoch && heap.inherited_end >= MIN_INHERITED_BLOCKS &&
                  sandbox_get_level() != SANDBOX_TIGHTENED &&
                  memory_unmerge(block_get_range(0, round_up(heap.inherited_end, 64))) &&
                  report_copied_pages() && !fork_probe_may_have_forked();
  if (!is_exact) shared_bytes = 0;
  if (is_exact && heap.untrackable_bytes) report_untrackable_blocks();
  return is_exact;
}

size_t copied_pages_get_shared_bytes(void) {
  return shared_bytes;
}
