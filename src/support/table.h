// A hash table keyed by address, whose entries lie densely in an array.
//
// Entries [0, old_count) refer only to old objects, so a minor collection skips them; the rest are
// recent. A new entry is recent. Removing, promoting or demoting an entry moves others, but never
// one that precedes both that entry and the recent ones. So a loop over the entries visits each
// once if it stays at the same index after a removal.
#pragma once

#include "support/vector.h"

// The first member of every entry.
struct table_entry {
  uintptr_t key;
  uint32_t next;  // The next entry of this bucket, plus one.
  uint32_t flags; // For the table's user.
};

struct table {
  size_t entry_bytes;
  size_t old_count;
  struct vector entries;
  struct vector buckets; // Of uint32_t: the bucket's first entry, plus one.
};

#define TABLE_OF(type) {.entry_bytes = sizeof(type)}

static inline size_t table_count(const struct table *table) {
  return table->entries.count;
}

static inline void *table_get_entry(const struct table *table, size_t index) {
  return (char *)table->entries.items + index * table->entry_bytes;
}

// Neighbouring addresses get neighbouring buckets, which keeps bulk work within the cache.
static inline uint32_t *table_get_bucket(const struct table *table, uintptr_t key) {
  size_t count = table->buckets.count;
  uint64_t near = key >> 3,
           far = (near >> 10) * 0x9e3779b97f4a7c15 + (key & 7) * 0xbf58476d1ce4e5b9;
  return (uint32_t *)table->buckets.items + (((far >> 32) + (near & 1023)) & (count - 1));
}

void *table_find(const struct table *table, uintptr_t key);

// A key may be added more than once. This finds the next entry with the same key.
void *table_find_next(const struct table *table, const void *entry);

// Adds a zeroed entry without looking for the key. Null if memory has run out.
void *table_add(struct table *table, uintptr_t key);

// Whether table_add will leave the table's memory where it is.
bool table_has_capacity(const struct table *table);

// A copy with room for as many entries again. False if memory has run out.
[[nodiscard]] bool table_copy_larger(const struct table *table, struct table *copy);

void table_remove(struct table *table, void *entry);

// Changes an entry's key; no entry moves.
void table_rekey(struct table *table, void *entry, uintptr_t key);

// Replaces every key by forward(key).
void table_forward_keys(struct table *table, uintptr_t (*forward)(uintptr_t key));

// Move an entry into and out of the old range. Each returns the entry's new address.
void *table_promote(struct table *table, void *entry);
void *table_demote(struct table *table, void *entry);

// Returns memory after many removals.
void table_trim(struct table *table);

void table_free(struct table *table);
