// A listing of processes, with their total beside the memory of the machine and of their cgroup.
#pragma once

#include "cli/process/procfs/meminfo.h"
#include "cli/process/usage.h"

// In this order, the parts take their bytes from the total until none is left.
typedef enum : uint8_t {
  MACHINE_LISTED, // The PSS of the listed processes.
  MACHINE_FREE,
  MACHINE_OTHER_ANON,
  MACHINE_OTHER_SHMEM,
  MACHINE_OTHER_FILE_CACHE,
  MACHINE_RECLAIMABLE_SLAB,
  MACHINE_HUGETLB,
  MACHINE_KERNEL,
  MACHINE_UNACCOUNTED,
  MACHINE_PART_COUNT,
} MachinePart;

typedef struct {
  uint64_t total_bytes, available_bytes, swap_total_bytes, swap_used_bytes;
  uint64_t part_bytes[MACHINE_PART_COUNT]; // These add up to `total_bytes` exactly.
} MachineUsage;

MachineUsage machine_usage_compute(const MachineMemory *machine, const UsageTotal *listed);

typedef struct {
  GArray *processes; // ProcessUsage
  Grouping grouping;
  GArray *groups; // ProcessGroup; empty for GROUP_NONE.
  UsageTotal total;
  MachineUsage machine;
  char *cgroup_path; // The cgroup that all the processes share, or NULL.
  CgroupUsage cgroup;
} ProcessListing;

// `processes` must outlive the listing.
ProcessListing *process_listing_read(const GPtrArray *processes, Grouping grouping, GError **error);
void process_listing_free(ProcessListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessListing, process_listing_free)
