// The hash table and the set of ranges, against plain arrays.
#include "random.h"
#include "support/range_set.h"
#include "support/table.h"

// The library has its own.
#undef KIB
#undef MIB
#include "case.h"

enum { KEYS = 3000, STEPS = 200000, SPACE = 500 };

struct entry {
  struct table_entry entry;
  size_t value;
};

static struct known {
  size_t value; // Zero if the key is absent.
  bool is_old;
} known[KEYS];

static uintptr_t get_key(size_t index) {
  return index * 24 + (index % 5 << 32);
}

static void check_table(const struct table *table) {
  size_t count = 0;
  for (size_t i = 0; i < KEYS; i++) {
    const struct entry *entry = table_find(table, get_key(i));
    assert_int_equal(entry ? entry->value : 0, known[i].value);
    if (!entry) continue;
    assert_int_equal((void *)entry < table_get_entry(table, table->old_count), known[i].is_old);
    assert_null(table_find_next(table, entry));
    count++;
  }
  assert_int_equal(table_count(table), count);
}

CASE(a_table_agrees_with_an_array) {
  struct table table = TABLE_OF(struct entry);
  uint64_t random = 1;
  for (size_t step = 1; step <= STEPS; step++) {
    size_t i = random_below(&random, KEYS), other = random_below(&random, KEYS);
    struct entry *entry = table_find(&table, get_key(i));
    if (!entry) {
      ((struct entry *)table_add(&table, get_key(i)))->value = step;
      known[i] = (struct known){step, false};
    } else if (step % 4 == 0) {
      table_remove(&table, entry);
      known[i].value = 0;
    } else if (step % 4 == 1 && !known[other].value) {
      table_rekey(&table, entry, get_key(other));
      known[other] = known[i];
      known[i].value = 0;
    } else {
      known[i].is_old = other % 2;
      entry = (known[i].is_old ? table_promote : table_demote)(&table, entry);
      assert_int_equal(entry->value, known[i].value);
    }
    if (step % 1000 == 0) check_table(&table);
  }
}

CASE(a_table_keeps_twins_and_shrinks) {
  enum { COUNT = 400000, TWINS = 4 };
  struct table table = TABLE_OF(struct entry);
  for (size_t i = 0; i < COUNT; i++)
    ((struct entry *)table_add(&table, get_key(i / TWINS)))->value = 1 << i % TWINS;
  size_t capacity_bytes = table.entries.capacity_bytes;
  while (table_count(&table) > 10 * TWINS)
    table_remove(&table, table_get_entry(&table, table_count(&table) - 1));
  table_trim(&table);
  assert_true(table.entries.capacity_bytes < capacity_bytes / 8);
  for (size_t i = 0; i < 10; i++) {
    size_t sum = 0;
    for (struct entry *twin = table_find(&table, get_key(i)); twin;
         twin = table_find_next(&table, twin))
      sum += twin->value;
    assert_int_equal(sum, (1 << TWINS) - 1);
  }
}

static uintptr_t ends[SPACE]; // By start; zero if no range starts there.

static void expect_next_range(struct range range, void *next_start) {
  uintptr_t *start = next_start;
  while (!ends[*start]) ++*start;
  assert_int_equal(range.start, *start);
  assert_int_equal(range.end, ends[(*start)++]);
}

CASE(a_range_set_agrees_with_an_array) {
  struct range_set set = {0};
  uint64_t random = 1;
  for (size_t step = 0; step < STEPS / 10; step++) {
    uintptr_t start = 1 + random_below(&random, SPACE - 1);
    struct range range = {start, start + 1 + random_below(&random, 30)};
    if (step % 3) {
      assert_true(range_set_add(&set, range));
      ends[start] = max_size(ends[start], range.end);
    } else {
      range_set_remove_within(&set, range);
      for (size_t i = start; i < SPACE; i++)
        if (ends[i] <= range.end) ends[i] = 0;
    }
    uintptr_t address = random_below(&random, SPACE), floor = address, next_start = 0;
    while (floor && !ends[floor]) floor--;
    assert_int_equal(range_set_floor(&set, address).start, floor);
    assert_int_equal(range_set_floor(&set, address).end, ends[floor]);
    range_set_each(&set, expect_next_range, &next_start);
    for (; next_start < SPACE; next_start++) assert_int_equal(ends[next_start], 0);
  }
}
