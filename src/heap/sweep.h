// Before a trace, recording which objects it must reach; after it, freeing those that it did not.
//
// Both read and write side tables only, apart from calling a type's on_death.
#pragma once

#include "heap/span.h"

// Records every young object as unmarked, and returns the range of blocks that holds them.
struct range sweep_prepare_young(void);

struct young_sweep {
  size_t new_survivor_bytes;  // Survived their first collection.
  size_t aged_survivor_bytes; // Survived another.
  size_t promoted_bytes;      // The part of both that is now old.
};

// Objects that have now survived `tenuring_threshold` collections become old. The age bitmaps that
// this needs must be mapped: see sweep_allow_threshold.
//
// The first sweeps the bitmaps of the spans that start in [first, end), on any worker. Once it has
// covered the heap, the second calls death callbacks, updates the lists and adds to `totals`.
struct young_sweep sweep_young_blocks(size_t first, size_t end, unsigned tenuring_threshold);
void sweep_finish_young(unsigned tenuring_threshold, struct young_sweep *totals);

// The highest threshold up to the one requested that there is memory for.
unsigned sweep_allow_threshold(unsigned requested);

// Makes every young object old, alive or not.
void sweep_promote_all(void);

// Records the span's old objects as unmarked. Any worker may do so.
void sweep_prepare_old(size_t span);

// Frees the span's unmarked old objects, and returns the bytes of old objects left.
size_t sweep_old(size_t span);

// On any worker, in a pause that has no young object: the part of sweep_old that is on bitmaps.
void sweep_old_in_advance(size_t span);
