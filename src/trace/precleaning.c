#include "trace/precleaning.h"

#include "trace/parallel_loop.h"
#include "trace/worker_pool.h"

constexpr size_t STEP_ENTRIES = 512;
constexpr size_t CHUNK_ENTRIES = 4096; // A multiple of 64, so that workers share no word of flags.
constexpr size_t MIN_SHARED_ENTRIES = 4 * CHUNK_ENTRIES;

static struct precleaned_table *tables;
bool precleaning_has_started;

#define EACH_TABLE(each)                                                                           \
  for (struct precleaned_table * (each) = tables; (each); (each) = (each)->next)

struct old_entries precleaning_get_table_entries(void *context) {
  const struct table *table = context;
  return (struct old_entries){table->entries.items, table->old_count, table->entry_bytes};
}

void precleaning_demote_in_table(void *table, void *entry) {
  table_demote(table, entry);
}

void precleaning_register(struct precleaned_table *table) {
  table->next = tables;
  tables = table;
}

void precleaning_begin(void) {
  STORE_RELAXED(precleaning_has_started, false);
  EACH_TABLE(table) table->cursor = SIZE_MAX;
}

static void *get_entry(struct old_entries entries, size_t index) {
  return entries.items + index * entries.entry_bytes;
}

// Returns whether it tested any entry.
static bool advance_cursor(struct precleaned_table *table, struct marker *marker) {
  struct old_entries entries = table->get_old_entries(table->context);
  size_t end = min_size(table->cursor, entries.count);
  table->cursor = saturating_subtract(end, STEP_ENTRIES);
  marker_flush(marker);
  marker->interior = &any_interior; // As when the entries are visited as roots.
  for (size_t i = table->cursor; table->visit && i < end; i++)
    table->visit(get_entry(entries, i), &marker->visitor);
  marker_flush(marker);
  marker->interior = &heap_interior;
  for (size_t i = end; i-- > table->cursor;)
    if (!table->is_settled(get_entry(entries, i)))
      table->demote(table->context, get_entry(entries, i));
  return end;
}

bool precleaning_step(struct marker *marker) {
  STORE_RELAXED(precleaning_has_started, true);
  EACH_TABLE(table) {
    if (!table->cursor) continue;
    if (table->set_locked) table->set_locked(table->context, true);
    bool has_advanced = advance_cursor(table, marker);
    if (table->set_locked) table->set_locked(table->context, false);
    if (has_advanced) return true;
  }
  return false;
}

struct shared_test {
  const struct precleaned_table *table;
  struct old_entries entries;
  uint64_t *unsettled; // A bit for each entry.
};

static void test_entries(size_t first, size_t end, void *context) {
  const struct shared_test *test = context;
  for (size_t i = first; i < end; i++)
    if (!test->table->is_settled(get_entry(test->entries, i))) bit_set(test->unsettled, i);
}

// Returns false if memory has run out.
static bool preclean_in_parallel(struct precleaned_table *table) {
  struct old_entries entries = table->get_old_entries(table->context);
  struct vector flags = {};
  if (!entries.count) return true;
  if (!vector_reserve(&flags, divide_up(entries.count, 64) * sizeof(uint64_t))) return false;
  parallel_loop_run(entries.count, CHUNK_ENTRIES, entries.count > CHUNK_ENTRIES, test_entries,
                    &(struct shared_test){table, entries, flags.items});
  for (size_t end = entries.count; (end = bits_find_last(flags.items, end, true));)
    table->demote(table->context, get_entry(entries, --end));
  vector_free(&flags);
  return true;
}

bool precleaning_run_in_parallel(void) {
  if (!worker_pool_count_helpers()) return false;
  size_t entry_count = 0;
  EACH_TABLE(table) entry_count += table->get_old_entries(table->context).count;
  if (entry_count < MIN_SHARED_ENTRIES) return false;
  STORE_RELAXED(precleaning_has_started, true);
  EACH_TABLE(table)
    if (!preclean_in_parallel(table)) return false;
  return true;
}
