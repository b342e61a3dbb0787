#include "cli/process/malloc/arena.h"

#include "cli/process/malloc/heap_scan.h"

// Reading one list element takes about as long as scanning this many bytes.
enum { SCAN_BYTES_PER_LINK = 2048, MIN_LINK_LIMIT = 1000 };

enum { MAX_ATTEMPTS = 8, VOLATILE_FAST_BIN_LENGTH = 64, FAST_BIN_BLOCK_BYTES = 4096 };

typedef struct {
  const GlibcMalloc *glibc;
  HeapPages *pages;
  uint64_t address, state_address;
  ArenaState state;
  uint64_t top_bytes; // 0 if the top chunk could not be read.
} Arena;

static bool is_chunk_size(const Arena *arena, uint64_t size_word) {
  uint64_t size_bytes = chunk_get_size(size_word);
  return !(size_word & CHUNK_MMAPPED) && size_bytes % CHUNK_ALIGNMENT == 0 &&
         size_bytes >= MIN_CHUNK_BYTES && size_bytes <= arena->state.system_bytes;
}

static bool is_main_arena(const Arena *arena) {
  return arena->address == arena->glibc->main_arena;
}

static uint64_t get_top_heap(const Arena *arena) {
  return arena->state.top & -HEAP_SPAN_BYTES;
}

// Reads the state and the top chunk's size, again if the top chunk has moved in between.
static bool read_state(Arena *arena) {
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    heap_pages_reset(arena->pages);
    ArenaState *state = &(ArenaState){};
    if (!heap_pages_read(arena->pages, arena->state_address, state, sizeof *state) ||
        !arena_state_is_valid(state, arena->state_address) ||
        state->system_bytes > arena->glibc->max_system_bytes)
      return false;
    arena->state = *state;
    uint64_t header[2], later_top;
    bool is_valid = heap_pages_read(arena->pages, state->top, header, sizeof header) &&
                    is_chunk_size(arena, header[1]);
    arena->top_bytes = is_valid ? chunk_get_size(header[1]) : 0;
    if (is_valid &&
        heap_pages_read(arena->pages, arena->state_address, &later_top, sizeof later_top) &&
        later_top == state->top)
      break;
  }
  return true;
}

// Returns false if a link is inconsistent, or after `*link_limit` links.
static bool walk_bin(const Arena *arena, size_t bin, uint64_t *link_limit) {
  uint64_t head = arena_get_bin_address(arena->state_address, bin), previous = head;
  for (uint64_t address = arena->state.bins[bin].forward; address != head; --*link_limit) {
    ChunkHeader chunk;
    if (*link_limit == 0 || !heap_pages_read(arena->pages, address, &chunk, sizeof chunk) ||
        chunk.backward != previous || !is_chunk_size(arena, chunk.size_word) ||
        heap_pages_get_free_space(arena->pages).free_bytes > arena->state.system_bytes)
      return false;
    heap_pages_add_free(arena->pages, address, chunk_get_size(chunk.size_word));
    previous = address;
    address = chunk.forward;
  }
  return previous == arena->state.bins[bin].backward;
}

// Starts afresh after an inconsistency, until `link_limit` links have been read in all.
static bool walk_bins(Arena *arena, uint64_t link_limit) {
  for (int attempt = 1;; attempt++) {
    size_t bin = 0;
    while (bin < BIN_COUNT && walk_bin(arena, bin, &link_limit)) bin++;
    if (bin == BIN_COUNT) return true;
    if (attempt == MAX_ATTEMPTS || link_limit == 0 || !read_state(arena)) return false;
  }
}

static bool is_fast_chunk(const Arena *arena, uint64_t address, uint64_t size_bytes) {
  const uint64_t *header = address % CHUNK_ALIGNMENT == 0
                               ? heap_pages_get_words(arena->pages, address, FAST_BIN_BLOCK_BYTES)
                               : nullptr;
  return header && chunk_get_size(header[1]) == size_bytes;
}

// Returns whether the list ended properly. `*length` counts its chunks.
static bool walk_fast_bin(const Arena *arena, size_t bin, uint64_t *length) {
  uint64_t size_bytes = MIN_CHUNK_BYTES + bin * CHUNK_ALIGNMENT, address, checkpoint = 0;
  uint64_t head = arena->state_address - (FAST_BIN_COUNT - bin) * sizeof(uint64_t);
  if (!heap_pages_read(arena->pages, head, &address, sizeof address)) return false;
  while (address != 0) {
    if (address == checkpoint || !is_fast_chunk(arena, address, size_bytes)) return false;
    heap_pages_add_free(arena->pages, address, size_bytes);
    // Brent's cycle detection.
    if ((*length & (*length + 1)) == 0) checkpoint = address;
    ++*length;
    uint64_t link_address = address + offsetof(ChunkHeader, forward);
    const uint64_t *words = heap_pages_get_words(arena->pages, link_address, FAST_BIN_BLOCK_BYTES);
    if (!words) return false;
    // Since glibc 2.32, a link is XORed with its own page number.
    uint64_t link = words[0], decoded = link ^ (link_address >> 12);
    address =
        decoded == 0 || (link != 0 && is_fast_chunk(arena, decoded, size_bytes)) ? decoded : link;
  }
  return true;
}

