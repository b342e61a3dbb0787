#include "cli/process/malloc/glibc_layout.h"

#include <string.h>

// A static executable with more initialised data than this is not searched.
enum { MAX_DATA_BYTES = 64 << 20 };

enum { DEFAULT_ARENA_TEST = 8, TCACHE_BIN_COUNT = 64 };

// A copy of a mapping, with zeros for the pages that are not resident.
typedef struct {
  uint64_t start;
  size_t word_count;
  uint64_t *words;
} DataSegment;

static bool mapping_is_glibc(const Mapping *mapping) {
  const char *name = basename(mapping->path);
  return g_str_has_prefix(name, "libc.so.6") || g_str_has_prefix(name, "libc-2.");
}

// No size maps to the last bin, so it is always empty: both its links are its own address.
bool arena_state_is_valid(const ArenaState *state, uint64_t address) {
  uint64_t last_bin = arena_get_bin_address(address, BIN_COUNT - 1);
  return state->bins[BIN_COUNT - 1].forward == last_bin &&
         state->bins[BIN_COUNT - 1].backward == last_bin && state->top != 0 &&
         state->next_arena != 0;
}

// The arenas form a ring, so the next one has a state at the right offset, even if it is the same.
static bool find_state_offset(const Target *target, const ArenaState *main_state,
                              uint64_t *state_offset) {
  static const uint64_t offsets[] = {16 + FAST_BIN_COUNT * sizeof(uint64_t), 8};
  for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
    ArenaState next;
    uint64_t address = main_state->next_arena + offsets[i];
    *state_offset = offsets[i];
    if (target_peek(target, address, &next, sizeof next) && arena_state_is_valid(&next, address))
      return true;
  }
  return false;
}

// Any empty bin looks like the last one, so the search runs downwards.
static bool find_main_arena(const Target *target, const DataSegment *data, GlibcMalloc *found) {
  constexpr size_t state_words = sizeof(ArenaState) / sizeof(uint64_t);
  for (size_t end = data->word_count; end >= state_words; end--) {
    const ArenaState *state = (const ArenaState *)&data->words[end - state_words];
    uint64_t address = data->start + (end - state_words) * sizeof(uint64_t);
    if (!arena_state_is_valid(state, address) ||
        !find_state_offset(target, state, &found->state_offset))
      continue;
    found->main_arena = address - found->state_offset;
    found->main_system_bytes = state->system_bytes;
    return true;
  }
  return false;
}

// malloc_par has mmapped_mem, max_mmapped_mem, sbrk_base and tcache_bins in a row. Earlier come
// arena_test and arena_max, at a distance that depends on the version.
static bool find_parameters(const Target *target, const DataSegment *data, GlibcMalloc *found) {
  static const size_t arena_test_distances[] = {7, 4, 8};
  for (size_t i = 8; i + 4 <= data->word_count; i++) {
    const uint64_t *words = &data->words[i];
    if (words[3] != TCACHE_BIN_COUNT || (words[0] | words[1]) % target->page_bytes != 0 ||
        !mappings_find(target->mappings, words[2]))
      continue;
    found->mmapped_bytes = words[0];
    found->main_heap_start = words[2];
    for (size_t j = 0; j < G_N_ELEMENTS(arena_test_distances) && !found->arena_max.is_known; j++) {
      const uint64_t *arena_test = words - arena_test_distances[j];
      found->arena_max = make_count_if(*arena_test == DEFAULT_ARENA_TEST, arena_test[1]);
    }
    return true;
  }
  return false;
}

// The heap may grow after the mappings were read.
static uint64_t compute_max_system_bytes(const Target *target) {
  uint64_t writable_bytes = 0;
  RECORDS_EACH(const Mapping, mapping, target->mappings)
    if (mapping->permissions[1] == 'w') writable_bytes += mapping->end - mapping->start;
  return 2 * writable_bytes + 4 * HEAP_SPAN_BYTES;
}

static bool search_mapping(const Target *target, const Mapping *mapping, GlibcMalloc *found) {
  uint64_t size_bytes = mapping->end - mapping->start;
  if (!g_str_equal(mapping->permissions, "rw-p") || size_bytes > MAX_DATA_BYTES) return false;
  g_autofree uint64_t *words = target_copy_mapping(target, mapping);
  DataSegment data = {mapping->start, size_bytes / sizeof *words, words};
  *found = (GlibcMalloc){.max_system_bytes = compute_max_system_bytes(target)};
  return find_main_arena(target, &data, found) && find_parameters(target, &data, found);
}

bool glibc_malloc_find(const Target *target, GlibcMalloc *found) {
  const Mapping *executable = nullptr;
  bool has_shared_libc = false;
  RECORDS_EACH(const Mapping, mapping, target->mappings) {
    if (!executable && mapping->inode && mapping->permissions[2] == 'x') executable = mapping;
    if (!mapping_is_glibc(mapping)) continue;
    has_shared_libc = true;
    if (search_mapping(target, mapping, found) && found->main_system_bytes > 0) return true;
  }
  if (has_shared_libc || !executable) return false;
  RECORDS_EACH(const Mapping, mapping, target->mappings)
    if (mapping->inode == executable->inode && search_mapping(target, mapping, found)) return true;
  return false;
}
