#include "weak/weak_maps.h"

#include <sched.h>

#include "mutator/world.h"
#include "platform/cpu.h"
#include "trace/precleaning.h"

constexpr int SHARD_BITS = 3;
constexpr int SHARD_COUNT = 1 << SHARD_BITS;
constexpr int SPINS_BEFORE_YIELD = 128;

// Keyed by the key plus the map's salt, so one object can be a key of many maps.
struct entry {
  struct table_entry entry;
  tine_weak_map *map;
  uintptr_t value;
};

// All of a map's entries are in one shard.
static struct shard {
  alignas(CACHE_LINE_BYTES) struct table table;
  uint64_t version;             // Odd while a thread is changing the table.
  struct vector retired_tables; // Of struct table. Readers may be in them until the next pause.
} shards[SHARD_COUNT];

static bool are_all_locked; // By the holder of the heap lock, whose fork handlers may allocate.

#define EACH_SHARD(each)                                                                           \
  for (struct shard * (each) = shards; (each) < shards + SHARD_COUNT; (each)++)

static uintptr_t get_salt(const tine_weak_map *map) {
  return (uintptr_t)map * 0x9e3779b97f4a7c15;
}

static uintptr_t get_key(const struct entry *entry) {
  return entry->entry.key - get_salt(entry->map);
}

static struct shard *get_shard(const tine_weak_map *map) {
  return &shards[get_salt(map) >> (64 - SHARD_BITS)];
}

static uint64_t wait_for_even_version(const struct shard *shard) {
  uint64_t version;
  for (unsigned spins = 1; UNLIKELY((version = LOAD_ACQUIRE(shard->version)) % 2); spins++)
    spins % SPINS_BEFORE_YIELD ? cpu_relax() : (void)sched_yield();
  return version;
}

static void lock_shard(struct shard *shard) {
  for (uint64_t version = wait_for_even_version(shard); !__atomic_compare_exchange_n(
           &shard->version, &version, version + 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);)
    version = wait_for_even_version(shard);
  __atomic_thread_fence(__ATOMIC_RELEASE); // Pairs with the fence in is_unchanged.
}

static void unlock_shard(struct shard *shard) {
  STORE_RELEASE(shard->version, (LOAD_RELAXED(shard->version) | 1) + 1);
}

static bool is_unchanged(const struct shard *shard, uint64_t version) {
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return LOAD_RELAXED(shard->version) == version;
}

// Until stops are deferred, a pause must see the key itself and not just its sum with the salt.
static uintptr_t begin_access(const tine_weak_map *map, uintptr_t key) {
  defer_stops();
  __asm__ volatile("" : "+r"(key) : "r"(map));
  return key + get_salt(map);
}

// The result means nothing unless the version is unchanged afterwards.
READS_ANY_MEMORY static inline struct entry *find(const struct shard *shard, uint64_t version,
                                                  const tine_weak_map *map, uintptr_t salted,
                                                  uintptr_t *value) {
  const struct table table = {.buckets = {.items = LOAD_RELAXED(shard->table.buckets.items),
                                          .count = LOAD_RELAXED(shard->table.buckets.count)}};
  struct entry *entries = LOAD_RELAXED(shard->table.entries.items);
  if (!entries || !is_unchanged(shard, version)) return nullptr;
  for (uint32_t link = LOAD_RELAXED(*table_get_bucket(&table, salted));
       link && is_unchanged(shard, version);) {
    struct entry *entry = &entries[link - 1];
    if (LOAD_RELAXED(entry->entry.key) == salted && LOAD_RELAXED(entry->map) == map) {
      *value = LOAD_RELAXED(entry->value);
      return entry;
    }
    link = LOAD_RELAXED(entry->entry.next);
  }
  return nullptr;
}

static struct entry *lock_and_find(struct shard *shard, const tine_weak_map *map,
                                   uintptr_t salted) {
  uintptr_t value;
  lock_shard(shard);
  return find(shard, LOAD_RELAXED(shard->version), map, salted, &value);
}

static NOINLINE bool grow(struct shard *shard) {
  struct table larger, *retired_tables = VECTOR_ADD(&shard->retired_tables, struct table);
  shard->table.entry_bytes = sizeof(struct entry);
  if (retired_tables) *retired_tables = (struct table){0};
  if (!retired_tables || !table_copy_larger(&shard->table, &larger)) return false;
  *retired_tables = shard->table;
  shard->table = larger;
  return true;
}

static struct entry *add(struct shard *shard, tine_weak_map *map, uintptr_t salted) {
  if (!table_has_capacity(&shard->table) && !grow(shard)) return nullptr;
  struct entry *entry = table_add(&shard->table, salted);
  entry->map = map;
  STORE_RELAXED(map->count, map->count + 1);
  span_record_weakly_known(get_key(entry));
  return entry;
}

