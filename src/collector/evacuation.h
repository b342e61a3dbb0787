// Copying objects out of the sparsest spans of each pool into the holes of its fullest.
//
// During a compaction, an object whose bit is set in BITMAP_SCRATCH is pinned, and a free slot
// whose bit is set has been vacated. A vacated slot keeps its contents until every reference has
// been updated, since a trace function may read one object to learn the layout of another.
//
// Copy-on-write shared spans take no part, and neither do those that hold a stopped thread's run.
#pragma once

#include "heap/span.h"

struct evacuation_rule {
  enum {
    EVACUATE_SPARSE,    // Spans that are at most half full.
    EVACUATE_ANY_HOLE,  // All that are not full.
    EVACUATE_EVERYTHING // All, into new spans.
  } extent;
  uint32_t unused_collections; // Only those from which no slot was taken for this long.
};

bool evacuation_has_movable_pool(void);

// As if nothing were pinned. It needs no pause.
struct evacuation_estimate {
  size_t freed_bytes, moved_bytes, span_count;
};
struct evacuation_estimate evacuation_estimate(struct evacuation_rule rule);

// Returns the bytes moved. If memory runs out it moves less.
size_t evacuation_run(struct evacuation_rule rule);

// Between those two: where an address in a vacating block now is.
uintptr_t evacuation_forward(uintptr_t address);

void evacuation_finish(struct evacuation_rule rule);

// What the verifier fills vacated slots with. It is no valid address, with or without a tag.
#define VACATED_WORD ((uintptr_t)0xdeaddeaddeaddea0)
