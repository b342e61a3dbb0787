// Classifies one worker's private pages against the pages inherited from its parent.
//
// A private page is a copy if the parent has a page at the same address, and new otherwise.
#pragma once

#include "cli/process/sharing/inheritance.h"
#include "cli/process/sharing/page_diff.h"

enum { PAGE_MAP_CELLS = 64 };

// What comparing copies with the parent's pages showed.
typedef struct {
  uint64_t page_counts[PATTERN_COUNT];
  uint64_t differing_bytes;
  GHashTable *strides; // Stride in bytes -> pages; NULL if there is none.
} PageComparison;

typedef struct {
  uint64_t copied_bytes;
  uint64_t new_bytes;
  uint32_t copies_in_cell[PAGE_MAP_CELLS]; // The area's pages, in order, fill the cells evenly.
  PageComparison comparison;
} AreaUsage;

// Returns an array with an AreaUsage pointer for each area, NULL where the worker has nothing
// private. Compares about `pages_to_compare` of the copies, spread evenly; none if that is zero.
GPtrArray *private_pages_scan(const Inheritance *inheritance, const Process *worker,
                              size_t pages_to_compare, GError **error);

void area_usage_add(AreaUsage *total, const AreaUsage *usage);
void area_usage_clear(AreaUsage *usage);

// How many cells an area's page map has.
static inline size_t area_get_cell_count(const Area *area) {
  return MIN(area->page_count, (size_t)PAGE_MAP_CELLS);
}
