// The heap: one range of address space, cut into blocks, and the side tables that describe it.
//
// What always holds:
// - Nothing of the collector's lies in an object's page. Every table is indexed by block number.
// - A span is a run of blocks cut into slots of one size and one type (or host of types). It is
// named by its first
//   block, and its slot bitmaps are stored at that block. Block 0 is never used, so 0 means "none".
// - The tables of a free block are zero, apart from its cards.
// - Mapped memory is never unmapped, so a stale address is always safe to read.
//
// All of it is guarded by the heap lock, unless a comment names another rule.
#pragma once

#include "support/assertions.h"
#include "support/bits.h"
#include "tine.h"

enum {
  BLOCK_SHIFT = 15,
  BLOCK_BYTES = 1 << BLOCK_SHIFT,
  GRANULE_BYTES = TINE_GRANULE_BYTES_,
  MAX_SLOTS = BLOCK_BYTES / GRANULE_BYTES,
  BITMAP_WORDS = MAX_SLOTS / 64,
  CARD_SHIFT = TINE_CARD_SHIFT_,
  CARD_BYTES = 1 << CARD_SHIFT,
  CARDS_PER_BLOCK = BLOCK_BYTES / CARD_BYTES,
  RECIPROCAL_SHIFT = 40,
  AGE_BITMAPS = 4,
  HUGE_PAGE_BYTES = 2 * MIB,
  REGION_BLOCKS = 256, // The unit of mapping, and of the choice between huge and small pages.
  REGION_BYTES = REGION_BLOCKS * BLOCK_BYTES,
};
static_assert(CARDS_PER_BLOCK == 64, "a block's cards fit one word as a mask");

// Which words of an object to trace. Zero means none, and a positive pointer map is a mask of
// words. A negative one holds a count of words, which are all traced or, with POINTER_MAP_BY_TYPE,
// as the object's type says.
typedef int64_t pointer_map_bits;
#define POINTER_MAP_RANGE INT64_MIN
#define POINTER_MAP_BY_TYPE ((pointer_map_bits)1 << 62)
enum { POINTER_MAP_MASK_WORDS = 63 };

static inline size_t pointer_map_words(pointer_map_bits pointer_map) {
  return (size_t)(pointer_map & (POINTER_MAP_BY_TYPE - 1));
}

// All that the marker needs to turn an address into an object. Each block of a span has a copy.
struct block_info {
  // The span's offset in the heap. Stored last, with release, for the concurrent marker.
  uintptr_t start;
  uint64_t reciprocal; // Of slot_bytes, scaled by RECIPROCAL_SHIFT. Zero for a large object.
  size_t slot_bytes;
  pointer_map_bits pointer_map;
};

enum span_state {
  SPAN_PARKED, // Too full to allocate from, copy-on-write shared, or a large object.
  SPAN_LISTED, // In its pool's list of spans with room.
  SPAN_OWNED,  // An allocator has claimed all that was free in it.
};

struct span {
  struct pool *pool;
  uint32_t block_count;
  uint32_t next, previous; // In the pool's list; `next` also chains an allocator's spans.
  uint32_t fork_epoch;     // heap.fork_epoch at its birth.
  uint32_t taken_at;       // heap.collection_count when slots were last claimed from it.
  uint32_t tails;          // During a pause: stopped allocators whose run lies in it.
  uint16_t slot_count;
  uint16_t free_slots;
  uint16_t swept_free_slots; // During a sweep: the next value of free_slots.
  uint8_t state;
  bool is_swept;              // During a pause: sweep_old_in_advance has swept its bitmaps.
  bool has_old;               // False only if it holds no old object.
  bool has_aged;              // It may hold young objects that have survived a collection.
  bool has_decommitted_pages; // Some of its free pages have been returned to the kernel.
  // A table may name one of its objects without keeping it alive. Set without the lock.
  bool weakly_known;
  bool is_being_zeroed;     // Its large object holds stale words. Cleared without the lock.
  bool is_being_disclaimed; // Dead objects of it are being shown to the program. Read without the
                            // lock.
};

