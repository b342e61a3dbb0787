// Memory control groups, version 1 or 2: which one a process is in, its charge and its limit.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  uint64_t charged_bytes;
  uint64_t anon_bytes;
  uint64_t file_cache_bytes; // Can be dropped. Without shared memory, which cannot.
  uint64_t shmem_bytes;
  uint64_t reclaimable_slab_bytes; // Version 1 does not report it.
  bool has_slab;
  uint64_t limit_bytes;         // The lowest among the group and its ancestors, or 0 for none.
  uint64_t unreclaimable_bytes; // What the kernel cannot drop in the group with that limit.
} CgroupMemory;

// The path of the memory cgroup in the text of /proc/PID/cgroup, or NULL.
char *cgroup_parse_path(const char *text);
char *cgroup_read_path(pid_t pid);

// Reads the group at `path`. False if it is not mounted here, or does not account for memory.
// For one thread only.
bool cgroup_read_memory(const char *path, CgroupMemory *memory);

// The same, given the text of /proc/self/mountinfo.
bool cgroup_read_memory_in(const char *mountinfo, const char *path, CgroupMemory *memory);
