// Where a dump's sampled objects were allocated. Every size here is an estimate.
#pragma once

#include "cli/heap_dump/graph.h"

// One function and its caller.
typedef struct {
  const char *function;
  const char *caller; // Or NULL.
  uint64_t live_bytes, allocated_bytes, sample_count;
} AllocationSite;

typedef struct {
  GArray *sites;         // AllocationSite, by falling live size.
  const char **by_group; // The function that allocated most of each group, or NULL.
  GHashTable *by_object; // The function that allocated each sampled object.
  GStringChunk *strings;
} AllocationProfile;

AllocationProfile *allocation_profile_build(const Graph *graph);
void allocation_profile_free(AllocationProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AllocationProfile, allocation_profile_free)
