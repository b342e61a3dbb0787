#include "heap/blocks.h"

#include <string.h>

#include "platform/memory.h"
#include "support/settings.h"
#include "support/vector.h"

// Runs of up to this many blocks each have a hint of their own; longer ones share the last.
enum { HINTED_COUNTS = 16 };

// No run of n blocks of the set starts below hints[n - 1], unless it reaches `lowest_added`.
struct finder {
  enum block_set set;
  size_t hints[HINTED_COUNTS];
  size_t lowest_added;
  size_t lowest; // The hints say nothing of the blocks below this.
};

static struct finder idle_finder = {.set = BLOCKS_IDLE, .lowest_added = SIZE_MAX};
static struct finder free_finder = {.set = BLOCKS_FREE, .lowest_added = SIZE_MAX};
static struct vector small_paged_regions; // A bitmap.
static size_t fresh_bytes_since_decommit;
static size_t peak_span_bytes;
static size_t reserved_first, reserved_idle_bytes; // The idle blocks come first.

struct block_range {
  size_t first, end;
};

// A worker allocates above all that it inherited, so that one comparison tells the two apart.
static size_t get_lowest_block(void) {
  return heap.inherited_below_epoch && !heap.fill_any_hole ? heap.inherited_end : 0;
}

static size_t find_run(struct finder *finder, size_t count) {
  if (finder->lowest != get_lowest_block()) {
    finder->lowest = get_lowest_block();
    memset(finder->hints, 0, sizeof finder->hints);
  }
  if (finder->lowest_added != SIZE_MAX) {
    for (size_t i = 0; i < HINTED_COUNTS; i++)
      finder->hints[i] = min_size(finder->hints[i], saturating_subtract(finder->lowest_added, i));
    finder->lowest_added = SIZE_MAX;
  }
  const uint64_t *bits = heap.blocks[finder->set];
  size_t hinted_count = min_size(count, HINTED_COUNTS), *hint = &finder->hints[hinted_count - 1];
  bool hint_may_rise = true;
  for (size_t first = max_size(*hint, finder->lowest), end;; first = end) {
    first = bits_find(bits, first, heap.block_count, true);
    if (hint_may_rise) *hint = first;
    if (first + count > heap.block_count) return 0;
    end = bits_find(bits, first, first + count, false);
    if (end - first == count) return first;
    hint_may_rise &= end - first < hinted_count;
  }
}

static void record_added(struct finder *finder, size_t first) {
  finder->lowest_added = min_size(finder->lowest_added, first);
}

static void add_resident(size_t size_bytes) {
  heap.resident_bytes += size_bytes;
  heap.peak_resident_bytes = max_size(heap.peak_resident_bytes, heap.resident_bytes);
}

static bool has_small_pages(size_t region) {
  return region / 8 < small_paged_regions.capacity_bytes &&
         bit_test(small_paged_regions.items, region);
}

static void set_small_pages(size_t region, bool small) {
  if (!settings.huge_pages || has_small_pages(region) == small ||
      !vector_reserve(&small_paged_regions, region / 8 + sizeof(uint64_t)))
    return;
  bits_assign(small_paged_regions.items, region, region + 1, small);
  memory_allow_huge_pages(block_get_range(region * REGION_BLOCKS, (region + 1) * REGION_BLOCKS),
                          !small);
}

void blocks_avoid_huge_pages(size_t first, size_t end) {
  fresh_bytes_since_decommit = 0;
  for (size_t region = first / REGION_BLOCKS; region * REGION_BLOCKS < end; region++)
    set_small_pages(region, true);
}

// A heap that is growing again wants its huge pages back. The kernel may then fill the whole
// region, so its free blocks count as idle, to be returned once more if they stay unused.
static void restore_huge_pages(size_t region) {
  if (!has_small_pages(region) || heap.shared_below_epoch) return;
  set_small_pages(region, false);
  size_t first = region * REGION_BLOCKS;
  for (size_t word = first / 64; word < (first + REGION_BLOCKS) / 64; word++) {
    uint64_t added = heap.blocks[BLOCKS_FREE][word] & ~heap.blocks[BLOCKS_IDLE][word];
    heap.blocks[BLOCKS_IDLE][word] |= added;
    heap.idle_bytes += (size_t)count_bits(added) * BLOCK_BYTES;
    heap.resident_bytes += (size_t)count_bits(added) * BLOCK_BYTES;
  }
  record_added(&idle_finder, first);
}

static bool is_within_limit(size_t count) {
  return count <= saturating_subtract(heap_get_limit_bytes(), heap.span_bytes) / BLOCK_BYTES;
}

