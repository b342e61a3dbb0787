// The whole machine's memory, from /proc/meminfo. Apart from the total, what is available and
// swap, no page is counted in two fields.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
  uint64_t total_bytes;
  uint64_t available_bytes;
  uint64_t free_bytes;
  uint64_t anon_bytes;
  uint64_t file_cache_bytes; // Without shared memory, which the kernel counts as cache.
  uint64_t shmem_bytes;
  uint64_t reclaimable_slab_bytes;
  uint64_t kernel_bytes; // Other slab, page tables, vmalloc (with kernel stacks), per-CPU data.
  uint64_t hugetlb_bytes;
  uint64_t swap_total_bytes;
  uint64_t swap_free_bytes;
} MachineMemory;

MachineMemory meminfo_parse(const char *text);
[[nodiscard]] bool meminfo_read(MachineMemory *memory, GError **error);
