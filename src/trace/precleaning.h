// Precleaning: testing the old entries of the weak tables before a major trace ends, so that the
// serial end of the trace need only process their recent entries.
//
// An entry is settled if every object that it names is old and, once precleaning has started,
// marked. Only a settled entry may be promoted. Marks are never undone, so once every other old
// entry has been demoted, the trace can skip the old ones. Guarded by the heap lock.
#pragma once

#include "support/table.h"
#include "trace/marker.h"

struct old_entries {
  char *items;
  size_t count, entry_bytes;
};

// Precleaning goes from the last old entry to the first. An entry may move only to a lower index,
// or out of the old range; if they move otherwise, the table must call precleaning_restart.
struct precleaned_table {
  void *context;
  struct old_entries (*get_old_entries)(void *context);
  bool (*is_settled)(const void *entry); // Called on any worker.
  void (*demote)(void *context, void *entry);
  // Optional: reports what the entry is already known to keep alive.
  void (*visit)(const void *entry, tine_visitor *visitor);
  // Optional: acquires or releases the lock of a table that the heap lock does not guard.
  void (*set_locked)(void *context, bool is_locked);

  size_t cursor; // Entries from this index up have been tested.
  struct precleaned_table *next;
};

// For a `context` that is a struct table, or starts with one.
struct old_entries precleaning_get_table_entries(void *context);
void precleaning_demote_in_table(void *table, void *entry);
#define PRECLEANED_TABLE(table)                                                                    \
  .context = (table), .get_old_entries = precleaning_get_table_entries,                            \
  .demote = precleaning_demote_in_table

void precleaning_register(struct precleaned_table *table);

static inline void precleaning_restart(struct precleaned_table *table) {
  if (table->cursor) table->cursor = SIZE_MAX;
}

// For a concurrent cycle, once all spans are prepared. Each step tests a bounded number of entries,
// and returns false if there were none left.
void precleaning_begin(void);
bool precleaning_step(struct marker *marker);

// In a pause whose trace has visited all roots. Returns false if the tables are too small to share
// out, or there are no helpers; nothing is precleaned then.
bool precleaning_run_in_parallel(void);

// A table's own lock orders a read without the heap lock against the precleaning of that table.
extern bool precleaning_has_started;

// True for an address outside the heap as well. Needs no lock.
static inline bool address_is_settled(uintptr_t address) {
  if (!heap_contains(address)) return true;
  struct object object = object_find(address);
  return object.address && !object_has(object, BITMAP_YOUNG) &&
         !(LOAD_RELAXED(precleaning_has_started) && object_has(object, BITMAP_OLD_UNMARKED));
}

// As that, for a word that is held strongly and need not be a reference at all.
static inline bool word_is_settled(uintptr_t word) {
  return address_is_settled(word) || !object_find(word).address;
}

// The index of the first entry that the trace must process.
static inline size_t trace_get_first_entry(const struct trace *trace, const struct table *table) {
  return trace->skips_old_entries ? table->old_count : 0;
}
