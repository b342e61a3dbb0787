// An address space as `tine map` lists it: adjacent regions merged, and totals by kind.
#pragma once

#include "cli/process/regions/region.h"
#include "cli/support/record.h"

// One region, all the regions of one kind, or the total. Text is borrowed from the address space.
typedef struct {
  OptionalAddress start, end; // The other sections of a loaded object have no single end.
  const char *label, *kind, *path, *section, *permissions;
  OptionalCount thread;
  uint64_t size_bytes, hugetlb_bytes;
  OptionalCount rss_bytes, pss_bytes, uss_bytes, swap_bytes;
  MemoryUsage usage; // From which the sizes above come.
} MapEntry;

typedef struct {
  GArray *regions; // MapEntry, by rising address.
  GArray *kinds;   // MapEntry, by falling PSS.
  MapEntry total;
} MemoryMap;

MemoryMap memory_map_build(const AddressSpace *space);
void memory_map_clear(MemoryMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryMap, memory_map_clear)
