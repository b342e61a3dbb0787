// One thread's part in a trace. Young, full, parallel and concurrent marking all use this loop.
//
// It works in batches, so that cache misses overlap and few branches depend on the data: prefetch
// some objects, scan earlier ones for words that point into the heap, then claim and push the
// targets. When there are too few objects for that, as along a list, it follows them one by one.
//
// No loop stores to an address that a cache miss or a lookup decides: results are selected by masks
// in registers instead. With speculative store bypass disabled, as in many virtual machines, each
// load waits for the addresses of all earlier stores.
#pragma once

#include "platform/cpu.h"
#include "trace/trace.h"

enum {
  MARKER_STACK_ENTRIES = 8192,
  MARKER_QUEUE_ENTRIES = 512,
  MARKER_BATCH_WORDS = 64,        // So that one word is a mask of them.
  MARKER_CHUNK_WORDS = 256,       // The most that is scanned of one object at a time.
  MARKER_HALVED_WORDS = 8 * 1024, // A longer range is left as two, for another marker to take one.
  MARKER_DEFERRED_LIMIT = 256,
};

// Which trace functions a marker may call. It defers the others.
enum marker_role {
  MARKER_COORDINATOR, // All, on the thread that made the pause.
  MARKER_HELPER,      // Those of the typed API, which are safe on any thread.
  MARKER_CONCURRENT,  // None.
};

// Words that have been read and not yet looked up.
struct batch {
  size_t word_count;
  uint64_t candidates; // A mask of those that point among the trace's targets.
};

struct marker {
  tine_visitor visitor; // Marks what is reported to it, by the next marker_flush.
  struct trace *trace;
  struct range targets; // A copy of the trace's.
  const struct marker_code *code;
  const struct interior_rule *interior;
  enum marker_role role;
  size_t depth;
  struct batch batch;
  size_t rescanned_bytes;
  // The batch's words, as offsets from the start of the trace's targets.
  uintptr_t offsets[MARKER_BATCH_WORDS + CPU_MAX_FILTER_WORDS];
  size_t deferred_count; // They go to the trace in batches, so that its lock is not fought over.
  struct mark_entry deferred[MARKER_DEFERRED_LIMIT];
  struct mark_entry queue[MARKER_QUEUE_ENTRIES]; // Empty outside marker_advance.
  struct mark_entry stack[MARKER_STACK_ENTRIES];
};

// `shared` says that another thread may clear bits of the trace's bitmap meanwhile.
void marker_join(struct marker *marker, struct trace *trace, enum marker_role role, bool shared);

// Scans about a thousand objects from its stack, or all if there are fewer.
void marker_advance(struct marker *marker);

void marker_flush(struct marker *marker);

// Those of a block's cards in which some word, reference or not, points among the trace's targets.
// With `young_map`, only a word of an old object counts, and only if it points to a mapped word.
uint64_t marker_filter_cards(struct marker *marker, size_t block, uint64_t cards,
                             const uint64_t *young_map);

// Moves the oldest entries of its stack to the trace's pool.
void marker_give_away(struct marker *marker, size_t count);

// Pushes the objects under a block's cards. The stack needs room for an entry a slot.
void marker_push_cards(struct marker *marker, size_t block, uint64_t cards);

// Pushes back all of a long entry but its first chunk, and returns that chunk's words.
static inline size_t marker_split_off_chunk(struct marker *marker, struct mark_entry entry) {
  size_t words = pointer_map_words(entry.pointer_map);
  if (words <= MARKER_CHUNK_WORDS) return words;
  pointer_map_bits kind = entry.pointer_map - (pointer_map_bits)words;
  for (size_t end = words, first; end > MARKER_CHUNK_WORDS; end = first) {
    first = end == words && words > MARKER_HALVED_WORDS ? round_down(words / 2, MARKER_CHUNK_WORDS)
                                                        : MARKER_CHUNK_WORDS;
    marker->stack[marker->depth++] = (struct mark_entry){entry.address + first * WORD_BYTES,
                                                         kind | (pointer_map_bits)(end - first)};
  }
  return MARKER_CHUNK_WORDS;
}

// For an entry with POINTER_MAP_BY_TYPE: adds what it refers to to the batch, or defers it.
void marker_scan_by_type(struct marker *marker, struct mark_entry entry);
void marker_hand_over_deferred(struct marker *marker);
