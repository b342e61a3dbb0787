// What the processes of a tree share, what each worker has made private, and what a worker costs.
#pragma once

#include "cli/process/sharing/capacity.h"
#include "cli/process/sharing/diagnosis.h"
#include "cli/process/usage.h"

// The private pages in one area, of one worker or as the mean over all workers.
typedef struct {
  size_t area_index;
  char *label;
  const char *kind;
  OptionalAddress start;
  uint64_t inherited_bytes, private_bytes, copied_bytes, new_bytes;
  // One character for each run of inherited pages: '.' none copied, ':' under half, '+' most, '#'
  // all. NULL if nothing is inherited.
  char *page_map;
} AreaSummary;

typedef struct {
  AreaSummary mean;
  CopyStatistics copies; // Empty unless the pages were compared.
} AreaReport;

typedef enum : uint8_t { ROLE_PARENT, ROLE_WORKER, ROLE_HELPER } MemberRole;

typedef struct {
  ProcessUsage usage;
  MemberRole role;
  const char *role_name;
  OptionalCount shared_bytes, copied_bytes, new_bytes;
  OptionalBool is_cold;     // Of a worker: see capacity.h.
  GArray *areas;            // AreaSummary, by falling private size. Empty unless it is a worker.
  const char *largest_area; // The label of the first, or NULL.
} TreeMember;

typedef struct {
  GArray *members; // TreeMember: the parent, the workers, and then the helpers.
  uint64_t worker_count;
  bool has_forked_workers;
  UsageTotal total;
  uint64_t shared_bytes;
  WorkerCapacity capacity;
  GArray *areas; // AreaReport, by falling private size.
  OptionalBool is_preloaded;
  char *advice; // On the memory that workers allocated themselves, or NULL if that is small.
  bool has_diagnosis;
  Diagnosis diagnosis;
} SharingReport;

// `limit_bytes` is the limit for the whole tree, or 0 for that of the parent's cgroup. `tree` must
// outlive the report.
SharingReport *sharing_report_build(const ProcessTree *tree, uint64_t limit_bytes);
void sharing_report_free(SharingReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SharingReport, sharing_report_free)
