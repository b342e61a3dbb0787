#include "support/table.h"

#include <string.h>

#include "support/bits.h"

constexpr int MIN_BUCKETS = 1024;
constexpr size_t MAX_ENTRIES = UINT32_MAX / 4;

static size_t find_index(const struct table *table, const void *entry) {
  return (size_t)((const char *)entry - (const char *)table->entries.items) / table->entry_bytes;
}

static void link_entry(struct table *table, size_t index) {
  struct table_entry *entry = table_get_entry(table, index);
  uint32_t *bucket = table_get_bucket(table, entry->key);
  entry->next = *bucket;
  *bucket = (uint32_t)index + 1;
}

static uint32_t *find_link(const struct table *table, size_t index) {
  uint32_t *link =
      table_get_bucket(table, ((struct table_entry *)table_get_entry(table, index))->key);
  while (*link != index + 1)
    link = &((struct table_entry *)table_get_entry(table, *link - 1))->next;
  return link;
}

static void unlink_entry(struct table *table, size_t index) {
  *find_link(table, index) = ((struct table_entry *)table_get_entry(table, index))->next;
}

// Overwrites `to`, which must be in no bucket.
static void move_entry(struct table *table, size_t from, size_t to) {
  if (from == to) return;
  *find_link(table, from) = (uint32_t)to + 1;
  memcpy(table_get_entry(table, to), table_get_entry(table, from), table->entry_bytes);
}

// Uses the spare entry past the end, which table_add keeps room for.
static void *swap_entries(struct table *table, size_t index, size_t other) {
  if (index != other) {
    move_entry(table, other, table_count(table));
    move_entry(table, index, other);
    move_entry(table, table_count(table), index);
  }
  return table_get_entry(table, other);
}

static bool rehash(struct table *table, size_t bucket_count) {
  if (!vector_reserve(&table->buckets, bucket_count * sizeof(uint32_t))) return false;
  table->buckets.count = bucket_count;
  memset(table->buckets.items, 0, bucket_count * sizeof(uint32_t));
  for (size_t i = 0; i < table_count(table); i++) link_entry(table, i);
  return true;
}

static void *search_chain(const struct table *table, uint32_t link, uintptr_t key) {
  while (link) {
    struct table_entry *entry = table_get_entry(table, link - 1);
    if (entry->key == key) return entry;
    link = entry->next;
  }
  return nullptr;
}

void *table_find(const struct table *table, uintptr_t key) {
  return table_count(table) ? search_chain(table, *table_get_bucket(table, key), key) : nullptr;
}

void *table_find_next(const struct table *table, const void *entry) {
  const struct table_entry *found = entry;
  return search_chain(table, found->next, found->key);
}

void *table_add(struct table *table, uintptr_t key) {
  size_t index = table_count(table);
  if (index >= table->buckets.count &&
      (index > MAX_ENTRIES || !rehash(table, max_size(MIN_BUCKETS, 4 * index))))
    return nullptr;
  struct table_entry *entry = vector_extend(&table->entries, table->entry_bytes, 2);
  if (!entry) return nullptr;
  table->entries.count--;
  memset(entry, 0, table->entry_bytes);
  entry->key = key;
  link_entry(table, index);
  return entry;
}

bool table_has_capacity(const struct table *table) {
  return table_count(table) < table->buckets.count &&
         (table_count(table) + 2) * table->entry_bytes <= table->entries.capacity_bytes;
}

bool table_copy_larger(const struct table *table, struct table *copy) {
  size_t count = table_count(table),
         capacity = (size_t)2 << find_highest_bit(max_size(count * 3 / 2, 64));
  *copy = (struct table){table->entry_bytes, table->old_count, .entries.count = count};
  if (count <= MAX_ENTRIES && vector_reserve(&copy->entries, (capacity + 1) * table->entry_bytes)) {
    if (count) memcpy(copy->entries.items, table->entries.items, count * table->entry_bytes);
    if (rehash(copy, max_size(MIN_BUCKETS, 2 * capacity))) return true;
  }
  table_free(copy);
  return false;
}

void table_remove(struct table *table, void *entry) {
  size_t hole = find_index(table, entry);
  unlink_entry(table, hole);
  if (hole < table->old_count) {
    move_entry(table, --table->old_count, hole);
    hole = table->old_count;
  }
  move_entry(table, --table->entries.count, hole);
}

void table_rekey(struct table *table, void *entry, uintptr_t key) {
  size_t index = find_index(table, entry);
  unlink_entry(table, index);
  ((struct table_entry *)entry)->key = key;
  link_entry(table, index);
}

void table_forward_keys(struct table *table, uintptr_t (*forward)(uintptr_t key)) {
  for (size_t i = 0; i < table_count(table); i++) {
    struct table_entry *entry = table_get_entry(table, i);
    uintptr_t key = forward(entry->key);
    if (key != entry->key) table_rekey(table, entry, key);
  }
}

void *table_promote(struct table *table, void *entry) {
  size_t index = find_index(table, entry);
  return index < table->old_count ? entry : swap_entries(table, index, table->old_count++);
}

void *table_demote(struct table *table, void *entry) {
  size_t index = find_index(table, entry);
  return index >= table->old_count ? entry : swap_entries(table, index, --table->old_count);
}

void table_trim(struct table *table) {
  size_t bucket_count =
      (size_t)4 << find_highest_bit(max_size(table_count(table), 16 * MIN_BUCKETS));
  if (table->buckets.count <= 4 * bucket_count) return;
  rehash(table, bucket_count);
  vector_trim(&table->buckets, sizeof(uint32_t));
  vector_trim(&table->entries, table->entry_bytes);
}

void table_free(struct table *table) {
  vector_free(&table->entries);
  vector_free(&table->buckets);
  table->old_count = 0;
}
