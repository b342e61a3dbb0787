#include "cli/process/regions/malloc_claims.h"

#include "cli/process/malloc/glibc_layout.h"

static bool is_heap_header(const HeapHeader *header, uint64_t page_bytes) {
  uint64_t arena_offset = header->arena % HEAP_SPAN_BYTES;
  return header->arena > HEAP_SPAN_BYTES && arena_offset >= sizeof *header &&
         arena_offset < page_bytes && header->previous_heap % HEAP_SPAN_BYTES == 0 &&
         header->used_bytes > 0 && header->accessible_bytes % page_bytes == 0 &&
         header->used_bytes <= header->accessible_bytes &&
         header->accessible_bytes <= HEAP_SPAN_BYTES;
}

// The part of its last heap that is not in use yet follows an arena's mapping.
static bool has_arena_layout(const Target *target, const Mapping *mapping) {
  const Mapping *rest = mappings_find(target->mappings, mapping->end);
  return mapping->no_reserve && mapping->start % HEAP_SPAN_BYTES == 0 && rest &&
         mapping_is_inaccessible(rest) &&
         rest->end == ((mapping->end - 1) | (HEAP_SPAN_BYTES - 1)) + 1;
}

static void claim_heaps(AddressSpace *space, GArray *claims, const Mapping *mapping,
                        GHashTable *arena_numbers) {
  const Target *target = space->target;
  for (uint64_t start = (mapping->start + HEAP_SPAN_BYTES - 1) & -HEAP_SPAN_BYTES;
       start < mapping->end; start += HEAP_SPAN_BYTES) {
    HeapHeader header = {.arena = mapping->start};
    // The header is out of reach when swapped out, or under Yama.
    bool is_heap = target_peek(target, start, &header, sizeof header)
                       ? is_heap_header(&header, target->page_bytes)
                       : has_arena_layout(target, mapping);
    if (!is_heap) return;
    void *arena = GSIZE_TO_POINTER(header.arena);
    if (!g_hash_table_contains(arena_numbers, arena))
      g_hash_table_insert(arena_numbers, arena,
                          GUINT_TO_POINTER(g_hash_table_size(arena_numbers) + 1));
    claim_add(space, claims, start, start + HEAP_SPAN_BYTES, REGION_MALLOC_ARENA, "malloc arena %u",
              GPOINTER_TO_UINT(g_hash_table_lookup(arena_numbers, arena)));
  }
}

void claim_malloc_arenas(AddressSpace *space, GArray *claims) {
  g_autoptr(GHashTable) arena_numbers = g_hash_table_new(nullptr, nullptr);
  const GArray *mappings = space->target->mappings;
  for (guint i = 0; i < mappings->len; i++) {
    const Mapping *mapping = &g_array_index(mappings, Mapping, i);
    if (mapping_is_anonymous(mapping) && g_str_equal(mapping->permissions, "rw-p") &&
        mapping->usage.rss_bytes + mapping->usage.swap_bytes > 0)
      claim_heaps(space, claims, mapping, arena_numbers);
  }
}

// A block that has a mapping to itself starts with a zero word, then its size with one flag set.
uint64_t malloc_find_large_blocks_end(const Target *target, uint64_t start, uint64_t limit) {
  uint64_t header[2];
  while (start < limit && target_peek(target, start, header, sizeof header) && header[0] == 0 &&
         header[1] % target->page_bytes == CHUNK_MMAPPED && header[1] > CHUNK_MMAPPED &&
         header[1] - CHUNK_MMAPPED <= limit - start)
    start += header[1] - CHUNK_MMAPPED;
  return start;
}