static bool walk_fast_bins(const Arena *arena) {
  bool is_consistent = true;
  if (arena->glibc->state_offset < FAST_BIN_COUNT * sizeof(uint64_t)) return true;
  for (size_t bin = 0; bin < FAST_BIN_COUNT; bin++) {
    // A fast bin is a stack, so it is its first few chunks that change.
    bool is_complete = false;
    uint64_t length = 0;
    for (int attempt = 0;
         attempt < MAX_ATTEMPTS && !is_complete && length < VOLATILE_FAST_BIN_LENGTH; attempt++)
      is_complete = walk_fast_bin(arena, bin, &length);
    is_consistent &= is_complete;
  }
  return is_consistent;
}

// The main arena is in scattered mappings if brk has ever failed.
static bool is_scannable(const Arena *arena) {
  const ArenaState *state = &arena->state;
  HeapHeader heap;
  if (is_main_arena(arena)) return state->top - arena->glibc->main_heap_start < state->system_bytes;
  return heap_pages_read(arena->pages, get_top_heap(arena), &heap, sizeof heap) &&
         heap.arena == arena->address;
}

static bool scan_heaps(const Arena *arena) {
  if (is_main_arena(arena))
    return heap_scan(arena->pages, arena->glibc->main_heap_start, arena->state.top);
  bool is_consistent = true;
  uint64_t remaining_bytes = arena->state.system_bytes;
  HeapHeader heap;
  for (uint64_t start = get_top_heap(arena); start != 0; start = heap.previous_heap) {
    if (start % HEAP_SPAN_BYTES != 0 || !heap_pages_read(arena->pages, start, &heap, sizeof heap) ||
        heap.arena != arena->address || heap.used_bytes < MIN_PAGE_BYTES ||
        heap.previous_heap == get_top_heap(arena) || heap.used_bytes > HEAP_SPAN_BYTES ||
        remaining_bytes == 0)
      return false;
    remaining_bytes -= MIN(remaining_bytes, heap.used_bytes);
    uint64_t first_chunk = heap.previous_heap ? start + arena->address % HEAP_SPAN_BYTES
                                              : arena->state_address + sizeof(ArenaState);
    // An earlier heap ends with the header of an empty chunk.
    uint64_t last_chunk =
        start == get_top_heap(arena) ? arena->state.top : start + heap.used_bytes - CHUNK_ALIGNMENT;
    is_consistent &= heap_scan(arena->pages, first_chunk, last_chunk);
  }
  return is_consistent;
}

bool arena_read(const GlibcMalloc *glibc, HeapPages *pages, uint64_t address, ArenaUsage *usage,
                uint64_t *next_address) {
  Arena arena = {.glibc = glibc,
                 .pages = pages,
                 .address = address,
                 .state_address = address + glibc->state_offset};
  if (!read_state(&arena)) return false;
  bool can_scan = is_scannable(&arena);
  uint64_t bytes_per_link = can_scan ? SCAN_BYTES_PER_LINK : MIN_CHUNK_BYTES;
  bool is_exact = walk_bins(&arena, MIN_LINK_LIMIT + arena.state.system_bytes / bytes_per_link);
  if (!is_exact && can_scan) {
    if (!read_state(&arena)) return false;
    is_exact = is_scannable(&arena) && scan_heaps(&arena);
  }
  is_exact &= walk_fast_bins(&arena);

  uint64_t binned_page_bytes = heap_pages_get_free_space(pages).free_page_bytes;
  heap_pages_add_free(pages, arena.state.top, arena.top_bytes);
  FreeSpace space = heap_pages_get_free_space(pages);
  uint64_t system_bytes = arena.state.system_bytes,
           free_bytes = MIN(space.free_bytes, system_bytes);
  *usage = (ArenaUsage){
      .address = make_address(address),
      .thread_count = arena.state.thread_count,
      .system_bytes = system_bytes,
      .in_use_bytes = system_bytes - free_bytes,
      .free_bytes = free_bytes,
      .free_resident_bytes = MIN(space.resident_bytes, free_bytes),
      // malloc_trim shrinks the top chunk of the main arena only.
      .trimmable_bytes =
          MIN(is_main_arena(&arena) ? space.free_page_bytes : binned_page_bytes, free_bytes),
      .is_approximate = !is_exact || arena.top_bytes == 0,
  };
  *next_address = arena.state.next_arena;
  return true;
}
