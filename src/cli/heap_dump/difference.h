// The difference between two dumps. Objects may have moved, so entries are matched by name.
#pragma once

#include "cli/heap_dump/summary.h"

typedef struct {
  uint64_t value; // In the later dump.
  int64_t change;
} Delta;

//           name      qualifier  primary         secondary
//   roots   name      kind       retained bytes  nearest bytes
//   types   name      NULL       bytes           objects
//   sites   function  caller     live bytes      allocated bytes
typedef struct {
  const char *name, *qualifier;
  Delta primary, secondary;
} HeapChange;

typedef struct {
  const char *earlier_time, *time;
  Delta live_bytes, object_count;
  GArray *roots, *types, *sites; // HeapChange: those that changed, greatest growth first.
} HeapDifference;

// The result borrows text from both summaries.
HeapDifference heap_difference_compute(const HeapSummary *earlier, const HeapSummary *later);
void heap_difference_truncate(HeapDifference *difference, size_t max_rows);
void heap_difference_clear(HeapDifference *difference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeapDifference, heap_difference_clear)
