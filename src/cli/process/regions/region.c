#include "cli/process/regions/region.h"

#include "cli/support/ranges.h"

const char *region_kind_get_name(RegionKind kind) {
  static const char *const names[REGION_KIND_COUNT] = {
      [REGION_CODE] = "code",
      [REGION_CONSTANTS] = "constants",
      [REGION_DATA] = "data",
      [REGION_BSS] = "bss",
      [REGION_OBJECT_OTHER] = "other sections",
      [REGION_HEAP] = "heap",
      [REGION_MALLOC_ARENA] = "malloc arena",
      [REGION_MALLOC_LARGE] = "malloc large blocks",
      [REGION_TINE_HEAP] = "tine heap",
      [REGION_TINE_TABLES] = "tine side tables",
      [REGION_STACK] = "stack",
      [REGION_ANONYMOUS] = "anonymous",
      [REGION_SHARED_MEMORY] = "shared memory",
      [REGION_HUGETLB] = "hugetlb",
      [REGION_FILE] = "file",
      [REGION_RESERVED] = "reserved",
      [REGION_KERNEL] = "kernel",
  };
  return names[kind];
}

const Region *address_space_find(const AddressSpace *space, uint64_t address) {
  return ranges_find(space->regions, address);
}

void address_space_add_by_kind(const AddressSpace *space, MemoryUsage totals[REGION_KIND_COUNT]) {
  for (guint i = 0; i < space->regions->len; i++) {
    const Region *region = &g_array_index(space->regions, Region, i);
    memory_usage_add(&totals[region->kind], &region->usage);
  }
}
