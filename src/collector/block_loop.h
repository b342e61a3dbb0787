// Sharing a pass over the heap's spans between the workers of a pause.
#pragma once

#include "heap/heap.h"
#include "trace/parallel_loop.h"

// `body` gets ranges of blocks, and handles the members of `set` in them.
static inline void block_loop_run(enum block_set set, loop_body_fn body, void *context) {
  constexpr size_t MIN_SHARED_SPANS = 512; // Fewer take less time than waking a helper.
  parallel_loop_run(heap.block_count, REGION_BLOCKS,
                    bits_count(heap.blocks[set], 0, heap.block_count) >= MIN_SHARED_SPANS, body,
                    context);
}
