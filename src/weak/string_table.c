#include "weak/string_table.h"

#include <sys/auxv.h>

#include "mutator/world.h"
#include "platform/clock.h"
#include "platform/memory.h"
#include "trace/precleaning.h"

// A cell holds a string's offset in the heap, in granules, below the high bits of its hash.
constexpr int OFFSET_BITS = 40;
constexpr int TAG_BITS = 64 - OFFSET_BITS;
constexpr int EMPTY = 0;
constexpr int REMOVED = 1;
constexpr int MIN_CELLS = 256;

struct cells {
  struct cells *replaced;
  size_t count;
  uint64_t at[];
};

static struct cells *cells; // Stored with release, as is each cell, for lookups.
static size_t string_count, removed_count;
// Of const tine_string *: those that may not be settled. Precleaning can list one twice.
static struct vector recent;
static bool is_recent_incomplete; // Memory ran out while precleaning.
static struct precleaned_table precleaned;

static uint64_t fold_product(uint64_t a, uint64_t b) {
  unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t read_bytes(const char *bytes, size_t count) {
  uint64_t word = 0;
  memcpy(&word, bytes, count);
  return word;
}

// Secret, so that input cannot be made to collide. A sandbox may forbid getrandom, so it comes from
// the random addresses of the stack and the library, and from the clock.
static uint64_t get_seed(void) {
  static uint64_t cached_seed;
  uint64_t value = LOAD_RELAXED(cached_seed), none = 0;
  if (LIKELY(value)) return value;
  value = fold_product(getauxval(AT_RANDOM) * 0x9e3779b97f4a7c15 + clock_now_ns(),
                       (uintptr_t)&cached_seed * 0x9e3779b97f4a7c15);
  __atomic_compare_exchange_n(&cached_seed, &none, value | 1, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return LOAD_RELAXED(cached_seed);
}

uint32_t string_table_hash(const void *bytes, size_t length) {
  const char *next = bytes, *end = next + length;
  uint64_t secret = get_seed(), state = (secret + length) * 0x9e3779b97f4a7c15, first = 0, last = 0;
  for (; end - next > 16; next += 16)
    state = fold_product(read_bytes(next, 8) ^ secret, read_bytes(next + 8, 8) ^ state);
  if (length >= 8) {
    first = read_bytes(end - min_size(length, 16), 8), last = read_bytes(end - 8, 8);
  } else if (length >= 4) {
    first = read_bytes(next, 4), last = read_bytes(end - 4, 4);
  } else if (length) {
    first = read_bytes(next, 1) << 8 | read_bytes(next + length / 2, 1);
    last = read_bytes(end - 1, 1);
  }
  return (uint32_t)fold_product(fold_product(first ^ secret, last ^ state), 0xd6e8feb86659fd93);
}

static uint64_t get_tag(uint32_t hash) {
  return hash >> (32 - TAG_BITS);
}

static uint64_t make_cell(uintptr_t string, uint64_t tag) {
  return tag << OFFSET_BITS | (string - heap.base) / GRANULE_BYTES;
}

static const tine_string *get_string(uint64_t cell) {
  return (const tine_string *)(heap.base + (cell & make_low_mask(OFFSET_BITS)) * GRANULE_BYTES);
}

static size_t get_home_index(const struct cells *table, uint32_t hash) {
  return (size_t)((uint64_t)hash * table->count >> 32);
}

static size_t get_next_index(const struct cells *table, size_t index) {
  return (index + 1) & (table->count - 1);
}

static const tine_string *find_string(const void *bytes, size_t length, uint32_t hash) {
  const struct cells *table = LOAD_ACQUIRE(cells);
  if (!table) return nullptr;
  for (size_t i = get_home_index(table, hash);; i = get_next_index(table, i)) {
    uint64_t cell = LOAD_ACQUIRE(table->at[i]);
    if (cell == EMPTY) return nullptr;
    if (cell >> OFFSET_BITS != get_tag(hash) || cell == REMOVED) continue;
    const tine_string *string = get_string(cell);
    if (string->length == length && memcmp(string->bytes, bytes, length) == 0) return string;
  }
}

const tine_string *string_table_find(const void *bytes, size_t length, uint32_t hash) {
  defer_stops();
  const tine_string *string = find_string(bytes, length, hash);
  __asm__ volatile("" : "+r"(string));
  allow_stops();
  return string;
}

static void insert(struct cells *table, uint64_t cell, uint32_t hash) {
  size_t i = get_home_index(table, hash);
  while (table->at[i] > REMOVED) i = get_next_index(table, i);
  removed_count -= table->at[i] == REMOVED;
  STORE_RELEASE(table->at[i], cell);
}

static size_t get_table_bytes(size_t cell_count) {
  return sizeof(struct cells) + cell_count * sizeof(uint64_t);
}

// Leaves the table between a quarter and half full.
static bool rebuild(void) {
  size_t count = max_size(MIN_CELLS, (size_t)4 << find_highest_bit(string_count + 1));
  struct cells *table = mapping_create(get_table_bytes(count));
  if (!table) return false;
  *table = (struct cells){cells, count};
  for (size_t i = 0; cells && i < cells->count; i++) {
    uint64_t cell = cells->at[i];
    if (cell <= REMOVED) continue;
    // The tag alone gives a string's index in all but the largest tables, which saves reading it.
    insert(table, cell,
           count >> TAG_BITS > 1 ? get_string(cell)->hash
                                 : (uint32_t)(cell >> OFFSET_BITS << (32 - TAG_BITS)));
  }
  removed_count = 0;
  STORE_RELEASE(cells, table);
  precleaning_restart(&precleaned);
  return true;
}

const tine_string *string_table_add(const tine_string *string) {
  const tine_string *found = find_string(string->bytes, string->length, string->hash);
  if (found) return found;
  bool is_full = !cells || string_count + removed_count >= cells->count / 4 * 3;
  const tine_string **recent_entry =
      !is_full || rebuild() ? VECTOR_ADD(&recent, const tine_string *) : nullptr;
  if (!recent_entry) return nullptr;
  insert(cells, make_cell((uintptr_t)string, get_tag(string->hash)), string->hash);
  string_count++;
  span_record_weakly_known((uintptr_t)string);
  return *recent_entry = string;
}

static void remove_at(size_t index) {
  bool ends_run = cells->at[get_next_index(cells, index)] == EMPTY;
  cells->at[index] = ends_run ? EMPTY : REMOVED;
  removed_count += !ends_run;
  string_count--;
}

static void remove_dead_recent(const struct trace *trace) {
  size_t kept = 0;
  VECTOR_EACH(const tine_string *, each, &recent) {
    const tine_string *string = *each;
    if (trace_found_dead(trace, (uintptr_t)string)) {
      size_t i = get_home_index(cells, string->hash);
      while (cells->at[i] != EMPTY && get_string(cells->at[i]) != string)
        i = get_next_index(cells, i);
      if (cells->at[i] != EMPTY) remove_at(i);
    } else if (!address_is_settled((uintptr_t)string)) {
      ((const tine_string **)recent.items)[kept++] = string;
    }
  }
  recent.count = kept;
}

// An old trace ends with no young object.
static void remove_all_dead(const struct trace *trace) {
  for (size_t i = cells->count; i-- > 0;)
    if (cells->at[i] > REMOVED && trace_found_dead(trace, (uintptr_t)get_string(cells->at[i])))
      remove_at(i);
  recent.count = 0;
  is_recent_incomplete = false;
}

static void trim_tables(void) {
  vector_trim(&recent, sizeof(const tine_string *));
  if (cells->count > MIN_CELLS && string_count < cells->count / 16) rebuild();
}

static struct old_entries get_cells(void *) {
  return (struct old_entries){cells ? (char *)cells->at : nullptr, cells ? cells->count : 0,
                              sizeof *cells->at};
}

// A young string is already recent.
static bool is_cell_settled(const void *entry) {
  uint64_t cell = *(const uint64_t *)entry;
  return cell <= REMOVED || !trace_found_dead(&old_trace, (uintptr_t)get_string(cell));
}

static void add_recent(void *, void *cell) {
  const tine_string **entry = VECTOR_ADD(&recent, const tine_string *);
  if (entry) *entry = get_string(*(const uint64_t *)cell);
  is_recent_incomplete |= !entry;
}

void string_table_start(void) {
  precleaned = (struct precleaned_table){
      .get_old_entries = get_cells, .is_settled = is_cell_settled, .demote = add_recent};
  precleaning_register(&precleaned);
}

void string_table_remove_dead(const struct trace *trace) {
  if (!cells) return;
  bool is_recent_enough = trace->is_young || (trace->skips_old_entries && !is_recent_incomplete);
  is_recent_enough ? remove_dead_recent(trace) : remove_all_dead(trace);
  if (!trace->is_young) trim_tables();
  for (struct cells *table; (table = cells->replaced);) {
    cells->replaced = table->replaced;
    mapping_destroy(table, get_table_bytes(table->count));
  }
}

void string_table_forward_addresses(forward_fn forward) {
  for (size_t i = 0; cells && i < cells->count; i++) {
    uint64_t cell = cells->at[i];
    if (cell <= REMOVED) continue;
    uint64_t moved = make_cell(forward((uintptr_t)get_string(cell)), cell >> OFFSET_BITS);
    if (moved != cell) cells->at[i] = moved;
  }
}
