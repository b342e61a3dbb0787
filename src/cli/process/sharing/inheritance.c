#include "cli/process/sharing/inheritance.h"

#include "cli/process/procfs/pages.h"

enum { SMALL_BYTES = 1 << 20, MEDIUM_BYTES = 16 << 20, MAX_MEDIUM_REGIONS = 8 };

// Regions of medium size keep their own areas only while they are few.
static uint64_t get_merge_limit(const GArray *regions) {
  size_t medium_count = 0;
  for (guint i = 0; i < regions->len; i++) {
    const Region *region = &g_array_index(regions, Region, i);
    medium_count += region->kind == REGION_ANONYMOUS && region->usage.rss_bytes >= SMALL_BYTES &&
                    region->end - region->start < MEDIUM_BYTES;
  }
  return medium_count > MAX_MEDIUM_REGIONS ? MEDIUM_BYTES : SMALL_BYTES;
}

static void divide_into_areas(Inheritance *inheritance) {
  const GArray *regions = inheritance->space->regions;
  uint64_t size_limit = get_merge_limit(regions);
  g_autoptr(GHashTable) small_areas = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < regions->len; i++) {
    const Region *region = &g_array_index(regions, Region, i);
    bool merges = region->end - region->start < size_limit || region->object ||
                  region->kind == REGION_HEAP || region->kind == REGION_TINE_HEAP;
    void *index;
    if (!merges || !g_hash_table_lookup_extended(small_areas, region->label, nullptr, &index)) {
      index = GUINT_TO_POINTER(inheritance->areas->len);
      Area area = {.first_region = region, .kind = region->kind};
      g_array_append_val(inheritance->areas, area);
      if (merges) g_hash_table_insert(small_areas, (char *)region->label, index);
    }
    inheritance->area_of_region[i] = GPOINTER_TO_UINT(index);
    g_array_index(inheritance->areas, Area, GPOINTER_TO_UINT(index)).region_count++;
  }
  for (RegionKind kind = 0; kind < REGION_KIND_COUNT; kind++) {
    Area area = {.kind = kind};
    g_array_append_val(inheritance->areas, area);
  }
}

// A page that holds several regions goes to the first section in it.
static uint32_t find_page_area(const Inheritance *inheritance, const Region *region,
                               uint64_t address) {
  const AddressSpace *space = inheritance->space;
  if (region->kind == REGION_OBJECT_OTHER && region->end < address + space->target->page_bytes)
    region++;
  return inheritance->area_of_region[region - (const Region *)space->regions->data];
}

static void add_pages(Inheritance *inheritance, const Mapping *mapping) {
  PageCursor cursor;
  page_cursor_start(&cursor, inheritance->space->target, mapping, mapping->start, mapping->end);
  const Region *region = address_space_find(inheritance->space, mapping->start);
  for (Page page; page_cursor_next(&cursor, &page);) {
    if (!page.resident) continue;
    while (region->end <= page.address) region++;
    uint32_t area = find_page_area(inheritance, region, page.address);
    InheritedPage inherited = {page.address, area,
                               g_array_index(inheritance->areas, Area, area).page_count++};
    g_array_append_val(inheritance->pages, inherited);
  }
}

Inheritance *inheritance_read(const Process *parent, GError **error) {
  AddressSpace *space = address_space_read(parent, DETAIL_SECTIONS, error);
  if (!space) return nullptr;
  Inheritance *inheritance = g_new(Inheritance, 1);
  *inheritance = (Inheritance){.space = space,
                               .areas = g_array_new(FALSE, FALSE, sizeof(Area)),
                               .pages = g_array_new(FALSE, FALSE, sizeof(InheritedPage)),
                               .area_of_region = g_new(uint32_t, space->regions->len)};
  divide_into_areas(inheritance);
  for (guint i = 0; i < space->target->mappings->len; i++) {
    const Mapping *mapping = &g_array_index(space->target->mappings, Mapping, i);
    bool can_be_copied = mapping->permissions[1] == 'w' || mapping->usage.anonymous_bytes > 0;
    if (mapping->permissions[3] == 'p' && can_be_copied) add_pages(inheritance, mapping);
  }
  return inheritance;
}

void inheritance_free(Inheritance *inheritance) {
  if (!inheritance) return;
  address_space_free(inheritance->space);
  g_array_unref(inheritance->areas);
  g_array_unref(inheritance->pages);
  g_free(inheritance->area_of_region);
  g_free(inheritance);
}

uint32_t inheritance_get_new_area(const Inheritance *inheritance, RegionKind kind) {
  return inheritance->areas->len - REGION_KIND_COUNT + kind;
}

uint32_t inheritance_find_area(const Inheritance *inheritance, uint64_t address,
                               const Region *region) {
  const Region *parent_region = address_space_find(inheritance->space, address);
  if (parent_region && parent_region->mapping->inode == region->mapping->inode &&
      parent_region->kind != REGION_RESERVED)
    return find_page_area(inheritance, parent_region, address);
  return inheritance_get_new_area(inheritance, region->kind);
}

char *area_format_label(const Area *area) {
  const Region *region = area->first_region;
  if (!region) return g_strdup_printf("%s, added after fork", region_kind_get_name(area->kind));
  if (area->region_count > 1 && area->kind == REGION_ANONYMOUS)
    return g_strdup_printf("%s, %zu mappings", region->label, area->region_count);
  return g_strdup(region->label);
}