static struct block_run take(size_t first, size_t count) {
  ASSERT_HEAP_LOCKED();
  uint64_t *idle = heap.blocks[BLOCKS_IDLE];
  size_t end = first + count, idle_bytes = bits_count(idle, first, end) * BLOCK_BYTES;
  size_t fresh_bytes = count * BLOCK_BYTES - idle_bytes;
  struct block_run run = {.first = first};
  if (idle_bytes)
    run.dirty = block_get_range(bits_find(idle, first, end, true), bits_find_last(idle, end, true));
  bits_assign(idle, first, end, false);
  bits_assign(heap.blocks[BLOCKS_FREE], first, end, false);
  heap.idle_bytes = checked_subtract(heap.idle_bytes, idle_bytes);
  heap.span_bytes += count * BLOCK_BYTES;
  heap.used_bytes += count * BLOCK_BYTES;
  peak_span_bytes = max_size(peak_span_bytes, heap.span_bytes);
  if (!fresh_bytes) return run;

  // Idle blocks in the wrong places must not add to the peak.
  size_t surplus_bytes =
      saturating_subtract(heap.resident_bytes + fresh_bytes, heap.resident_target_bytes);
  if (surplus_bytes && heap.idle_bytes > REGION_BYTES / 2)
    blocks_decommit_idle(min_size(surplus_bytes, max_size(fresh_bytes, MIB)));
  add_resident(fresh_bytes);
  fresh_bytes_since_decommit += fresh_bytes;
  if (fresh_bytes_since_decommit >= REGION_BYTES)
    for (size_t region = first / REGION_BLOCKS; region * REGION_BLOCKS < end; region++)
      restore_huge_pages(region);
  return run;
}

static bool grow_to(size_t end) {
  if (end <= heap.block_count) return true;
  record_added(&free_finder, heap.block_count);
  return heap_grow(end - heap.block_count);
}

struct block_run blocks_take(size_t count) {
  if (!is_within_limit(count)) return (struct block_run){0};
  size_t first = count * BLOCK_BYTES <= heap.idle_bytes ? find_run(&idle_finder, count) : 0;
  if (!first) first = find_run(&free_finder, count);
  if (first) return take(first, count);
  return blocks_take_at(max_size(blocks_used_end(), get_lowest_block()), count);
}

struct block_run blocks_take_at(size_t first, size_t count) {
  size_t mapped_end = min_size(first + count, heap.block_count);
  if (!is_within_limit(count) ||
      bits_find(heap.blocks[BLOCKS_FREE], first, mapped_end, false) < mapped_end ||
      !grow_to(first + count))
    return (struct block_run){0};
  return take(first, count);
}

static void mark_free(size_t first, size_t count, bool is_idle) {
  bits_assign(heap.blocks[BLOCKS_FREE], first, first + count, true);
  record_added(&free_finder, first);
  if (!is_idle) return;
  bits_assign(heap.blocks[BLOCKS_IDLE], first, first + count, true);
  record_added(&idle_finder, first);
  heap.idle_bytes += count * BLOCK_BYTES;
}

void blocks_give(size_t first, size_t count) {
  ASSERT_HEAP_LOCKED();
  ASSERT_SLOW(bits_count(heap.blocks[BLOCKS_FREE], first, first + count) == 0);
  blocks_reuse_pages(first, count);
  mark_free(first, count, true);
  heap.span_bytes = checked_subtract(heap.span_bytes, count * BLOCK_BYTES);
  heap.used_bytes = checked_subtract(heap.used_bytes, count * BLOCK_BYTES);
}

static void record_decommitted(size_t size_bytes) {
  heap.resident_bytes = checked_subtract(heap.resident_bytes, size_bytes);
  heap.decommitted_total_bytes += size_bytes;
  fresh_bytes_since_decommit = 0;
}

// khugepaged would refill the released part of a region that keeps some of its pages.
static void choose_page_size(size_t region) {
  size_t first = region * REGION_BLOCKS, end = first + REGION_BLOCKS;
  set_small_pages(region, bits_find(heap.blocks[BLOCKS_FREE], first, end, false) < end ||
                              bits_find(heap.blocks[BLOCKS_IDLE], first, end, true) < end);
}