// A bitmap has a bit for each slot.
enum side_bitmap {
  // `young` is set first, then `allocated` with release. The concurrent marker reads them in the
  // other order, and so never takes a new object for an old one.
  BITMAP_ALLOCATED,
  BITMAP_YOUNG,
  // Objects that a trace has yet to reach. Zero outside that trace and its sweep.
  BITMAP_YOUNG_UNMARKED,
  // Between pauses the same bitmap holds the slots that a span's owner has yet to use.
  BITMAP_UNUSED = BITMAP_YOUNG_UNMARKED,
  BITMAP_OLD_UNMARKED,
  // The rest are mapped on first use.
  BITMAP_AGE, // AGE_BITMAPS bits of a young object's age, lowest first.
  BITMAP_SCRATCH = BITMAP_AGE + AGE_BITMAPS, // Anyone's within one pause; left zero.
  BITMAP_HASHED, // Its address may have been used as its hash. Set atomically, without the lock.
  BITMAP_REMEMBERED, // See trace/remembered_set.h for these two.
  BITMAP_UNBARRIERED,
  BITMAP_COUNT
};

// A block set has a bit for each block.
enum block_set {
  BLOCKS_FREE,
  BLOCKS_IDLE,         // Free, but still resident and not zero.
  BLOCKS_SPAN_START,   // First block of a span.
  BLOCKS_YOUNG_SPAN,   // First block of a span that may hold young objects.
  BLOCKS_YOUNG_TARGET, // During a young collection: any block of such a span.
  BLOCKS_UNBARRIERED,  // Holds references that are stored without the write barrier.
  BLOCKS_BARRIERED,    // Holds references that are stored with it.
  BLOCKS_DIRTY,   // The card table's summary: may have dirty cards that the inline barrier did not
                  // mark.
  BLOCKS_TRACKED, // The kernel reports writes to it.
  BLOCKS_YOUNG_RESCAN,
  BLOCKS_OLD_RESCAN,
  BLOCKS_VACATING, // During a compaction: objects have left it.
  BLOCK_SET_COUNT
};

// A card mask table has a bit for each card, which makes a word for each block.
enum card_masks { MASKS_YOUNG_RESCAN, MASKS_OLD_RESCAN, MASKS_SINCE_FORK, CARD_MASKS_COUNT };

struct heap {
  uintptr_t base;
  size_t block_count; // Mapped so far. Read with acquire by those without the lock.
  struct block_info *infos;
  struct span *spans;
  uint8_t *cards; // Zero if clean, otherwise one more than the young collections since the write.
  uint8_t *decommitted_pages; // For each block of a span, a mask of the pages that were returned.
  // These are mapped on first use.
  uint32_t *card_hashes;                 // The verifier's.
  uint64_t *young_map;                   // See young_map.h.
  const struct object_type **slot_types; // See mixed_spans.h.
  uint64_t *bitmaps[BITMAP_COUNT];
  uint64_t *blocks[BLOCK_SET_COUNT];
  uint64_t *card_masks[CARD_MASKS_COUNT];
  size_t capacity_bytes;
  bool has_started; // Set with release, once the runtime is ready for use.
  bool executable;  // Objects may hold machine code. Set before the heap starts.

  size_t span_bytes;     // In all spans.
  size_t used_bytes;     // span_bytes, less the free slots of listed spans.
  size_t resident_bytes; // In spans and idle blocks, less released pages.
  size_t idle_bytes;
  size_t reserved_bytes; // In blocks that are neither free nor in a span. See blocks_reserve_idle.
  // Old objects without a barrier that lie among the slots claimed since the last pause. They will
  // count as written.
  size_t dirty_old_bytes;
  size_t peak_resident_bytes;
  size_t permanent_bytes;
  size_t untrackable_bytes;     // In the spans of types that always count as written.
  size_t resident_target_bytes; // Past this, taking fresh blocks returns idle ones.
  uint64_t decommitted_total_bytes;

