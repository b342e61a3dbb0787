// What glibc's malloc holds in one process, as a sampler records it.
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t in_use_bytes;        // Allocated chunks, those with their own mapping included.
  uint64_t free_bytes;          // Free chunks in the arenas, resident or not.
  uint64_t free_resident_bytes; // The part of `free_bytes` that costs memory: fragmentation.
  uint64_t trimmable_bytes;     // The part of that which malloc_trim(0) would release.
  uint64_t arena_count;         // The main arena included.
} MallocTotals;