// The highest run of free blocks that ends in up to `max_bytes` of idle ones, below block `limit`.
static struct block_range find_idle_run(size_t limit, size_t max_bytes) {
  const uint64_t *free = heap.blocks[BLOCKS_FREE];
  size_t end = bits_find_last(heap.blocks[BLOCKS_IDLE], limit, true);
  if (!end) return (struct block_range){};
  size_t first = max_size(bits_find_last(free, end, false),
                          end - min_size((max_bytes - 1) / BLOCK_BYTES + 1, end));
  // A huge page may have made the free blocks just above resident too.
  return (struct block_range){first, bits_find(free, end, round_up(end, REGION_BLOCKS), false)};
}

static struct block_range align_to_pages(struct block_range run) {
  size_t page_blocks = divide_up(mapping_get_page_bytes(), BLOCK_BYTES);
  return (struct block_range){round_up(run.first, page_blocks), round_down(run.end, page_blocks)};
}

// Returns how many bytes were idle.
static size_t remove_idle(struct block_range run) {
  size_t size_bytes = bits_count(heap.blocks[BLOCKS_IDLE], run.first, run.end) * BLOCK_BYTES;
  bits_assign(heap.blocks[BLOCKS_IDLE], run.first, run.end, false);
  heap.idle_bytes = checked_subtract(heap.idle_bytes, size_bytes);
  record_decommitted(size_bytes);
  return size_bytes;
}

static void finish_decommit(struct block_range run) {
  heap_decommit_tables(run.first, run.end);
  for (size_t region = run.first / REGION_BLOCKS; region * REGION_BLOCKS < run.end; region++)
    choose_page_size(region);
}

size_t blocks_decommit_idle(size_t requested_bytes) {
  size_t released_bytes = 0;
  for (size_t limit = heap.block_count; released_bytes < requested_bytes;) {
    struct block_range found = find_idle_run(limit, requested_bytes - released_bytes);
    struct block_range run = align_to_pages(found);
    if (!found.end) break;
    limit = found.first;
    if (run.first >= run.end || !memory_decommit(block_get_range(run.first, run.end))) continue;
    released_bytes += remove_idle(run);
    finish_decommit(run);
  }
  return released_bytes;
}

size_t blocks_reserve_idle(size_t max_bytes, struct range *addresses) {
  if (heap.reserved_bytes) return 0;
  const uint64_t *idle = heap.blocks[BLOCKS_IDLE];
  struct block_range run = find_idle_run(heap.block_count, max_bytes);
  run.first = max_size(run.first, bits_find_last(idle, bits_find_last(idle, run.end, true), false));
  run = align_to_pages(run);
  reserved_idle_bytes = run.first < run.end ? remove_idle(run) : 0;
  if (!reserved_idle_bytes) return 0;
  reserved_first = run.first;
  heap.reserved_bytes = (run.end - run.first) * BLOCK_BYTES;
  bits_assign(heap.blocks[BLOCKS_FREE], run.first, run.end, false);
  *addresses = block_get_range(run.first, run.end);
  return reserved_idle_bytes;
}

void blocks_end_reservation(bool is_decommitted) {
  struct block_range run = {reserved_first, reserved_first + heap.reserved_bytes / BLOCK_BYTES};
  if (!heap.reserved_bytes) return;
  heap.reserved_bytes = 0;
  mark_free(run.first, run.end - run.first, false);
  if (is_decommitted) return finish_decommit(run);
  mark_free(run.first, reserved_idle_bytes / BLOCK_BYTES, true);
  add_resident(reserved_idle_bytes);
  heap.decommitted_total_bytes -= reserved_idle_bytes;
}

void blocks_decommit_pages(size_t block, unsigned pages) {
  size_t page_bytes = mapping_get_page_bytes();
  uint64_t fresh = pages & ~heap.decommitted_pages[block];
  if (!fresh) return;
  set_small_pages(block / REGION_BLOCKS, true);
  while (fresh) {
    struct bit_run run = take_bit_run(&fresh);
    uintptr_t start = block_get_address(block) + run.first * page_bytes;
    if (!memory_decommit((struct range){start, start + run.count * page_bytes})) return;
    heap.decommitted_pages[block] |= (uint8_t)(make_low_mask(run.count) << run.first);
    record_decommitted(run.count * page_bytes);
  }
}

void blocks_reuse_pages(size_t first, size_t count) {
  for (uint8_t *pages = heap.decommitted_pages + first; count--; pages++) {
    if (!*pages) continue;
    add_resident(count_bits(*pages) * mapping_get_page_bytes());
    *pages = 0;
  }
}

size_t blocks_take_peak_bytes(void) {
  size_t peak_bytes = peak_span_bytes;
  peak_span_bytes = heap.span_bytes;
  return peak_bytes;
}