  uint32_t collection_count;
  uint32_t fork_epoch;            // Rises at each fork.
  uint32_t shared_below_epoch;    // Spans born before this epoch are shared with another process.
  uint32_t inherited_below_epoch; // Spans born before this epoch came from the parent.
  size_t inherited_end;           // No block from this one up did.
  unsigned age_bitmaps;           // How many have been used.
  bool marker_running; // The concurrent marker may be reading any span, so none is freed.
  bool fill_any_hole;  // Memory is short, so no span is too full or too shared to reuse.
};

extern struct heap heap;

// Finds a place for the heap and maps its first region.
bool heap_start(void);

// Needs no lock.
static inline bool heap_has_started(void) {
  return LOAD_ACQUIRE(heap.has_started);
}

// The most that spans may take: max-heap, or else all the addresses that the heap has.
size_t heap_get_limit_bytes(void);

// Maps at least `block_count` more free blocks.
bool heap_grow(size_t block_count);

// Maps one of the tables that only some programs need.
bool heap_map_table(const void *start);

static inline bool heap_map_bitmap(enum side_bitmap bitmap) {
  return heap_map_table(heap.bitmaps[bitmap]);
}

// Returns the table pages that describe only these blocks, which are free.
void heap_decommit_tables(size_t first, size_t end);

// Zeroes a bitmap without touching its pages.
void heap_clear_bitmap(enum side_bitmap bitmap);

static inline uintptr_t block_get_address(size_t block) {
  return heap.base + (block << BLOCK_SHIFT);
}

static inline struct range block_get_range(size_t first, size_t end) {
  return (struct range){block_get_address(first), block_get_address(end)};
}

static inline size_t block_from_address(uintptr_t address) {
  return (address - heap.base) >> BLOCK_SHIFT;
}

// The span that a mapped block belongs to, or 0. Needs no lock.
static inline size_t block_get_span(size_t block) {
  return LOAD_ACQUIRE(heap.infos[block].start) >> BLOCK_SHIFT;
}

// Needs no lock.
static inline bool heap_contains(uintptr_t address) {
  return block_from_address(address) < LOAD_ACQUIRE(heap.block_count);
}

static inline uint64_t *span_get_bitmap(enum side_bitmap bitmap, size_t span) {
  return heap.bitmaps[bitmap] + span * BITMAP_WORDS;
}

static inline size_t span_count_bitmap_words(size_t span) {
  return divide_up(heap.spans[span].slot_count, 64);
}

static inline uint64_t span_get_old_slots(size_t span, size_t word) {
  return span_get_bitmap(BITMAP_ALLOCATED, span)[word] & ~span_get_bitmap(BITMAP_YOUNG, span)[word];
}

// Of 64 blocks: those with references that neither the barrier nor the kernel tracks.
static inline uint64_t block_set_select_untracked(size_t word) {
  return heap.blocks[BLOCKS_UNBARRIERED][word] & ~heap.blocks[BLOCKS_TRACKED][word];
}

// The first member of a block set after `block`, or 0.
static inline size_t block_set_next(enum block_set set, size_t block) {
  size_t found = bits_find(heap.blocks[set], block + 1, heap.block_count, true);
  return found < heap.block_count ? found : 0;
}

// The last member of a block set before `block`, or 0.
static inline size_t block_set_previous(enum block_set set, size_t block) {
  return saturating_subtract(bits_find_last(heap.blocks[set], block, true), 1);
}

#define EACH_BLOCK_IN(set, block)                                                                  \
  for (size_t block = block_set_next(set, 0); (block); (block) = block_set_next(set, block))

#define EACH_BLOCK_IN_RANGE(set, first, end, block)                                                \
  for (size_t block = bits_find(heap.blocks[set], first, end, true); (block) < (end);              \
       (block) = bits_find(heap.blocks[set], (block) + 1, end, true))

#define EACH_BLOCK_DOWNWARD_IN(set, block)                                                         \
  for (size_t block = block_set_previous(set, heap.block_count); (block);                          \
       (block) = block_set_previous(set, block))