bool weak_maps_set(tine_weak_map *map, uintptr_t key, uintptr_t value) {
  struct shard *shard = get_shard(map);
  uintptr_t salted = begin_access(map, key);
  struct entry *entry = lock_and_find(shard, map, salted);
  if (!entry)
    entry = add(shard, map, salted);
  else if (!word_is_settled(value))
    entry = table_demote(&shard->table, entry);
  if (entry) entry->value = value;
  unlock_shard(shard);
  allow_stops();
  return entry;
}

struct weak_map_result weak_maps_get(const tine_weak_map *map, uintptr_t key) {
  const struct shard *shard = get_shard(map);
  uintptr_t salted = begin_access(map, key);
  struct weak_map_result result;
  uint64_t version;
  do {
    version = wait_for_even_version(shard);
    result.value = 0;
    result.found = find(shard, version, map, salted, &result.value);
  } while (UNLIKELY(!is_unchanged(shard, version)));
  __asm__ volatile("" : "+r"(result.value));
  allow_stops();
  return result;
}

bool weak_maps_remove(tine_weak_map *map, uintptr_t key) {
  struct shard *shard = get_shard(map);
  struct entry *entry = lock_and_find(shard, map, begin_access(map, key));
  if (entry) {
    table_remove(&shard->table, entry);
    STORE_RELAXED(map->count, map->count - 1);
  }
  unlock_shard(shard);
  allow_stops();
  return entry;
}

static inline void each_entry(bool recent_only, void (*visit)(struct ephemeron, void *),
                              void *context) {
  EACH_SHARD(shard) {
    const struct table *table = &shard->table;
    for (size_t i = recent_only ? table->old_count : 0; i < table_count(table); i++) {
      const struct entry *entry = table_get_entry(table, i);
      visit((struct ephemeron){(uintptr_t)entry->map, get_key(entry), entry->value}, context);
    }
  }
}

void weak_maps_each_entry(void (*visit)(struct ephemeron, void *), void *context) {
  each_entry(false, visit, context);
}

static void add_ephemeron(struct ephemeron ephemeron, void *trace) {
  ephemerons_add(trace, ephemeron);
}

void weak_maps_add_ephemerons(struct trace *trace) {
  each_entry(trace->skips_old_entries, add_ephemeron, trace);
}

static bool is_key_settled(const struct entry *entry) {
  return address_is_settled((uintptr_t)entry->map) && address_is_settled(get_key(entry));
}

static bool is_settled(const void *entry) {
  return is_key_settled(entry) && word_is_settled(((const struct entry *)entry)->value);
}

static void visit_value(const void *entry, tine_visitor *visitor) {
  if (is_key_settled(entry))
    tine_visit_pinned(visitor, (void *)((const struct entry *)entry)->value);
}

static void set_locked(void *shard, bool is_locked) {
  if (!are_all_locked) is_locked ? lock_shard(shard) : unlock_shard(shard);
}

void weak_maps_start(void) {
  static struct precleaned_table precleaned[SHARD_COUNT];
  for (int i = 0; i < SHARD_COUNT; i++) {
    precleaned[i] =
        (struct precleaned_table){PRECLEANED_TABLE(&shards[i]), .is_settled = is_settled,
                                  .visit = visit_value, .set_locked = set_locked};
    precleaning_register(&precleaned[i]);
  }
}

static void remove_dead(struct table *table, const struct trace *trace) {
  const tine_weak_map *last_map = nullptr;
  bool is_map_alive = false;
  for (size_t i = trace_get_first_entry(trace, table); i < table_count(table);) {
    struct entry *entry = table_get_entry(table, i);
    if (entry->map != last_map) is_map_alive = !trace_found_dead(trace, (uintptr_t)entry->map);
    last_map = entry->map;
    if (!is_map_alive || trace_found_dead(trace, get_key(entry))) {
      if (is_map_alive) entry->map->count--;
      table_remove(table, entry);
    } else if (i++ >= table->old_count && is_settled(entry)) {
      table_promote(table, entry);
    }
  }
  if (!trace->is_young) table_trim(table);
}

void weak_maps_remove_dead(const struct trace *trace) {
  EACH_SHARD(shard) {
    remove_dead(&shard->table, trace);
    while (shard->retired_tables.count)
      table_free((struct table *)shard->retired_tables.items + --shard->retired_tables.count);
  }
}

void weak_maps_forward_addresses(forward_fn forward) {
  EACH_SHARD(shard) {
    for (size_t i = 0; i < table_count(&shard->table); i++) {
      struct entry *entry = table_get_entry(&shard->table, i);
      uintptr_t key = forward(get_key(entry)), value = forward(entry->value);
      if (value != entry->value) entry->value = value;
      if (key != get_key(entry)) table_rekey(&shard->table, entry, key + get_salt(entry->map));
    }
  }
}

void weak_maps_lock_all(void) {
  EACH_SHARD(shard) lock_shard(shard);
  are_all_locked = true;
}

void weak_maps_unlock_all(void) {
  are_all_locked = false;
  EACH_SHARD(shard) unlock_shard(shard);
}
