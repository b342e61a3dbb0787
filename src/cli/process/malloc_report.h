// A process's allocator, what glibc's malloc holds, and what to do about its free memory.
#pragma once

#include "cli/process/malloc/malloc_usage.h"
#include "cli/process/profile.h"

typedef struct {
  pid_t pid;
  const char *name;        // Borrowed from the Process.
  const char *allocator;   // NULL if unknown.
  OptionalCount arena_max; // Unknown if it is not set.
  // These are unknown unless the allocator is glibc's.
  OptionalCount in_use_bytes, mmapped_bytes, free_bytes, free_resident_bytes, trimmable_bytes;
  OptionalCount arena_count;
  OptionalBool is_approximate, is_fragmented;
  GArray *arenas;    // ArenaUsage
  GPtrArray *advice; // Sentences that the statistics support.
} MallocReport;

MallocReport *malloc_report_read(const Process *process, GError **error);
void malloc_report_free(MallocReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MallocReport, malloc_report_free)
