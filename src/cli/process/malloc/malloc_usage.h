// The in-use and free memory of glibc's malloc in another process, which is not stopped or changed.
//
// The statistics are mallinfo2's: in use is uordblks + hblkhd, and free is fordblks. So chunks in a
// thread's cache count as in use.
#pragma once

#include "cli/process/malloc/arena.h"
#include "cli/process/malloc/totals.h"

typedef struct {
  GArray *arenas; // ArenaUsage, by index.
  MallocTotals totals;
  uint64_t mmapped_bytes; // The part of the bytes in use that is in no arena.
  bool is_approximate;
} MallocUsage;

// Returns NULL if an arena is unreadable.
MallocUsage *malloc_usage_read(const Target *target, const GlibcMalloc *glibc, GError **error);
void malloc_usage_free(MallocUsage *usage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MallocUsage, malloc_usage_free)
