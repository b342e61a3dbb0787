// The memory usage of processes: one by one, as a tree, in groups, and in total.
//
// Totals and groups add up proportional shares, so they count a shared page once.
#pragma once

#include "cli/process/procfs/process.h"
#include "cli/support/record.h"

typedef struct {
  pid_t pid, parent_pid;
  const char *name; // Borrowed from the Process.
  const char *user;
  ProcessState state;
  const char *status; // The name of `state`.
  OptionalCount vss_bytes, rss_bytes, pss_bytes, uss_bytes, swap_bytes, swap_pss_bytes;
  OptionalCount peak_rss_bytes, anon_bytes, file_bytes, shmem_bytes, hugetlb_bytes;
  char *command;
  char *cgroup; // Set by process_usages_read only.
  int depth;    // Set by process_usages_order_as_tree only.
} ProcessUsage;

// Takes a process whose usage has been read. Thread-safe.
ProcessUsage process_usage_get(const Process *process);
void process_usage_clear(ProcessUsage *usage);

// Reads each process's usage and cgroup, in parallel. Returns an array of ProcessUsage.
GArray *process_usages_read(const GPtrArray *processes);

// Puts each child after its parent, and keeps the order of siblings.
void process_usages_order_as_tree(GArray *usages);

// The sizes are unknown if no process was readable.
typedef struct {
  int process_count, unreadable_count;
  bool is_partial;
  OptionalCount pss_bytes, uss_bytes, swap_bytes, private_hugetlb_bytes, rss_sum_bytes;
  OptionalCount pss_anon_bytes, pss_file_bytes, pss_shmem_bytes;
} UsageTotal;

UsageTotal usage_total_compute(const GPtrArray *processes);

// A cgroup's own accounting.
typedef struct {
  OptionalCount charged_bytes, limit_bytes;
  OptionalCount anon_bytes, shmem_bytes, file_cache_bytes, reclaimable_slab_bytes;
} CgroupUsage;

CgroupUsage cgroup_usage_read(const char *path);

typedef enum : uint8_t { GROUP_BY_PROGRAM, GROUP_BY_USER, GROUP_BY_CGROUP, GROUP_NONE } Grouping;

typedef struct {
  char *name;
  UsageTotal total;
  CgroupUsage cgroup; // For GROUP_BY_CGROUP only.
} ProcessGroup;

// Returns an array of ProcessGroup.
GArray *process_groups_compute(const GPtrArray *processes, Grouping grouping);
