// Handing out runs of free blocks, and returning idle ones to the kernel.
//
// The lowest run that fits is taken, and resident blocks before fresh ones. That keeps the young
// generation in the same cached memory, and lets the top of the heap go back first.
#pragma once

#include "heap/heap.h"

struct block_run {
  size_t first;       // 0 if the heap is at its limit or the kernel refused.
  struct range dirty; // Covers all of the run that is not known to be zero.
};

struct block_run blocks_take(size_t count);

// Takes exactly these blocks, if they are free or not yet mapped.
struct block_run blocks_take_at(size_t first, size_t count);

// All blocks from this one up are free.
static inline size_t blocks_used_end(void) {
  return bits_find_last(heap.blocks[BLOCKS_FREE], heap.block_count, false);
}

void blocks_give(size_t first, size_t count);

// Returns idle blocks to the kernel from the top down, and says how many bytes went.
size_t blocks_decommit_idle(size_t requested_bytes);

// Takes the highest run of idle blocks out of use, so that the caller can decommit `*addresses`
// without the lock. Returns how many bytes were idle, or 0 if there is no run or another is
// reserved.
size_t blocks_reserve_idle(size_t max_bytes, struct range *addresses);

// Frees the reserved run, if there is one.
void blocks_end_reservation(bool is_decommitted);

// Returns pages inside a span. `pages` is a mask over the block's pages.
void blocks_decommit_pages(size_t block, unsigned pages);

// Counts the returned pages of these blocks as resident again.
void blocks_reuse_pages(size_t first, size_t count);

// Keeps khugepaged from copying or refilling the regions of these blocks.
void blocks_avoid_huge_pages(size_t first, size_t end);

// The most that spans have needed since the last call.
size_t blocks_take_peak_bytes(void);
