// What tine.h has and libgc does not. These have no peer, so what counts is how they grow.
#include "microbenchmark.h"

struct pair {
  struct pair *first, *second;
};

static const tine_type *pair_type, *array_type;

static void define_types(void) {
  pair_type = TINE_STRUCT(struct pair, first, second);
  array_type = tine_define_type(&(tine_layout){.name = "array",
                                               .element_bytes = sizeof(void *),
                                               .element_references = (size_t[]){0},
                                               .element_reference_count = 1});
}

static void **allocate_live_pairs(size_t count) {
  define_types();
  void **pairs = require_allocated(tine_new_array(array_type, count));
  for (size_t i = 0; i < count; i++) TINE_WRITE(pairs[i], require_allocated(tine_new(pair_type)));
  restart_clock();
  return pairs;
}

static void new_arrays(size_t count, size_t length) {
  define_types();
  for (size_t i = 0; i < count; i++)
    require_allocated(length ? tine_new_array(array_type, length) : tine_new(pair_type));
}

static void many_types(size_t count, size_t objects) {
  for (size_t i = 0; i < count; i++) {
    const tine_type *type = tine_define_type(&(tine_layout){.name = "rare", .size_bytes = 16});
    for (size_t j = 0; j < objects; j++) require_allocated(tine_new(type));
  }
}

static void store_scattered(size_t count, size_t passes) {
  void **pairs = allocate_live_pairs(count);
  for (size_t i = 0; i < passes * count; i++)
    TINE_WRITE(pairs[permute_index(i, count)], tine_new(pair_type));
}

static struct {
  void **slots;
  size_t count;
} table;

static void trace_table(void *object, tine_visitor *visitor, void *unused __attribute__((unused))) {
  void **slots = object ? object : table.slots;
  for (size_t i = 0; i < table.count; i++) tine_visit(visitor, &slots[i]);
}

// Every young collection must call the function for the whole table, whether object or root.
static void store_into_traced_table(size_t count, size_t is_root) {
  enum { ROUNDS = 40, GARBAGE_EACH = 63 };
  define_types();
  const tine_type *table_type = tine_define_type(
      &(tine_layout){.name = "table", .element_bytes = sizeof(void *), .trace = trace_table});
  table.slots = require_allocated(is_root ? calloc(count, sizeof(void *))
                                          : tine_new_array(table_type, count));
  table.count = count;
  if (is_root) tine_add_root_tracer("table", trace_table, nullptr);
  for (size_t i = 0; i < ROUNDS * count; i++) {
    struct pair *pair = require_allocated(tine_new(pair_type));
    if (i >= count && i % (GARBAGE_EACH + 1)) continue;
    if (is_root)
      table.slots[permute_index(i, count)] = pair;
    else
      TINE_WRITE(table.slots[permute_index(i, count)], pair);
  }
}

static void copy_arrays(size_t count, size_t length) {
  void **pairs = allocate_live_pairs(length + 1);
  for (size_t i = 0; i < count; i++) tine_copy(pairs + 1, pairs, length * sizeof *pairs);
}

static void collect_young(size_t count, size_t live_count) {
  void **pairs = allocate_live_pairs(live_count);
  tine_collect();
  restart_clock();
  for (size_t i = 0; i < count; i++) tine_collect_young();
  do_not_optimize(pairs);
}

static void compact(size_t count, size_t is_prefork) {
  void **pairs = allocate_live_pairs(count);
  for (size_t i = 0; i < count; i++)
    if (i % 10) pairs[i] = nullptr;
  is_prefork ? tine_prefork() : tine_compact();
  do_not_optimize(pairs);
}

enum holder { HANDLE, PIN, ROOT_SLOT };

