#include "cli/process/regions/memory_map.h"

static void add_region(MapEntry *entry, const Region *region) {
  MemoryUsage *usage = &entry->usage;
  memory_usage_add(usage, &region->usage);
  entry->size_bytes += region->end - region->start;
  entry->rss_bytes = PROCFS_GET(usage, rss_bytes);
  entry->pss_bytes = PROCFS_GET(usage, pss_bytes);
  entry->uss_bytes = PROCFS_GET(usage, uss_bytes);
  entry->swap_bytes = PROCFS_GET(usage, swap_bytes);
  entry->hugetlb_bytes = usage->private_hugetlb_bytes + usage->shared_hugetlb_bytes;
}

// Returns the index of the new entry.
static size_t append_entry(GArray *entries, const Region *region) {
  const char *path = region->object ? region->object->code->path : region->mapping->path;
  MapEntry entry = {
      .start = make_address(region->start),
      .label = region->label,
      .kind = region_kind_get_name(region->kind),
      .path = *path == '/' ? path : nullptr,
      .section = region->section,
      .permissions = region->kind == REGION_OBJECT_OTHER ? nullptr : region->mapping->permissions,
      .thread = make_count_if(region->thread != 0, region->thread),
  };
  return g_array_append_val(entries, entry)->len - 1;
}

// Whether the kernel's mappings split one section, heap or arena between these two regions.
static bool is_continuation(const Region *previous, const Region *region) {
  return previous->label == region->label && previous->end == region->start &&
         previous->object == region->object &&
         (region->object || region->kind == REGION_MALLOC_ARENA || region->kind == REGION_HEAP ||
          region->kind == REGION_TINE_HEAP);
}

// The other sections of a loaded object lie between its main ones, and share one entry.
static GArray *merge_regions(const GArray *regions) {
  GArray *entries = records_new(sizeof(MapEntry), nullptr);
  size_t index = 0, other_sections_index = SIZE_MAX;
  for (guint i = 0; i < regions->len; i++) {
    const Region *region = &g_array_index(regions, Region, i);
    bool is_other = region->kind == REGION_OBJECT_OTHER;
    if (i > 0 && region->object != region[-1].object) other_sections_index = SIZE_MAX;
    if (is_other && other_sections_index != SIZE_MAX)
      index = other_sections_index;
    else if (i == 0 || !is_continuation(&region[-1], region))
      index = append_entry(entries, region);
    MapEntry *entry = &g_array_index(entries, MapEntry, index);
    add_region(entry, region);
    if (is_other)
      other_sections_index = index;
    else
      entry->end = make_address(region->end);
  }
  return entries;
}

MemoryMap memory_map_build(const AddressSpace *space) {
  MemoryMap map = {.regions = merge_regions(space->regions),
                   .kinds = records_new(sizeof(MapEntry), nullptr)};
  MapEntry by_kind[REGION_KIND_COUNT] = {};
  RECORDS_EACH(const Region, region, space->regions) {
    add_region(&by_kind[region->kind], region);
    add_region(&map.total, region);
  }
  for (RegionKind kind = 0; kind < REGION_KIND_COUNT; kind++) {
    by_kind[kind].kind = region_kind_get_name(kind);
    if (by_kind[kind].size_bytes > 0) g_array_append_val(map.kinds, by_kind[kind]);
  }
  RECORDS_SORT_DESCENDING(map.kinds, MapEntry, pss_bytes);
  return map;
}

void memory_map_clear(MemoryMap *map) {
  g_array_unref(map->regions);
  g_array_unref(map->kinds);
}
