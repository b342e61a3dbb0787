// Measures one arena of glibc's malloc while the process goes on changing it.
//
// The free lists give the exact answer in time proportional to the number of free chunks. If they
// change under the reader, or are very long, the arena's heaps are scanned in address order
// instead, which a concurrent change disturbs only locally.
#pragma once

#include "cli/process/malloc/glibc_layout.h"
#include "cli/process/malloc/heap_pages.h"

typedef struct {
  uint64_t index; // 0 for the main arena, then in order of creation.
  OptionalAddress address;
  uint64_t thread_count;
  uint64_t system_bytes; // What it has from the kernel: the next two added up.
  uint64_t in_use_bytes, free_bytes;
  uint64_t free_resident_bytes, trimmable_bytes;
  bool is_approximate; // Part of it changed while it was read, or is swapped out or corrupt.
} ArenaUsage;

// Reads the arena at `address`, and stores the address of the next one in the ring. Returns false
// if there is no readable arena.
[[nodiscard]] bool arena_read(const GlibcMalloc *glibc, HeapPages *pages, uint64_t address,
                              ArenaUsage *usage, uint64_t *next_address);
