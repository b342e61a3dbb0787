// Why an object is alive: a shortest path to it from a root.
#pragma once

#include "cli/heap_dump/summary.h"

// Finds the object at an address such as 0x1800000a0, or a typical one of a type: under the root
// that holds most of that type, the median by address.
[[nodiscard]] bool retaining_path_find_target(const Graph *graph, const char *query,
                                              uint32_t *object, GError **error);

// The middle of a long path is one step whose type is "...".
typedef struct {
  ObjectSummary object; // The first of `object_count` like objects in a row.
  uint64_t object_count;
  OptionalCount offset; // Of the reference, in the step before.
  const char *nearby_text;
} PathStep;

typedef struct {
  ObjectSummary object; // Only `root` is set if the retainer is a root.
  const char *nearby_text;
} Retainer;

// It owns its text, so it outlives the dump and the graph.
typedef struct {
  GStringChunk *strings;
  const char *root, *root_kind;
  uint64_t length;
  GArray *steps; // PathStep, from the root down.
  // If other roots reach the object too: where their paths join this one, and what refers to that.
  OptionalAddress shared_object;
  GArray *other_retainers; // Retainer
} RetainingPath;

RetainingPath *retaining_path_build(const Graph *graph, const AllocationProfile *profile,
                                    uint32_t object);
void retaining_path_free(RetainingPath *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RetainingPath, retaining_path_free)
