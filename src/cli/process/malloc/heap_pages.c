#include "cli/process/malloc/heap_pages.h"

#include "cli/process/procfs/pages.h"

// User addresses have at most 56 bits, so sums of an address and a size do not overflow.
static constexpr uint64_t ADDRESS_LIMIT = UINT64_C(1) << 56;

typedef struct {
  uint32_t is_resident : 1, free_bytes : 31;
} PageState;

typedef struct {
  int64_t index; // Its first page's number, divided by PAGE_WINDOW.
  PageState pages[PAGE_WINDOW];
} PageWindow;

struct HeapPages {
  const Target *target;
  unsigned page_shift;
  GHashTable *windows; // A set of PageWindow, by index.
  PageWindow *last_window;
  FreeSpace free_space;
  uint64_t block_start, block_bytes;
  uint64_t block[HEAP_MAX_BLOCK_BYTES / sizeof(uint64_t)];
};

HeapPages *heap_pages_new(const Target *target) {
  HeapPages *pages = g_new(HeapPages, 1);
  pages->target = target;
  pages->page_shift = (unsigned)__builtin_ctzll(target->page_bytes);
  pages->windows = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
  heap_pages_reset(pages);
  return pages;
}

void heap_pages_free(HeapPages *pages) {
  g_hash_table_unref(pages->windows);
  g_free(pages);
}

void heap_pages_reset(HeapPages *pages) {
  g_hash_table_remove_all(pages->windows);
  pages->last_window = nullptr;
  pages->free_space = (FreeSpace){};
  pages->block_start = pages->block_bytes = 0;
}

static PageWindow *read_window(HeapPages *pages, int64_t index) {
  PageWindow *window = g_new0(PageWindow, 1);
  window->index = index;
  uint64_t span_bytes = (uint64_t)PAGE_WINDOW << pages->page_shift;
  // The heap may have grown since the target's mappings were read, so they are not consulted.
  Mapping range = {
      .start = index * span_bytes, .end = (index + 1) * span_bytes, .usage.rss_bytes = 1};
  PageCursor cursor;
  page_cursor_start(&cursor, pages->target, &range, range.start, range.end);
  for (Page page; page_cursor_next(&cursor, &page);)
    window->pages[(page.address - range.start) >> pages->page_shift].is_resident =
        page.resident && !page.file_backed;
  g_hash_table_add(pages->windows, window);
  return window;
}

static PageState *get_page_state(HeapPages *pages, uint64_t address) {
  uint64_t page_number = address >> pages->page_shift;
  int64_t index = (int64_t)(page_number / PAGE_WINDOW);
  if (!pages->last_window || pages->last_window->index != index)
    pages->last_window = g_hash_table_lookup(pages->windows, &index) ?: read_window(pages, index);
  return &pages->last_window->pages[page_number % PAGE_WINDOW];
}

bool heap_pages_read(HeapPages *pages, uint64_t address, void *buffer, size_t size) {
  if (address >= ADDRESS_LIMIT) return false;
  uint64_t page_bytes = pages->target->page_bytes;
  for (uint64_t page = address & -page_bytes; page < address + size; page += page_bytes)
    if (!get_page_state(pages, page)->is_resident) return false;
  return target_read_resident(pages->target, address, buffer, size) == size;
}

static bool read_block(HeapPages *pages, uint64_t address, size_t block_bytes) {
  pages->block_start = address & -block_bytes;
  bool is_read = heap_pages_read(pages, pages->block_start, pages->block, block_bytes);
  pages->block_bytes = is_read ? block_bytes : 0;
  return is_read;
}

const uint64_t *heap_pages_get_words(HeapPages *pages, uint64_t address, size_t block_bytes) {
  if (address - pages->block_start >= pages->block_bytes &&
      !read_block(pages, address, block_bytes) &&
      !read_block(pages, address, MIN(block_bytes, pages->target->page_bytes)))
    return nullptr;
  return &pages->block[(address - pages->block_start) / sizeof(uint64_t)];
}

void heap_pages_add_free(HeapPages *pages, uint64_t address, uint64_t size_bytes) {
  uint64_t page_bytes = pages->target->page_bytes;
  for (uint64_t end = address + size_bytes, next; address < end; address = next) {
    next = MIN(end, (address | (page_bytes - 1)) + 1);
    PageState *page = get_page_state(pages, address);
    // A chunk that moves between lists may be seen twice.
    uint64_t added_bytes = MIN(next - address, page_bytes - page->free_bytes);
    page->free_bytes += added_bytes;
    pages->free_space.free_bytes += added_bytes;
    if (!page->is_resident || added_bytes == 0) continue;
    pages->free_space.resident_bytes += added_bytes;
    if (page->free_bytes == page_bytes) pages->free_space.free_page_bytes += page_bytes;
  }
}

FreeSpace heap_pages_get_free_space(const HeapPages *pages) {
  return pages->free_space;
}
