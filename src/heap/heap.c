#include "heap/heap.h"

#include <string.h>
#include <sys/auxv.h>

#include "format/address_layout.h"
#include "platform/memory.h"
#include "platform/tools.h"
#include "support/settings.h"

struct heap heap;
uintptr_t tine_card_base_, tine_heap_last_;
size_t tine_heap_capacity_bytes_;

enum { MAX_TABLES = 40, BITMAP_BITS = MAX_SLOTS, SKEW_BYTES = 17 * 64 * KIB };

// Memory that grows with the heap: the objects themselves, and each side table.
struct area {
  uintptr_t start;
  size_t bits_per_block;
  size_t mapped_bytes;
  bool needed;
};

static struct area objects;
static struct area tables[MAX_TABLES];
static size_t table_count;

static size_t get_area_bytes(const struct area *area, size_t block_count) {
  return block_count * area->bits_per_block / 8;
}

// A small program should not pay for a whole huge page, nor a sparse table for any.
static void choose_page_size(const struct area *area, struct range added) {
  if (area != &objects) {
    if (added.end - area->start >= HUGE_PAGE_BYTES)
      memory_allow_huge_pages((struct range){area->start, added.end}, false);
    return;
  }
  memory_allow_huge_pages(added, settings.huge_pages);
  if (settings.huge_pages && !area->mapped_bytes)
    memory_allow_huge_pages((struct range){added.start, added.start + HUGE_PAGE_BYTES}, false);
}

static bool area_cover(struct area *area, size_t block_count) {
  size_t requested_bytes = round_up(get_area_bytes(area, block_count), mapping_get_page_bytes());
  if (requested_bytes <= area->mapped_bytes) return true;
  struct range added = {area->start + area->mapped_bytes, area->start + requested_bytes};
  if (!memory_map_at(added.start, added.end - added.start)) return false;
  if (area == &objects && heap.executable) memory_allow_execution(added);
  choose_page_size(area, added);
  area->mapped_bytes = requested_bytes;
  return true;
}

// Tables lie as close as their largest sizes allow, so that the small ones share page tables, which
// each fork copies. The skew keeps their entries for one block out of one cache set.
static void *add_table(uintptr_t first_start, size_t bits_per_block, bool needed) {
  const struct area *last = table_count ? &tables[table_count - 1] : nullptr;
  uintptr_t start =
      last ? last->start + get_area_bytes(last, heap.capacity_bytes / BLOCK_BYTES) + SKEW_BYTES
           : first_start;
  tables[table_count++] = (struct area){start, bits_per_block, 0, needed};
  return (void *)start;
}

static void lay_out_tables(uintptr_t start) {
  heap.infos = add_table(start, 8 * sizeof(struct block_info), true);
  heap.spans = add_table(start, 8 * sizeof(struct span), true);
  heap.cards = add_table(start, 8 * CARDS_PER_BLOCK, true);
  heap.decommitted_pages = add_table(start, 8, true);
  heap.card_hashes = add_table(start, 32 * CARDS_PER_BLOCK, false);
  heap.young_map = add_table(start, 64 * CARDS_PER_BLOCK, false);
  for (int bitmap = 0; bitmap < BITMAP_COUNT; bitmap++)
    heap.bitmaps[bitmap] = add_table(start, BITMAP_BITS, bitmap < BITMAP_AGE);
  for (int set = 0; set < BLOCK_SET_COUNT; set++) heap.blocks[set] = add_table(start, 1, true);
  for (int masks = 0; masks < CARD_MASKS_COUNT; masks++)
    heap.card_masks[masks] = add_table(start, CARDS_PER_BLOCK, true);
  heap.slot_types = add_table(start, 8 * sizeof *heap.slot_types * MAX_SLOTS, false);
}
static_assert(7 + BITMAP_COUNT + BLOCK_SET_COUNT + CARD_MASKS_COUNT < MAX_TABLES,
              "the list has room for every table");

static bool cover(size_t block_count) {
  if (block_count > heap.capacity_bytes / BLOCK_BYTES) return false;
  // The objects come first, so that an impossible request leaves no tables behind.
  size_t mapped_bytes = objects.mapped_bytes;
  if (!area_cover(&objects, block_count)) return false;
  for (size_t i = 0; i < table_count; i++) {
    if (!tables[i].needed || area_cover(&tables[i], block_count)) continue;
    mapping_destroy((void *)(objects.start + mapped_bytes), objects.mapped_bytes - mapped_bytes);
    objects.mapped_bytes = mapped_bytes;
    return false;
  }
  bits_assign(heap.blocks[BLOCKS_FREE], max_size(heap.block_count, 1), block_count, true);
  STORE_RELEASE(heap.block_count, block_count);
  return true;
}

size_t heap_get_limit_bytes(void) {
  return settings.max_heap_bytes ? settings.max_heap_bytes : heap.capacity_bytes;
}

bool heap_grow(size_t block_count) {
  size_t least = round_up(heap.block_count + block_count, REGION_BLOCKS);
  size_t ample = round_up(heap.block_count + heap.block_count / 8, REGION_BLOCKS);
  return (ample > least && cover(ample)) || cover(least);
}

static bool start_in(struct address_window window, uint64_t random) {
  heap.capacity_bytes = window.zone_bytes / 4;
  for (unsigned attempt = 0; attempt < window.zone_count; attempt++) {
    uintptr_t zone = window.start + (random + attempt) % window.zone_count * window.zone_bytes;
    heap.base = zone + round_down(random % heap.capacity_bytes, REGION_BYTES);
    objects = (struct area){heap.base, 8 * BLOCK_BYTES, 0, true};
    table_count = 0;
    lay_out_tables(heap.base + window.zone_bytes / 2);
    if (cover(REGION_BLOCKS)) return true;
  }
  return false;
}

bool heap_start(void) {
  // The stack's place is random, and unlike AT_RANDOM's bytes it is no secret of libc's.
  uint64_t random = (getauxval(AT_RANDOM) >> 4) * 0x9e3779b97f4a7c15 >> 16;
  if (!start_in(ADDRESS_WINDOW, random) && !start_in(ADDRESS_WINDOW_LOW, random)) return false;
  mapping_add_leak_roots((void *)heap.base, heap.capacity_bytes);
  tine_card_base_ = (uintptr_t)heap.cards - (heap.base >> CARD_SHIFT);
  tine_heap_last_ = heap.base + heap.capacity_bytes - 1;
  tine_heap_capacity_bytes_ = heap.capacity_bytes;
  return true;
}

static struct area *find_table(const void *start) {
  struct area *table = tables;
  while (table->start != (uintptr_t)start) table++;
  return table;
}

bool heap_map_table(const void *start) {
  struct area *table = find_table(start);
  table->needed = table->needed || area_cover(table, heap.block_count);
  return table->needed;
}

void heap_decommit_tables(size_t first, size_t end) {
  for (const struct area *table = tables; table < tables + table_count; table++)
    if (table->needed && table->bits_per_block > 1)
      memory_decommit((struct range){table->start + get_area_bytes(table, first),
                                     table->start + get_area_bytes(table, end)});
}

void heap_clear_bitmap(enum side_bitmap bitmap) {
  const struct area *table = find_table(heap.bitmaps[bitmap]);
  if (!memory_decommit((struct range){table->start, table->start + table->mapped_bytes}))
    memset(heap.bitmaps[bitmap], 0, table->mapped_bytes);
}