static void hold_and_release(size_t count, size_t holder) {
  void **pairs = allocate_live_pairs(count),
       **slots = require_allocated(calloc(count, sizeof *slots));
  for (size_t i = 0; i < count; i++) {
    slots[i] = holder == HANDLE ? (void *)tine_new_handle(pairs[i]) : pairs[i];
    if (holder == PIN) tine_pin(slots[i]);
    if (holder == ROOT_SLOT) tine_add_root_slot(&slots[i]);
  }
  tine_collect();
  for (size_t i = 0; i < count; i++) {
    if (holder == HANDLE) tine_free_handle(slots[i]);
    if (holder == PIN) tine_unpin(slots[i]);
    if (holder == ROOT_SLOT) tine_remove_root_slot(&slots[i]);
  }
  free(slots);
}

static void hash_identities(size_t count, size_t passes) {
  void **pairs = allocate_live_pairs(count);
  for (size_t i = 0; i < passes * count; i++) tine_identity_hash(pairs[i % count]);
}

static void clear_references(size_t count, size_t is_soft) {
  void **references = allocate_live_pairs(count);
  tine_queue *queue = require_allocated(tine_new_queue());
  for (size_t i = 0; i < count; i++)
    TINE_WRITE(references[i], (is_soft ? tine_new_soft : tine_new_weak)(references[i], queue, 0));
  tine_collect();
  while (tine_queue_poll(queue)) {
  }
  do_not_optimize(references);
}

// In a chain, each key is reachable only through the entry before it.
static void fill_weak_map(size_t count, size_t is_chain) {
  void **keys = allocate_live_pairs(count);
  tine_weak_map *map = require_allocated(tine_new_weak_map());
  for (size_t i = 1; i < count; i++) tine_weak_map_set(map, keys[i], keys[i - 1]);
  if (is_chain) memset(keys, 0, (count - 1) * sizeof *keys);
  tine_collect();
  size_t length = 0;
  for (void *key = keys[count - 1]; key; key = tine_weak_map_get(map, key)) length++;
  require(length == count, "every entry survives");
}

static void intern(size_t count, size_t is_kept) {
  void **strings = allocate_live_pairs(is_kept ? count : 1);
  for (size_t i = 0; i < 2 * count; i++) {
    size_t key = i % count;
    TINE_WRITE(strings[is_kept ? key : 0], tine_intern(&key, sizeof key));
  }
}

static void small_calls(size_t count, size_t live_count) {
  void **pairs = allocate_live_pairs(live_count);
  for (size_t i = 0; i < count; i++) {
    tine_idle();
    tine_report_external(i % 2 ? -KIB : KIB);
    tine_thread_allocated_bytes();
    tine_written(pairs[i % live_count]);
    require(tine_type_of(pairs[i % live_count]) == pair_type, "an object keeps its type");
  }
}

const struct microbenchmark front_end_cases[] = {
    {"typed-new", new_arrays, 3000000, 0},
    {"typed-array-8", new_arrays, 1000000, 8},
    {"typed-array-1k", new_arrays, 10000, KIB},
    {"typed-types", many_types, 1000, 10},
    {"typed-stores", store_scattered, 200000, 5},
    {"typed-traced-table", store_into_traced_table, 500000, false},
    {"typed-root-tracer", store_into_traced_table, 500000, true},
    {"typed-copy", copy_arrays, 100000, 100},
    {"typed-collect-young", collect_young, 100, 1000000},
    {"typed-compact", compact, 500000, false},
    {"typed-prefork", compact, 500000, true},
    {"typed-handles", hold_and_release, 100000, HANDLE},
    {"typed-pins", hold_and_release, 100000, PIN},
    {"typed-root-slots", hold_and_release, 100000, ROOT_SLOT},
    {"typed-hashes", hash_identities, 100000, 3},
    {"typed-weak", clear_references, 100000, false},
    {"typed-soft", clear_references, 100000, true},
    {"typed-weak-map", fill_weak_map, 100000, false},
    {"typed-weak-map-chain", fill_weak_map, 100000, true},
    {"typed-intern-kept", intern, 100000, true},
    {"typed-intern-dropped", intern, 100000, false},
    {"typed-small-calls", small_calls, 200000, 1000},
    {nullptr, nullptr, 0, 0},
};
