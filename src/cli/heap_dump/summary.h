// What holds the memory in a dump. A summary owns its text, so it outlives the dump and the graph.
#pragma once

#include "cli/heap_dump/allocation_sites.h"
#include "cli/support/record.h"

typedef struct {
  const char *name, *kind;
  uint64_t retained_bytes;
  uint64_t nearest_bytes; // Of the objects whose shortest path starts at this root.
} RootSummary;

typedef struct {
  OptionalAddress address;
  const char *type;
  OptionalCount size_bytes, retained_bytes;
  const char *root; // The nearest.
  const char *site; // The function that allocated it, if it was sampled.
} ObjectSummary;

typedef struct {
  const char *name;
  const char *site; // The function that allocated most of it, or NULL.
  uint64_t object_count, size_bytes;
} TypeSummary;

typedef struct {
  OptionalCount slot_bytes; // Unknown for the one class of all large objects.
  uint64_t block_bytes, live_bytes, garbage_bytes, free_bytes, released_bytes;
  double fragmentation; // The free fraction of the resident bytes.
} SizeClassSummary;

// Each array has its largest entry first.
typedef struct {
  GStringChunk *strings;
  const char *program, *time, *reason;
  uint64_t pid;
  bool has_contents;
  uint64_t live_bytes, object_count, garbage_bytes, free_bytes, block_bytes;
  uint64_t shared_bytes; // Reachable from several roots, so retained by none.
  GArray *roots;         // RootSummary
  GArray *objects;       // ObjectSummary
  GArray *types;         // TypeSummary
  GArray *sites;         // AllocationSite
  GArray *size_classes;  // SizeClassSummary
} HeapSummary;

HeapSummary *heap_summary_build(const Graph *graph, const AllocationProfile *profile,
                                size_t max_objects);
void heap_summary_truncate(HeapSummary *summary, size_t max_rows);
void heap_summary_free(HeapSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapSummary, heap_summary_free)

// The result's text is stored in `strings`.
ObjectSummary object_summarise(const Graph *graph, const AllocationProfile *profile,
                               uint32_t object, GStringChunk *strings);

// g_string_chunk_insert_const for text that may be NULL.
static inline const char *intern_text(GStringChunk *strings, const char *text) {
  return text ? g_string_chunk_insert_const(strings, text) : nullptr;
}
