#include "collections.h"

#include <inttypes.h>

#include "class.h"
#include "error.h"

constexpr size_t MIN_CAPACITY = 4;
constexpr size_t MAX_MAP_CAPACITY = 1 << 30;

static void list_reserve(struct list *list, size_t capacity) {
  value *items = tine_new_array(types.values, capacity);
  if (list->length) tine_copy(items, list->items, list->length * sizeof(value));
  TINE_WRITE(list->items, items);
  list->capacity = capacity;
}

struct list *new_list(size_t capacity) {
  struct list *list = tine_new(types.list);
  list->kind = KIND_LIST;
  if (capacity) list_reserve(list, capacity);
  return list;
}

void list_grow(struct list *list) {
  list_reserve(list, MIN_CAPACITY + 2 * list->length);
}

struct map *new_map() {
  struct map *map = tine_new(types.map);
  map->kind = KIND_MAP;
  return map;
}

static uint32_t get_bucket_mask(const struct map *map) {
  return 2 * map->capacity - 1;
}

struct entry *map_find(const struct map *map, value key) {
  if (!map->length) return nullptr;
  const uint32_t *buckets = map->buckets;
  struct entry *entries = map->entries, *entry = nullptr;
  uint32_t mask = get_bucket_mask(map), hash = hash_value(key);
  for (uint32_t index = hash & mask; !entry && buckets[index]; index = (index + 1) & mask) {
    if ((buckets[index] ^ hash) > mask) continue;
    struct entry *candidate = &entries[(buckets[index] & mask) - 1];
    if (candidate->key == key || keys_equal(candidate->key, key)) entry = candidate;
  }
  TINE_KEEP_ALIVE(entry);
  TINE_KEEP_ALIVE(entries);
  TINE_KEEP_ALIVE(buckets);
  return entry;
}

// `key` must be absent, and `map` must have spare capacity.
static void map_append(struct map *map, value key, value item) {
  uint32_t *buckets = map->buckets, mask = get_bucket_mask(map), hash = hash_value(key);
  uint32_t index = hash & mask;
  while (buckets[index]) index = (index + 1) & mask;
  buckets[index] = (hash & ~mask) | (map->used + 1);
  TINE_KEEP_ALIVE(buckets);
  struct entry *entries = map->entries;
  TINE_WRITE(entries[map->used].key, key);
  TINE_WRITE(entries[map->used].item, item);
  TINE_KEEP_ALIVE(entries);
  map->used++;
  map->length++;
}

// Discards removed entries, and sets the capacity to at least twice the length.
static void map_rebuild(struct map *map) {
  if (map->length > MAX_MAP_CAPACITY / 2) fail("the map is too large");
  size_t capacity = MIN_CAPACITY;
  while (capacity < 2 * map->length) capacity *= 2;
  struct entry *entries = tine_new_array(types.values, 2 * capacity);
  uint32_t *buckets = tine_new_array(types.bytes, 2 * capacity * sizeof *buckets);
  struct map old = *map;
  TINE_WRITE(map->entries, entries);
  TINE_WRITE(map->buckets, buckets);
  map->capacity = capacity;
  map->length = map->used = 0;
  for (uint32_t i = 0; i < old.used; i++)
    if (old.entries[i].key != ABSENT) map_append(map, old.entries[i].key, old.entries[i].item);
  TINE_KEEP_ALIVE(old.entries);
}

void map_set(struct map *map, value key, value item) {
  struct entry *entry = map_find(map, key);
  if (entry) {
    TINE_WRITE(entry->item, item);
    return;
  }
  if (map->used == map->capacity) map_rebuild(map);
  map_append(map, key, item);
}

bool map_remove(struct map *map, value key) {
  struct entry *entry = map_find(map, key);
  if (!entry) return false;
  *entry = (struct entry){ABSENT, NIL}; // Neither is a reference, so no barrier is needed.
  map->length--;
  return true;
}

struct list *map_keys(const struct map *map) {
  struct list *keys = new_list(map->length);
  for (uint32_t i = 0; i < map->used; i++) {
    value key = map_get_entry(map, i).key;
    if (key != ABSENT) list_push(keys, key);
  }
  return keys;
}

struct weak_map *new_weak_map() {
  struct weak_map *map = tine_new(types.weak_map);
  map->kind = KIND_WEAK_MAP;
  TINE_WRITE(map->entries, tine_new_weak_map());
  return map;
}

const void *to_weak_key(value key) {
  if (get_kind(key) <= KIND_STRING)
    fail("a WeakMap's key must have an identity, and %s has none", get_type_name(key));
  return (const void *)key;
}

static size_t check_index(value container, size_t length, value key) {
  if (!is_int(key))
    fail("a %s's index must be Int, not %s", get_type_name(container), get_type_name(key));
  if ((uint64_t)to_int(key) >= length)
    fail("index %" PRId64 " is outside a %s of length %zu", to_int(key), get_type_name(container),
         length);
  return to_int(key);
}

value map_get(const struct map *map, value key) {
  struct entry *entry = map_find(map, key);
  return entry ? entry->item : NIL;
}

value index_get(value container, value key) {
  switch (get_kind(container)) {
  case KIND_LIST: {
    struct list *list = (struct list *)container;
    return list_get(list, check_index(container, list->length, key));
  }
  case KIND_STRING: {
    struct string *string = (struct string *)container;
    return string_get(string, check_index(container, string->length, key));
  }
  case KIND_MAP:
    return map_get((struct map *)container, key);
  case KIND_WEAK_MAP:
    return (value)tine_weak_map_get(((struct weak_map *)container)->entries, to_weak_key(key));
  default:
    fail("cannot index %s", get_type_name(container));
  }
}

void index_set(value container, value key, value item) {
  switch (get_kind(container)) {
  case KIND_LIST: {
    struct list *list = (struct list *)container;
    list_set(list, check_index(container, list->length, key), item);
    break;
  }
  case KIND_MAP:
    map_set((struct map *)container, key, item);
    break;
  case KIND_WEAK_MAP:
    if (!tine_weak_map_set(((struct weak_map *)container)->entries, to_weak_key(key), (void *)item))
      fail("%s", tine_error());
    break;
  default:
    fail("cannot assign to an index of %s", get_type_name(container));
  }
}
