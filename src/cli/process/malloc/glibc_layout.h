// The data structures of glibc's malloc, for 64-bit processes and glibc 2.27 or later, and how to
// find them without symbols.
#pragma once

#include "cli/process/procfs/target.h"
#include "cli/support/record.h"

enum { FAST_BIN_COUNT = 10, BIN_COUNT = 127, CHUNK_ALIGNMENT = 16, MIN_CHUNK_BYTES = 32 };
enum { MIN_PAGE_BYTES = 4096 };

// The low bits of a chunk's size word.
enum { CHUNK_PREVIOUS_IN_USE = 1, CHUNK_MMAPPED = 2, CHUNK_FLAGS = 7 };

// Each heap of an arena other than the main one reserves this much, aligned.
constexpr uint64_t HEAP_SPAN_BYTES = UINT64_C(64) << 20;

// The start of malloc_chunk. The links are valid only in a free chunk.
typedef struct {
  uint64_t previous_size; // Valid if the previous chunk is free.
  uint64_t size_word;
  uint64_t forward, backward;
} ChunkHeader;

// The start of heap_info.
typedef struct {
  uint64_t arena; // Lies just after the header of the arena's first heap.
  uint64_t previous_heap;
  uint64_t used_bytes;
  uint64_t accessible_bytes;
} HeapHeader;

// malloc_state from its member `top` on. The fast bins, if there are any, come just before.
typedef struct {
  uint64_t top, last_remainder;
  struct {
    uint64_t forward, backward;
  } bins[BIN_COUNT];
  uint32_t bin_map[4];
  uint64_t next_arena, next_free_arena;
  uint64_t thread_count;
  uint64_t system_bytes, max_system_bytes;
} ArenaState;

typedef struct {
  uint64_t main_arena;   // The address of its malloc_state.
  uint64_t state_offset; // Of ArenaState in a malloc_state.
  uint64_t main_system_bytes;
  uint64_t max_system_bytes; // An arena that claims more is corrupt. This bounds the reader's work.
  // From malloc_par.
  uint64_t main_heap_start;
  uint64_t mmapped_bytes;
  OptionalCount arena_max;
} GlibcMalloc;

// Searches the data of libc, or of a static executable. Returns false if glibc's malloc is absent,
// unused or unreadable.
bool glibc_malloc_find(const Target *target, GlibcMalloc *found);

// Whether `state`, read at `address`, can be an arena's.
bool arena_state_is_valid(const ArenaState *state, uint64_t address);

// A bin's list starts and ends at a pseudo-chunk whose links overlay the bin's.
static inline uint64_t arena_get_bin_address(uint64_t state_address, size_t bin) {
  return state_address + offsetof(ArenaState, bins) + bin * 2 * sizeof(uint64_t) -
         offsetof(ChunkHeader, forward);
}

static inline uint64_t chunk_get_size(uint64_t size_word) {
  return size_word & ~(uint64_t)CHUNK_FLAGS;
}
