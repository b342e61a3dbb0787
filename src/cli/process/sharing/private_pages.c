#include "cli/process/sharing/private_pages.h"

#include "cli/process/procfs/pages.h"

typedef struct {
  const Inheritance *inheritance;
  const Target *worker;
  bool is_fork; // Otherwise its addresses have nothing to do with the parent's.
  GPtrArray *area_usages;
  guint next_inherited;     // Inherited pages before this lie below the walk.
  uint64_t sampling_period; // One in this many copies; 0 for none.
  uint8_t *parent_page;
  uint8_t *worker_page;
} PageScan;

static void add_stride(PageComparison *comparison, void *stride, size_t page_count) {
  if (!comparison->strides) comparison->strides = g_hash_table_new(nullptr, nullptr);
  page_count += GPOINTER_TO_SIZE(g_hash_table_lookup(comparison->strides, stride));
  g_hash_table_insert(comparison->strides, stride, GSIZE_TO_POINTER(page_count));
}

void area_usage_add(AreaUsage *total, const AreaUsage *usage) {
  total->copied_bytes += usage->copied_bytes;
  total->new_bytes += usage->new_bytes;
  for (size_t i = 0; i < PAGE_MAP_CELLS; i++) total->copies_in_cell[i] += usage->copies_in_cell[i];
  for (size_t i = 0; i < PATTERN_COUNT; i++)
    total->comparison.page_counts[i] += usage->comparison.page_counts[i];
  total->comparison.differing_bytes += usage->comparison.differing_bytes;
  if (!usage->comparison.strides) return;
  GHashTableIter strides;
  g_hash_table_iter_init(&strides, usage->comparison.strides);
  for (void *stride, *page_count; g_hash_table_iter_next(&strides, &stride, &page_count);)
    add_stride(&total->comparison, stride, GPOINTER_TO_SIZE(page_count));
}

void area_usage_clear(AreaUsage *usage) {
  g_clear_pointer(&usage->comparison.strides, g_hash_table_unref);
}

static void area_usage_free(void *usage) {
  if (usage) area_usage_clear(usage);
  g_free(usage);
}

static AreaUsage *get_area_usage(PageScan *scan, uint32_t area) {
  if (!scan->area_usages->pdata[area]) scan->area_usages->pdata[area] = g_new0(AreaUsage, 1);
  return scan->area_usages->pdata[area];
}

// Hashing the address prevents aliasing between the sample and the heap's block size.
static bool is_sampled(const PageScan *scan, uint64_t address) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t hash = (address / scan->worker->page_bytes * golden_ratio) >> 32;
  return scan->sampling_period && (hash * scan->sampling_period) >> 32 == 0;
}

static void compare_page(PageScan *scan, const Page *page, PageComparison *comparison) {
  uint64_t address = page->address;
  size_t size = scan->worker->page_bytes;
  if (target_read_resident(scan->inheritance->space->target, address, scan->parent_page, size) !=
          size ||
      target_read_resident(scan->worker, address, scan->worker_page, size) != size)
    return;
  PageDiff diff = page_compare(scan->parent_page, scan->worker_page, size);
  // A write splits an inherited huge page, so a private one was put together by the kernel.
  if (diff.pattern == PATTERN_IDENTICAL && page->huge) diff.pattern = PATTERN_COLLAPSED;
  comparison->page_counts[diff.pattern]++;
  comparison->differing_bytes += diff.differing_bytes;
  if (diff.stride_bytes) add_stride(comparison, GSIZE_TO_POINTER(diff.stride_bytes), 1);
}

static const InheritedPage *find_inherited(PageScan *scan, uint64_t address) {
  const GArray *pages = scan->inheritance->pages;
  for (; scan->next_inherited < pages->len; scan->next_inherited++) {
    const InheritedPage *page = &g_array_index(pages, InheritedPage, scan->next_inherited);
    if (page->address >= address) return page->address == address ? page : nullptr;
  }
  return nullptr;
}

static void add_private_page(PageScan *scan, const Region *region, const Page *page) {
  const Inheritance *inheritance = scan->inheritance;
  uint32_t index = scan->is_fork ? inheritance_find_area(inheritance, page->address, region)
                                 : inheritance_get_new_area(inheritance, region->kind);
  AreaUsage *usage = get_area_usage(scan, index);
  const InheritedPage *inherited = find_inherited(scan, page->address);
  if (!inherited || inherited->area != index || page->file_backed) {
    usage->new_bytes += scan->worker->page_bytes;
    return;
  }
  const Area *area = &g_array_index(inheritance->areas, Area, index);
  usage->copied_bytes += scan->worker->page_bytes;
  usage->copies_in_cell[inherited->position * area_get_cell_count(area) / area->page_count]++;
  if (is_sampled(scan, page->address)) compare_page(scan, page, &usage->comparison);
}

// Without root, a huge page looks private as soon as its first part is. The region's USS says how
// many such pages can really be.
static uint64_t count_private_huge_pages(const Target *worker, const Region *region) {
  if (region->mapping->usage.transparent_huge_bytes == 0) return 0;
  uint64_t count = region->usage.uss_bytes / worker->page_bytes;
  PageCursor cursor;
  page_cursor_start(&cursor, worker, region->mapping, region->start, region->end);
  for (Page page; count > 0 && page_cursor_next(&cursor, &page);)
    count -= page.resident && page.exclusive && !page.huge;
  return count;
}

static void scan_region(PageScan *scan, const Region *region) {
  if (region->mapping->usage.uss_bytes == 0) return;
  uint64_t huge_pages_left = count_private_huge_pages(scan->worker, region);
  PageCursor cursor;
  page_cursor_start(&cursor, scan->worker, region->mapping, region->start, region->end);
  for (Page page; page_cursor_next(&cursor, &page);) {
    if (!page.resident || !page.exclusive || (page.huge && huge_pages_left == 0)) continue;
    huge_pages_left -= page.huge;
    add_private_page(scan, region, &page);
  }
}

GPtrArray *private_pages_scan(const Inheritance *inheritance, const Process *worker,
                              size_t pages_to_compare, GError **error) {
  g_autoptr(AddressSpace) space = address_space_read(worker, DETAIL_MAPPINGS, error);
  if (!space || (pages_to_compare && !target_require_contents(space->target, error)))
    return nullptr;
  uint64_t page_bytes = space->target->page_bytes;
  uint8_t *buffers = g_malloc(2 * page_bytes);
  uint64_t max_copies = MIN(worker->usage.uss_bytes / page_bytes, inheritance->pages->len);
  PageScan scan = {
      .inheritance = inheritance,
      .worker = space->target,
      .is_fork = worker->forked_without_exec,
      .area_usages = g_ptr_array_new_with_free_func(area_usage_free),
      .sampling_period = pages_to_compare ? max_copies / pages_to_compare + 1 : 0,
      .parent_page = buffers,
      .worker_page = buffers + page_bytes,
  };
  g_ptr_array_set_size(scan.area_usages, (int)inheritance->areas->len);
  for (guint i = 0; i < space->regions->len; i++)
    scan_region(&scan, &g_array_index(space->regions, Region, i));
  g_free(buffers);
  return scan.area_usages;
}
