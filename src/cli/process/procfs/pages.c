#include "cli/process/procfs/pages.h"

#include "format/pagemap_scan.h"

#include <unistd.h>

// The bits of an entry, from the kernel's admin-guide/mm/pagemap.rst.
static constexpr uint64_t entry_present = UINT64_C(1) << 63;
static constexpr uint64_t entry_swapped = UINT64_C(1) << 62;
static constexpr uint64_t entry_file_backed = UINT64_C(1) << 61;
static constexpr uint64_t entry_huge = UINT64_C(1) << 60; // Our own: the kernel leaves it zero.
static constexpr uint64_t entry_exclusive = UINT64_C(1) << 56;
static constexpr uint64_t entry_frame = (UINT64_C(1) << 55) - 1;

static void skip_hole(PageCursor *cursor) {
  struct pagemap_region first = {};
  struct pagemap_scan_request request = {.start = cursor->address,
                                         .end = cursor->end,
                                         .max_pages = 1,
                                         .category_anyof_mask =
                                             PAGEMAP_CATEGORY_PRESENT | PAGEMAP_CATEGORY_SWAPPED};
  int region_count = pagemap_scan(cursor->target->page_map, &request, &first, 1);
  if (region_count >= 0) cursor->address = region_count ? first.start : cursor->end;
}

// Memory that was read but never written maps the kernel's zero page, which is not RSS.
static void mark_zero_and_huge_pages(PageCursor *cursor) {
  uint64_t page_bytes = cursor->target->page_bytes;
  struct pagemap_region regions[PAGE_WINDOW / 2];
  struct pagemap_scan_request request = {.start = cursor->address,
                                         .end = cursor->address + cursor->count * page_bytes,
                                         .category_anyof_mask =
                                             PAGEMAP_CATEGORY_ZERO_PAGE | PAGEMAP_CATEGORY_HUGE,
                                         .return_mask = PAGEMAP_CATEGORY_ZERO_PAGE};
  int region_count =
      pagemap_scan(cursor->target->page_map, &request, regions, G_N_ELEMENTS(regions));
  for (int i = 0; i < region_count; i++) {
    for (uint64_t address = regions[i].start; address < regions[i].end; address += page_bytes) {
      uint64_t *entry = &cursor->entries[(address - cursor->address) / page_bytes];
      *entry = regions[i].categories & PAGEMAP_CATEGORY_ZERO_PAGE ? 0 : *entry | entry_huge;
    }
  }
}

// A huge page reports its first part's sharing for all parts. Root can ask about each.
static void correct_exclusive_bits(PageCursor *cursor) {
  uint64_t *entries = cursor->entries;
  uint64_t map_counts[PAGE_WINDOW];
  for (size_t first = 0, length; first < cursor->count; first += length) {
    for (length = 1; first + length < cursor->count; length++)
      if (entries[first + length] != entries[first] + length) break;
    uint64_t frame = entries[first] & entry_frame;
    size_t size = length * sizeof *map_counts;
    if (!(entries[first] & entry_present) || frame == 0 ||
        pread(cursor->target->page_counts, map_counts, size, (off_t)(frame * sizeof *map_counts)) !=
            (ssize_t)size)
      continue;
    for (size_t i = 0; i < length; i++)
      entries[first + i] =
          (entries[first + i] & ~entry_exclusive) | (map_counts[i] == 1 ? entry_exclusive : 0);
  }
}

static bool read_window(PageCursor *cursor) {
  const Target *target = cursor->target;
  bool has_holes = !mapping_is_all_resident(cursor->mapping);
  if (has_holes && cursor->address < cursor->end) skip_hole(cursor);
  if (cursor->address >= cursor->end) return false;
  size_t request_count =
      MIN((cursor->end - cursor->address) / target->page_bytes, (size_t)PAGE_WINDOW);
  ssize_t size = pread(target->page_map, cursor->entries, request_count * sizeof(uint64_t),
                       (off_t)(cursor->address / target->page_bytes * sizeof(uint64_t)));
  if (size <= 0) return false;
  cursor->index = 0;
  cursor->count = (size_t)size / sizeof(uint64_t);
  bool has_huge_pages = cursor->mapping->usage.transparent_huge_bytes > 0;
  if (has_holes || has_huge_pages) mark_zero_and_huge_pages(cursor);
  if (has_huge_pages && target->page_counts >= 0) correct_exclusive_bits(cursor);
  return true;
}

void page_cursor_start(PageCursor *cursor, const Target *target, const Mapping *mapping,
                       uint64_t start, uint64_t end) {
  const MemoryUsage *usage = &mapping->usage;
  bool is_empty = !usage->rss_bytes && !usage->swap_bytes && !usage->private_hugetlb_bytes &&
                  !usage->shared_hugetlb_bytes;
  cursor->target = target;
  cursor->mapping = mapping;
  cursor->address = start & -target->page_bytes;
  cursor->end = is_empty || mapping->is_device
                    ? cursor->address
                    : (end + target->page_bytes - 1) & -target->page_bytes;
  cursor->index = cursor->count = 0;
}

bool page_cursor_next(PageCursor *cursor, Page *page) {
  while (cursor->index < cursor->count || read_window(cursor)) {
    uint64_t entry = cursor->entries[cursor->index++];
    uint64_t address = cursor->address;
    cursor->address += cursor->target->page_bytes;
    bool resident = entry & entry_present;
    // Guard pages and write-tracking markers also carry the swapped bit.
    bool swapped = (entry & entry_swapped) && cursor->mapping->usage.swap_bytes > 0;
    if (!resident && !swapped) continue;
    *page = (Page){.address = address,
                   .frame = resident ? entry & entry_frame : 0,
                   .resident = resident,
                   .swapped = swapped,
                   .exclusive = entry & entry_exclusive,
                   .huge = entry & entry_huge,
                   .file_backed = entry & entry_file_backed};
    return true;
  }
  return false;
}

Page page_read(const Target *target, uint64_t address) {
  Page page = {.address = address & -target->page_bytes};
  const Mapping *mapping = mappings_find(target->mappings, address);
  if (!mapping) return page;
  PageCursor cursor;
  page_cursor_start(&cursor, target, mapping, address, address + 1);
  page_cursor_next(&cursor, &page);
  return page;
}
