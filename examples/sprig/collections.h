// Lists, maps and weak maps. A map iterates in insertion order.
#pragma once

#include "value.h"

struct list {
  enum kind kind;
  size_t length, capacity;
  value *items;
};

struct entry {
  value key, item; // The key of a removed entry is ABSENT.
};

struct map {
  enum kind kind;
  uint32_t length, used, capacity; // `used` includes removed entries.
  struct entry *entries;
  // 2 * `capacity` elements. Each is 0, or an entry's index plus 1 in the bits that index the
  // buckets and the hash of its key in the higher bits.
  uint32_t *buckets;
};

struct weak_map {
  enum kind kind;
  tine_weak_map *entries;
};

struct list *new_list(size_t capacity);
void list_grow(struct list *list);

INLINE value list_get(const struct list *list, size_t index) {
  const value *items = list->items;
  value item = items[index];
  TINE_KEEP_ALIVE(items);
  return item;
}

INLINE void list_set(struct list *list, size_t index, value item) {
  value *items = list->items;
  TINE_WRITE(items[index], item);
  TINE_KEEP_ALIVE(items);
}

INLINE void list_push(struct list *list, value item) {
  if (list->length == list->capacity) list_grow(list);
  list_set(list, list->length++, item);
}

struct map *new_map();

// `index` must be less than `map->used`.
static inline struct entry map_get_entry(const struct map *map, uint32_t index) {
  const struct entry *entries = map->entries;
  struct entry entry = entries[index];
  TINE_KEEP_ALIVE(entries);
  return entry;
}

struct entry *map_find(const struct map *map, value key); // Returns null if `key` is absent.
value map_get(const struct map *map, value key);          // Returns nil if `key` is absent.
void map_set(struct map *map, value key, value item);
bool map_remove(struct map *map, value key);
struct list *map_keys(const struct map *map);

struct weak_map *new_weak_map();
// Fails if `key` has no identity.
const void *to_weak_key(value key);

// The semantics of `container[key]`.
value index_get(value container, value key);
void index_set(value container, value key, value item);
