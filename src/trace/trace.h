// A trace: the work of finding which of the unmarked objects can be reached.
//
// An object is reached when its bit in the trace's bitmap is cleared. From then until it has been
// scanned, it is on a marker's stack, in the trace's pool, or under a card that is to be rescanned.
// The last is also where work goes when the pool is full, so marking needs bounded memory.
#pragma once

#include "heap/object.h"
#include "platform/lock.h"
#include "support/vector.h"

struct mark_entry {
  uintptr_t address;
  pointer_map_bits pointer_map;
};

struct trace {
  enum side_bitmap unmarked;
  enum block_set rescan_blocks;
  enum card_masks rescan_cards;
  // Covers every unmarked object. In offsets from the heap's base, because static data is scanned
  // for roots, and an address here would keep the first object alive.
  struct range target_offsets;
  bool is_young;
  bool skips_old_entries;  // Of the weak tables. See precleaning.h.
  bool skips_unmarked_old; // They will be scanned if they are reached, or are dead and unswept.
  bool rescans_young;      // Work has overflowed, so a young object under a card may need scanning.

  // If set, it is told of every object as it is reached, and marking is serial.
  void (*on_marked)(uintptr_t object);

  struct lock lock;       // Guards the rest while several markers run.
  struct vector pool;     // Of struct mark_entry.
  struct vector deferred; // The same, for trace functions that only the pausing thread may call.
  bool coordinator_only;  // Deferring has overflowed. Others would take those cards and overflow
                          // again.
  size_t peak_pool_count;
  size_t rescan_cursor; // No block below it is to be rescanned.
  bool has_shared_work; // A hint, read without the lock.
  size_t rescanned_bytes;
};

extern struct trace young_trace, old_trace;

static inline struct range trace_get_targets(const struct trace *trace) {
  return (struct range){heap.base + trace->target_offsets.start,
                        heap.base + trace->target_offsets.end};
}

// Starts the counts afresh. Cards that were added before stay.
void trace_begin(struct trace *trace, struct range targets);

// Drops all work.
void trace_abandon(struct trace *trace);

// The old objects under these cards are to be scanned, unless they are still unmarked.
void trace_add_cards(struct trace *trace, size_t block, uint64_t cards);
void trace_add_range(struct trace *trace, struct range range);

// With the trace's lock held.
void trace_store(struct trace *trace, const struct mark_entry *entries, size_t count);
void trace_defer(struct trace *trace, struct mark_entry entry);
bool trace_next_cards(struct trace *trace, size_t *block, uint64_t *cards);
bool trace_has_shared_work(struct trace *trace);

// Takes the trace's lock.
bool trace_has_deferred_work(struct trace *trace);

// Once the trace is complete: whether the address is in the heap, but not in an object that lives.
static inline bool trace_found_dead(const struct trace *trace, uintptr_t address) {
  if (!heap_contains(address)) return false;
  struct object object = object_find(address);
  return !object.address || object_has(object, trace->unmarked);
}
