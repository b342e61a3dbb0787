// From a comparison of copied pages to statistics, a cause, and the runtime's known remedy.
#pragma once

#include "cli/process/sharing/private_pages.h"
#include "cli/support/record.h"

// Strides on a smaller fraction of the pages are left out, which bounds their number.
constexpr size_t MAX_STRIDES = 50;

typedef struct {
  uint64_t stride_bytes;
  double fraction; // Of the compared pages.
} StrideFraction;

// If `compared_bytes` is 0, `differing_fraction` is NAN and the later fields are zero.
typedef struct {
  uint64_t compared_bytes, differing_bytes;
  double differing_fraction;
  const char *pattern;        // The name of the most common one.
  OptionalCount stride_bytes; // The most common one, if that pattern is PATTERN_STRIDED.
  double pattern_fractions[PATTERN_COUNT];
  size_t stride_count;
  StrideFraction strides[MAX_STRIDES]; // Most common first.
} CopyStatistics;

CopyStatistics copy_statistics_compute(const PageComparison *comparison, uint64_t page_bytes);

typedef enum : uint8_t {
  COPY_CAUSE_NONE,
  COPY_CAUSE_METADATA,
  COPY_CAUSE_SCATTERED,
  COPY_CAUSE_DATA,
  COPY_CAUSE_HUGE_PAGES,
  COPY_CAUSE_NOT_PRELOADED,
} CopyCause;

typedef struct {
  CopyCause cause;
  const char *cause_name, *explanation;
  const char *runtime, *remedy; // Either may be NULL.
  CopyStatistics statistics;
} Diagnosis;

// `comparison` covers all workers. `max_copied_bytes` is the most that any one has copied.
Diagnosis diagnosis_compute(const PageComparison *comparison, uint64_t max_copied_bytes,
                            const Inheritance *inheritance);

// Replaces the cause, for workers that had next to nothing to inherit.
void diagnosis_set_not_preloaded(Diagnosis *diagnosis, const char *remedy);
