// A process's mappings and their exact use of memory, from /proc/PID/smaps and smaps_rollup.
//
// Either file makes the kernel walk the target's page tables, which holds up its mmap calls.
// For cheap counters, see process.h.
#pragma once

#include "cli/process/procfs/fields.h"

#include <sys/types.h>

// Hugetlb pages are in none of the other fields.
typedef struct {
  uint64_t rss_bytes;
  uint64_t pss_bytes;
  uint64_t uss_bytes;
  uint64_t anonymous_bytes; // The part of RSS that no file or shared memory backs.
  uint64_t pss_anon_bytes;  // These three parts of PSS are only in the rollup.
  uint64_t pss_file_bytes;
  uint64_t pss_shmem_bytes;
  uint64_t swap_bytes;
  uint64_t swap_pss_bytes;
  uint64_t transparent_huge_bytes; // Part of RSS.
  uint64_t private_hugetlb_bytes;
  uint64_t shared_hugetlb_bytes;
  uint64_t missing_fields; // Those that the kernel did not report: read them with PROCFS_GET.
} MemoryUsage;

typedef struct {
  uint64_t start;
  uint64_t end;
  uint64_t file_offset;
  uint64_t inode;
  dev_t device;
  char permissions[5]; // "rw-p"
  char *path;          // "" if anonymous. Without " (deleted)".
  bool deleted;
  bool is_device;    // Reading it can have effects.
  bool is_hugetlb;   // From the pool of explicit huge pages.
  bool no_reserve;   // MAP_NORESERVE
  bool no_huge_page; // MADV_NOHUGEPAGE, or MAP_STACK since Linux 6.7.
  MemoryUsage usage;
} Mapping;

void memory_usage_add(MemoryUsage *total, const MemoryUsage *usage);

// Parses the text of smaps or maps into Mappings that rise and do not overlap.
GArray *smaps_parse(const char *text);
GArray *smaps_read(pid_t pid, GError **error);

MemoryUsage smaps_rollup_parse(const char *text);
[[nodiscard]] bool smaps_rollup_read(pid_t pid, MemoryUsage *usage, GError **error);

// The mapping that holds the address, or NULL.
const Mapping *mappings_find(const GArray *mappings, uint64_t address);

static inline bool mapping_is_anonymous(const Mapping *mapping) {
  return !mapping->path[0] || g_str_has_prefix(mapping->path, "[anon:");
}

static inline bool mapping_is_all_resident(const Mapping *mapping) {
  return mapping->usage.rss_bytes == mapping->end - mapping->start;
}

static inline bool mapping_is_inaccessible(const Mapping *mapping) {
  return g_str_has_prefix(mapping->permissions, "---");
}
